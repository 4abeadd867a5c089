"""What the tests of the bundled program share."""

import json
import os
import subprocess

from tests.tokenizer.homemade import roberta_like

CHAT = json.dumps([{"role": "user", "content": "the token loupe"}])
CHAT_AS_RENDERED = "user: the token loupe, and a reply:"


def run_alone(program, *arguments, cwd, **variables):
    """Run a program with an empty environment, so that it can find no Python and no library of ours."""
    # Windows cannot start a program without these.
    environment = {name: os.environ[name] for name in ("SYSTEMROOT", "USERPROFILE") if name in os.environ}
    return subprocess.run(
        [program, *arguments], cwd=cwd, env=environment | variables, input="", capture_output=True, encoding="utf-8"
    )


def write_model(folder):
    """Write a tokenizer with a chat template, and return the number of tokens that it gives for CHAT."""
    folder.mkdir()
    tokenizer = roberta_like()
    tokenizer.save(str(folder / "tokenizer.json"))
    template = "{% for message in messages %}{{ message.role }}: {{ message.content }}{% endfor %}, and a reply:"
    (folder / "chat_template.jinja").write_text(template)
    return len(tokenizer.encode(CHAT_AS_RENDERED).ids)


def write_many_prompts(folder):
    """Write enough prompts for `check` to share them among worker processes. Return how many there are."""
    folder.mkdir()
    files = 150
    for number in range(files):
        lines = [f"Rule {line} of prompt {number} is to answer in one sentence.\n\n" for line in range(100)]
        (folder / f"{number}.prompt.md").write_text("Keep it  short.\n\n" + "".join(lines))
    return files

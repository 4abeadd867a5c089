"""Renders a model's own chat template. A template is a stranger's program, so it runs in a process of its own."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from tokenloupe.errors import TokenloupeError

SECONDS = 5
SPARE_CHARACTERS = 1_000_000
"""How much a template may write, beyond four times the size of the messages."""
_SANDBOX = Path(__file__).with_name("sandbox.py")


def render(folder: Path, name: str, conversations: list[list[dict[str, str]]]) -> list[str]:
    """Each conversation as the model reads it, with the opening of its reply."""
    template, variables = _read_template(folder, name)
    size = len(json.dumps(conversations))
    seconds = SECONDS + size / 500_000
    job = {
        "template": template,
        "variables": variables,
        "conversations": conversations,
        "seconds": seconds,
        "characters": SPARE_CHARACTERS + 4 * size,
    }
    # -P keeps the current folder off the import path. The process ends itself when its time is up.
    done = subprocess.run([sys.executable, "-P", _SANDBOX], input=json.dumps(job).encode(), capture_output=True)
    answer = (
        json.loads(done.stdout) if done.returncode == 0 else {"error": f"it ran for more than {seconds:.0f} seconds"}
    )
    if "error" in answer:
        raise TokenloupeError(f"the chat template of {name} failed: {answer['error']}")
    return list(answer["rendered"])


def _read_template(folder: Path, name: str) -> tuple[str, dict[str, Any]]:
    config_file, template_file = folder / "tokenizer_config.json", folder / "chat_template.jinja"
    try:
        config = json.loads(config_file.read_bytes()) if config_file.is_file() else {}
        template = (
            template_file.read_text(encoding="utf-8-sig") if template_file.is_file() else config.get("chat_template")
        )
        if isinstance(template, list):
            template = next((named["template"] for named in template if named["name"] == "default"), None)
        variables = {
            key: token["content"] if isinstance(token, dict) else token
            for key, token in config.items()
            if key.endswith("_token") and isinstance(token, str | dict)
        }
    except (OSError, ValueError, AttributeError, KeyError, TypeError) as error:
        raise TokenloupeError(f"cannot read the chat template of {name}: {error}") from error
    if not isinstance(template, str):
        advice = f"; if the model has one, `tokenloupe fetch {name}` gets it" if name.startswith("hf:") else ""
        raise TokenloupeError(f"{name} has no chat template{advice}")
    return template, variables

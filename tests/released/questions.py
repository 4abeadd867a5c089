"""A small project, and what a user of a release may ask about it: by command, by library and by server."""

import json
import shlex
import shutil
import subprocess
import sys

from tests.server.editor import Editor
from tests.server.repositories import commit, write

SETTINGS = """\
tokenizer = "cl100k_base"
special-tokens = "text"
max-file-size = 5_000
exclude = ["prompts/drafts/**"]

[rules]
trailing-space = "warning"
padded-table = "off"

[[files]]
match = ["prompts/**"]
budget = 200

[[files]]
match = ["prompts/recipe.md"]
budget = { tokens = 30, lines = 100, bytes = 1000, characters = 1000 }

[[files]]
match = ["*.note"]
tokenizer = "trained.json"
"""
RECIPE = """\
---
title: Recipes
---
# Kitchen helper

Suggest one recipe  at a time, with metric amounts.

## Allergies

Ask about nuts be\u200bfore you suggest a dessert.
"""
CORPUS = "stir the butter and the batter, then butter the other tin\n" * 4
MESSAGES = [
    {"role": "system", "content": "You suggest recipes."},
    {"role": "user", "name": "cook", "content": "What goes with leeks?"},
]
PROJECT = {
    ".gitattributes": "* -text\n",
    "tokenloupe.toml": SETTINGS,
    "prompts/recipe.md": RECIPE,
    "prompts/menu.txt": "Plan a menu for four. \r\nKeep it cheap.\r\n".encode("utf-16"),
    "prompts/french.txt": "Réponds en français, très brièvement.\n".encode("cp1252"),
    "prompts/drafts/old.md": "An  old draft.\n",
    "shopping.note": CORPUS,
    "large.log": "x" * 6000,
    "tool/pyproject.toml": '[tool.tokenloupe]\ntokenizer = "gpt2"\nbudget = 3\n',
    "tool/task.md": "List the pans that the recipe needs.\n",
    "cook.py": 'PROMPT = f"You are a patient cook.\\nExplain {dish} in five short steps or fewer."\n',
    "cook.ts": "const prompt = `You are a patient cook, so explain ${dish} in five short steps.`;\n",
    "cook.yaml": "prompt: >\n  You are a patient cook,\n  so explain it in five short steps.\n",
    "chat.json": json.dumps({"model": "gpt-4", "messages": MESSAGES}),
}

COMMANDS = [
    "count prompts",
    "count shopping.note tool/task.md",
    "count --stats --lines --sections prompts/recipe.md",
    "count --strings cook.py cook.ts cook.yaml",
    "count --chat chat.json",
    "count --since HEAD~ prompts/recipe.md tool/task.md",
    "count --encoding latin-1 prompts/french.txt",
    "count --special-tokens special --text '<|endoftext|>'",
    "count -t gpt2 --merges 200 --text 'the weather'",
    "count -t characters --text 'Crème'",
    "count missing.md large.log tool/task.md",
    "tokens -t gpt-4o --text 'Crème 🍮'",
    "tokens -t wordpiece --text 'Marinating 🍮'",
    "tokens -t trained.json --text 'the butter'",
    "decode -t gpt2 1169 9215",
    "compare -t bpe -t wordpiece -t whitespace -t words -t bytes --text 'Crème  brûlée'",
    "languages -t gpt2 tool/task.md prompts/french.txt",
    "trace -t gpt2 --text ' marinating'",
    "trace -t wordpiece --text marinating",
    "train shopping.note --merges 4 --output new.json",
    "explore --text Leeks --output page.html",
    "check prompts",
    "check tool",
    "check --fail-on warning prompts/menu.txt",
    "check --fix prompts/menu.txt prompts/recipe.md",
]

LIBRARY_USER = """
import json
from tokenloupe import TokenizedText, TokenloupeError, load

answers = []
for name in ("gpt-4o", "wordpiece", "trained.json"):
    tokenizer = load(name=name, special_tokens="text", merges=None, download=False)
    tokens = tokenizer.encode("the Crème")
    text = TokenizedText("stir the tin\\nthen bake\\n", tokenizer)
    edited = text.edit(4, 4, " all")
    answers.append({
        "tokenizer": [tokenizer.family, tokenizer.estimate, tokenizer.count("the Crème")],
        "tokens": [[each.id, each.piece, each.entry, each.start, each.end, each.unknown] for each in tokens],
        "decoded": tokenizer.decode([each.id for each in tokens]),
        "text": [len(text), text.count(), [each.id for each in text.tokens(start=5, end=8)]],
        "edited": [str(edited), edited.count(start=0, end=8), edited.line_counts()],
    })
try:
    load("no-such-name")
except TokenloupeError:
    answers.append("refused")
print(json.dumps(answers))
"""


def lay_out(folder, release):
    """Write the project as a repository of two commits, with the tokenizer that the release trained."""
    commit(folder, PROJECT | {"prompts/recipe.md": "Suggest recipes.\n"})
    shutil.copyfile(release / "trained.json", folder / "trained.json")
    write(folder, PROJECT)
    commit(folder)


def arguments_of(command):
    return [*shlex.split(command), "--format", "json"]


def command_answer(folder, status, output):
    """Return what a command gave: its status, its JSON, and the bytes of each file that it changed."""
    report = json.loads(output.replace(json.dumps(str(folder))[1:-1], "PROJECT"))
    for finding in report.get("findings", []):
        finding["message"] = bool(finding["message"])  # the wording is no promise
    changed = {}
    for name, content in PROJECT.items():
        data = (folder / name).read_bytes()
        if data != (content if isinstance(content, bytes) else content.encode()):
            changed[name] = data.decode("latin-1")
    return {"status": status, "output": report, "changed": sorted(changed.items())}


def library_answer(folder):
    """Return what a program that uses every documented name of the library prints."""
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-"], input=LIBRARY_USER.encode(), cwd=folder, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


async def server_answer(folder):
    """Return what the server says to each of its documented commands and options."""
    editor = Editor(folder)
    await editor.start(trusted=True, rules={"double-space": "error"})
    try:
        uri = editor.open("prompts/recipe.md", RECIPE)
        first_line = {"start": {"line": 3, "character": 0}, "end": {"line": 4, "character": 0}}
        answers = {
            "diagnostics": sorted([each.code, int(each.severity)] for each in await editor.diagnostics(uri)),
            "stats": await editor.run("stats", uri),
            "stats of a range": await editor.run("stats", uri, first_line, "show"),
        }
        await editor.run("setTokenizer", "wordpiece")
        answers["trace"] = await editor.run("trace", uri, {"line": 5, "character": 2})
        answers["switched"] = await editor.counts(uri)
        await editor.run("setTokenizer")
        answers["as configured"] = await editor.counts(uri)
    finally:
        await editor.stop()
    for name in ("stats", "stats of a range"):
        answers[name]["path"] = bool(answers[name]["path"])
    return answers


def tokenizer_names(report):
    """Return every name and alias in the JSON of `tokenloupe tokenizers`."""
    return sorted(name for row in report["tokenizers"] for name in (row["name"], *row["aliases"]))

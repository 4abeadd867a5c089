"""A real server and the command line are given the same files, and must give the same answers."""

import re
from pathlib import Path

import pytest

from tests.support import commit_all, git

PROMPT = (
    "---\nname: guide\n---\n# Role\n\nYou answer  questions about bicycles. \nBe kind.\n\n"
    "## Limits\n\nNever gu\u200bess a price, and stop at <|endoftext|> if it appears.\n"
)
ADDED = "\n# Later\n\nThis part is new since the commit.\n"
LINE_ENDS = {
    "LF": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "mixed": lambda text: text.replace("\n\n", "\r\n\n"),
    # The first CRLF comes late, where a look at the start of the text would miss it.
    "late CRLF": lambda text: "Plain words fill this line.\n" * 400 + "\n" + text.replace("\n", "\r\n"),
}


def first_number(text):
    return int(re.search(r"\d[\d,]*", text)[0].replace(",", ""))


async def editors_findings(editor, uri):
    return [
        (each.code, each.range.start.line + 1, each.range.start.character + 1, each.message)
        for each in await editor.diagnostics(uri)
    ]


def commands_findings(cli, *arguments):
    found = cli.json("check", *arguments)["findings"]
    return [(each["rule"], each["line"], each["column"], each["message"]) for each in found]


@pytest.mark.parametrize("autocrlf", ["false", "true"])
@pytest.mark.parametrize("line_ends", LINE_ENDS)
async def test_both_give_the_same_answers(cli, start, line_ends, autocrlf):
    name, text = "prompts/a.md", LINE_ENDS[line_ends](PROMPT + ADDED)
    cli.write("tokenloupe.toml", "budget = 40")
    cli.write(name, LINE_ENDS[line_ends](PROMPT))
    git("init")
    git("config", "core.autocrlf", autocrlf)
    commit_all()
    cli.write(name, text)
    editor = await start(encoding="utf-32")
    uri = editor.open(name, text)

    (file,) = cli.json("count", "--lines", "--sections", "--since", "HEAD", name)["files"]
    status = await editor.request("tokenloupe/status", uri=uri)
    assert (status.tokens, status.change) == (file["tokens"], file["change"])
    assert 0 < status.change < 20
    assert await editor.counts(uri) == {line: tokens for line, tokens in enumerate(file["lines"]) if tokens}
    lenses = {line + 1: first_number(title) for line, title in await editor.lenses(uri) if line}
    assert lenses == {section["line"]: section["tokens"] for section in file["sections"]}

    findings = commands_findings(cli)
    assert await editors_findings(editor, uri) == findings
    assert {"over-budget", "invisible-character", "double-space"} <= {rule for rule, *_ in findings}
    assert (status.budget[0].used > status.budget[0].limit, cli("check").status) == (True, 1)

    (fix_all,) = await editor.actions(uri, ["source.fixAll"])
    editor.apply(uri, fix_all)
    saved = first_number(cli("check", "--fix").err.partition("saving")[2])
    assert editor.texts[uri] == Path(name).read_bytes().decode() != text
    assert first_number(fix_all.title) == first_number(fix_all.data) == saved


async def test_a_budget_for_all_files_is_for_the_same_files(cli, start):
    text = '{"description": "A small tool that does one thing rather well"}\n'
    names = ["package-lock.json", "requirements.txt", "README.md", "app.py"]
    for name in names:
        cli.write(name, text)
    cli.write("tokenloupe.toml", "budget = 5")
    commit_all()
    editor = await start()
    over_in_editor = {name for name in names if await editor.diagnostics(editor.open(name, text))}
    over_in_check = {finding["path"] for finding in cli.json("check")["findings"]}
    assert over_in_editor == over_in_check == {"README.md"}


async def test_the_editors_tokenizer_changes_its_counts_but_not_the_verdict(cli, start):
    cli.write("tokenloupe.toml", "budget = 40\n[rules]\nspecial-token = 'off'")
    path = cli.write("a.prompt.md", PROMPT + ADDED)
    editor = await start(tokenizer="gpt2", encoding="utf-32")
    uri = editor.open(path.name, PROMPT + ADDED)
    assert [await editor.run("stats", uri)] == cli.json("count", "-t", "gpt2", path)["files"]
    verdicts = [await editors_findings(editor, uri), commands_findings(cli)]
    in_editor, in_check = ([found for found in each if found[0] == "over-budget"] for each in verdicts)
    assert in_editor == in_check != []


async def test_an_ignored_file_has_not_changed(cli, start):
    cli.write(".gitignore", "CLAUDE.local.md")
    commit_all()
    path = cli.write("CLAUDE.local.md", "Call me Sam.")
    editor = await start()
    status = await editor.request("tokenloupe/status", uri=editor.open(path.name, "Call me Sam."))
    assert status.change == cli.json("count", "--since", "HEAD", path)["files"][0]["change"] == 0

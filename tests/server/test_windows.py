"""What differs on Windows. `make test-windows` runs these there; elsewhere they check that the results are the same."""

import json
import os
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.support import COMMAND, count

TEXT = "Grüße aus 大阪 🦉"
# Outside Windows, this gives Python a default encoding that is not UTF-8 either.
NOT_UTF8 = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


def piped(*arguments, cwd, stdin=b""):
    return subprocess.run([*COMMAND, *arguments], cwd=cwd, env=os.environ | NOT_UTF8, input=stdin, capture_output=True)


def vscode_uri(path):
    """VS Code writes the drive letter in lower case, and escapes its colon."""
    drive = f"/{path.drive.lower()}" if path.drive else ""
    return "file://" + quote(drive + path.as_posix().removeprefix(path.drive))


def test_piped_output_is_utf8(tmp_path):
    assert "東京" in piped("tokens", "-", cwd=tmp_path, stdin="東京".encode()).stdout.decode()


def test_piped_errors_are_utf8(tmp_path):
    (tmp_path / "tokenloupe.toml").write_text('"大阪" = 1', encoding="utf-8")
    (tmp_path / "a.md").write_text("a")
    assert "大阪" in piped("count", "a.md", cwd=tmp_path).stderr.decode()


def test_piped_input_keeps_its_line_ends(tmp_path):
    text = f"{TEXT}\r\n\r\n\r\nand \x1a more\n"
    assert json.loads(piped("count", "--format", "json", cwd=tmp_path, stdin=text.encode()).stdout)["tokens"] == count(
        text
    )


def test_wildcards_are_expanded_where_no_shell_does_it(tmp_path):
    for name in ("b.md", "a.md", "c.txt"):
        (tmp_path / name).write_text("one")
    done = piped("count", "*.md", "--format", "json", cwd=tmp_path)
    assert [file["path"] for file in json.loads(done.stdout)["files"]] == ["a.md", "b.md"]


def test_text_and_names_are_not_taken_for_wildcards(cli):
    cli.write("a.md", "one")
    cli.write("[a].md", "one two")
    assert cli.json("count", "[a].md")["tokens"] == 2
    assert cli.json("count", "--text", "*.md")["tokens"] == count("*.md")


def test_a_wildcard_that_matches_nothing_is_an_error(cli):
    status, _, error = cli("count", "*.md")
    assert status == 2
    assert "*.md" in error


@pytest.mark.parametrize("named", ["prompts", str(Path("prompts", "deep", "a.md"))])
def test_paths_are_written_with_forward_slashes(cli, named):
    cli.write("prompts/deep/a.md", "Keep it  short.\n")
    assert cli.json("count", named)["files"][0]["path"] == "prompts/deep/a.md"
    assert cli.json("check", named)["findings"][0]["path"] == "prompts/deep/a.md"
    assert "file=prompts/deep/a.md," in cli("check", named, "--format", "github").out
    assert "prompts/deep/a.md:1:" in cli("check", named, "--fail-on", "hint").out


async def test_a_file_is_the_same_however_its_drive_is_written(start, cli):
    cli.write("tokenloupe.toml", '[[files]]\nmatch = ["my prompts/*.md"]\ntokenizer = "gpt2"\nbudget = 1\n')
    path = cli.write("my prompts/a.md", TEXT)
    editor = await start()
    uri = editor.open(vscode_uri(path), TEXT)
    assert [await editor.run("stats", uri)] == cli.json("count", path)["files"]
    assert [diagnostic.code for diagnostic in await editor.diagnostics(uri)] == ["over-budget"]

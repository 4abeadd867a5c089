"""A file that holds only a stand-in for its text, or whose strings cannot be read, never passes a limit as small."""

import json

import pytest

from tests.server.agent_projects import found, places, project
from tests.server.repositories import write
from tests.server.test_limits import SENTENCE, entry, errors

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 123456\n"


@pytest.mark.parametrize("name", ["data/a.txt", "data/a.ipynb", "data/a.jsonl"])
@pytest.mark.parametrize("limit", ["budget = 500", "budget.lines = 500", "budget.request = 500", "growth = 500"])
def test_a_git_lfs_pointer_is_a_gap_for_any_limit(cli, name, limit):
    project(cli, {name: POINTER} | entry(name, limit))
    assert errors(cli, "--since", "HEAD") == [(name, "not-counted")]
    write(cli.folder, entry(name, limit, f'accept-gaps = ["{name}"]'))
    assert cli("check", "--since", "HEAD").status == 0


def test_with_no_limit_only_count_names_a_pointer(cli):
    project(cli, {"a.txt": POINTER})
    assert cli.json("check")["findings"] == []
    assert "a.txt: it is only a Git LFS pointer" in cli("count", "a.txt").err


@pytest.mark.parametrize(
    ("name", "reference", "settings"),
    [
        ("a.j2", "{% include 'big.txt' %}", entry("a.j2", "budget = 900")),
        ("CLAUDE.md", "@big.txt", {"tokenloupe.toml": '[context]\ntokenizer = "bpe"\nbudget = 900'}),
    ],
)
def test_a_pointer_that_is_included_or_imported_is_a_gap(cli, name, reference, settings):
    project(cli, {name: f"Hi.\n{reference}\n", "big.txt": POINTER} | settings)
    assert places(found(cli, "not-counted")) == [(name, 2)]


def test_init_sets_no_budget_from_a_pointer(cli):
    project(cli, {"a.prompt.md": POINTER})
    assert "a.prompt.md: it was given no budget" in cli("init").err
    assert cli("check").status == 0


async def test_the_editor_names_a_pointer_as_check_does(start, tmp_path):
    write(tmp_path, entry("a.txt", "budget = 500"))
    editor = await start()
    assert [each.code for each in await editor.diagnostics(editor.open("a.txt", POINTER))] == ["not-counted"]


def notebook(*cells, **metadata):
    code_cells = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": code_cells, "metadata": metadata}, indent=1)


CODE = f"SYSTEM_PROMPT = {SENTENCE!r}\n"


@pytest.mark.parametrize(
    ("name", "text", "line", "gap"),
    [
        ("a.py", f'x = 1\nA = """{SENTENCE}\n', 2, "unparsed string"),
        ("a.py", f'x = 1\nA = f"{SENTENCE}\ny = 2\n', 2, "unparsed string"),
        ("a.ts", f"let x = 1\nconst a = `{SENTENCE}\n", 2, "unparsed string"),
        ("a.js", f"let x = 1\nsend('{SENTENCE});\n", 2, "unparsed string"),
        ("a.go", f"package a\nconst a = `{SENTENCE}\n", 2, "unparsed string"),
        ("a.rs", f'\nconst A: &str = "{SENTENCE};\n', 2, "unparsed string"),
        ("a.rs", f'\nfn f() {{ let a = r"{SENTENCE}; }}\n', 2, "unparsed string"),
        ("a.ipynb", notebook(f'x = 1\nA = """{SENTENCE}'), 7, "unparsed string"),
        ("a.ipynb", "<<<<<<< HEAD\n" + notebook(CODE), 1, "cells"),
        ("a.ipynb", json.dumps({"nbformat": 3, "worksheets": [{"cells": [{"input": CODE}]}]}), 1, "cells"),
        ("a.ipynb", notebook(f"const a = `{SENTENCE}`", kernelspec={"language": "typescript"}), 1, "cells"),
    ],
)
def test_strings_that_cannot_be_read_are_a_gap(cli, name, text, line, gap):
    project(cli, {name: text} | entry(name, "budget = 500"))
    assert places(found(cli, "not-counted")) == [(name, line)]
    assert "not counted" in cli("count", "--strings", name).err
    write(cli.folder, entry(name, "budget = 500", f'accept-gaps = ["{gap}"]'))
    assert errors(cli) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", f"{CODE}def broken(:  # it's half typed\n    x = = 'a' 'b\"'\n"),
        ("a.ipynb", ""),
        ("a.ipynb", notebook(CODE, "!echo it's done", "%%bash\necho it's done", "found = !echo it's done")),
        ("a.ipynb", notebook(CODE, kernelspec={"language": "coconut"}, language_info={"mimetype": "text/x-python3"})),
    ],
)
def test_what_hides_no_string_is_no_gap(cli, name, text):
    project(cli, {name: text} | entry(name, "budget = 500"))
    assert errors(cli) == []


@pytest.mark.parametrize(("text", "codes"), [(f'A = """{SENTENCE}', ["not-counted"]), ("!echo it's done", [])])
async def test_the_editor_judges_a_cell_as_check_does(start, tmp_path, text, codes):
    write(tmp_path, entry("a.ipynb", "budget = 500"))
    editor = await start()
    uri = (tmp_path / "a.ipynb").as_uri().replace("file:", "vscode-notebook-cell:")
    cell = editor.open(f"{uri}#1", text, "python")
    assert [each.code for each in await editor.diagnostics(cell)] == codes

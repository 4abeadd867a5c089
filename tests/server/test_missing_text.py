"""A file that holds only a stand-in for its text, or whose strings cannot be read, never passes a limit as small."""

import pytest

from tests.server.agent_projects import found, places, project
from tests.server.repositories import write
from tests.server.test_limits import entry, errors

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

import tomllib
from pathlib import Path

import pytest

from tests.server.repositories import commit, posix_only, write
from tests.support import count
from tokenloupe_server.cli.starter import budget_above

PROMPT = "Answer each question in one short paragraph.\n" * 30


def entries():
    return tomllib.loads(Path("tokenloupe.toml").read_text(encoding="utf-8")).get("files", [])


def prompts(cli):
    return {file["path"] for file in cli.json("count", "--scope", "prompts", ".")["files"]}


def test_each_prompt_gets_a_budget_that_passes_today_and_catches_growth(cli):
    commit(cli.folder, {"AGENTS.md": PROMPT, "prompts/[id] é.txt": "Hello.", "README.md": PROMPT, "a.py": "x = 1"})
    assert cli.json("init") == {"output": "tokenloupe.toml"}
    assert count(PROMPT) == 240
    assert entries() == [{"match": ["/AGENTS.md"], "budget": 270}, {"match": ["/prompts/\\[id] é.txt"], "budget": 20}]
    assert cli("check").status == 0
    cli.write("prompts/[id] é.txt", PROMPT)
    assert cli("check").status == 1


@pytest.mark.parametrize(("tokens", "budget"), [(0, 10), (95, 110), (1000, 1100), (1234, 1400), (90_001, 100_000)])
def test_a_budget_is_round_and_a_little_above(tokens, budget):
    assert budget_above(tokens) == budget


def test_many_prompts_share_entries_that_make_nothing_else_a_prompt(cli):
    skills = {f"skills/s{number}/SKILL.md": "word " * 10 * number for number in range(15)}
    templates = {f"app/prompts/t{number}.md": "word " * number for number in range(15)}
    others = dict.fromkeys(["app/prompts/README.md", "fixtures/SKILL.md", "docs/a.md", "AGENTS.md"], PROMPT)
    commit(cli.folder, skills | templates | others)
    before = prompts(cli)
    cli("init")
    assert [entry["match"] for entry in entries()] == [
        ["/app/**/*.md", "!/app/prompts/README.md"],
        ["**/SKILL.md", "!/fixtures/SKILL.md"],
        ["/AGENTS.md"],
    ]
    assert (prompts(cli), cli("check").status) == (before, 0)


def test_with_no_prompts_it_says_so_and_shows_how(cli):
    cli.write("README.md", PROMPT)
    assert "no prompts were found" in cli("init").err
    assert (entries(), cli("check").status) == ([], 0)
    assert "# [[files]]" in Path("tokenloupe.toml").read_text()


@pytest.mark.parametrize("name", ["tokenloupe.toml", "pyproject.toml"])
def test_settings_are_never_overwritten_or_hidden(cli, name):
    path = cli.write(name, "[tool.tokenloupe]\n")
    done = cli("init")
    assert (done.status, path.read_text(), list(cli.folder.iterdir())) == (2, "[tool.tokenloupe]\n", [path])
    assert name in done.err


@posix_only
def test_it_does_not_write_through_a_link(cli):
    Path("tokenloupe.toml").symlink_to("elsewhere")
    assert (cli("init").status, Path("elsewhere").exists()) == (2, False)


def test_settings_above_are_named_and_settings_below_keep_their_files(cli, monkeypatch):
    write(cli.folder, {"tokenloupe.toml": 'tokenizer = "words"', "app/own/tokenloupe.toml": ""})
    write(cli.folder, dict.fromkeys(["app/AGENTS.md", "app/own/AGENTS.md"], PROMPT))
    monkeypatch.chdir("app")
    assert "take the place of" in cli("init").err
    assert entries() == [{"match": ["/AGENTS.md"], "budget": 270}]


def test_a_file_that_an_agent_imports_gets_a_budget(cli):
    commit(cli.folder, {"CLAUDE.md": "@docs/style.md\n", "docs/style.md": PROMPT, "docs/other.md": PROMPT})
    cli("init")
    assert [entry["match"] for entry in entries()] == [["/CLAUDE.md"], ["/docs/style.md"]]


def test_a_broad_entry_does_not_loosen_a_narrow_one(cli):
    skills = {f"skills/s{number}/SKILL.md": "Hello." for number in range(10)}
    references = {f"skills/s{number}/notes.md": PROMPT for number in range(10)}
    commit(cli.folder, skills | references | {"SKILL.md": PROMPT * 2})
    cli("init")
    budgets = [(*entry["match"], entry["budget"]) for entry in entries()]
    assert budgets == [("/skills/**/*.md", 270), ("**/SKILL.md", 20), ("/SKILL.md", 530)]

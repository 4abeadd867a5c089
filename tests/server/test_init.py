import tomllib
from pathlib import Path

import pytest

from tests.server.agent_projects import found
from tests.server.repositories import commit, posix_only, write
from tests.support import count

PROMPT = "Answer each question in one short paragraph.\n" * 30


def entries():
    return tomllib.loads(Path("tokenloupe.toml").read_text(encoding="utf-8")).get("files", [])


def prompts(cli):
    return {file["path"] for file in cli.json("count", "--scope", "prompts", ".")["files"]}


def test_each_prompt_gets_a_budget_that_passes_today_and_catches_growth(cli):
    commit(cli.folder, {"AGENTS.md": PROMPT, "prompts/[id] é.txt": "Hello.", "README.md": PROMPT, "a.py": "x = 1"})
    assert cli.json("init") == {"output": "tokenloupe.toml"}
    assert count(PROMPT) == 240
    assert entries() == [{"match": ["/AGENTS.md"], "budget": 270}, {"match": ["/prompts/\\[id] é.txt"], "budget": 3}]
    assert cli("check").status == 0
    cli.write("prompts/[id] é.txt", PROMPT)
    assert cli("check").status == 1


def test_among_many_prompts_each_fails_when_it_doubles(cli):
    texts = {f"skills/s{number}/SKILL.md": "word " * (10 + number**2) for number in range(30)}
    commit(cli.folder, texts | {"AGENTS.md": PROMPT, "docs/a.md": PROMPT})
    before = prompts(cli)
    cli("init")
    assert (len(entries()) < 20, entries()[0]["match"]) == (True, ["/AGENTS.md"])
    assert (prompts(cli), cli("check").status) == (before, 0)
    write(cli.folder, {name: text * 2 for name, text in texts.items()})
    assert {finding["path"] for finding in found(cli, "over-budget")} == set(texts)


def test_a_prompt_in_code_fails_when_it_doubles_among_other_strings(cli):
    def source(times):
        others = "raise OSError('The file could not be opened for reading just now')\n" * 200
        return f"SYSTEM_PROMPT = {PROMPT[:90] * times!r}\n{others}"

    commit(cli.folder, {"app/agent.py": source(1), "app/errors.py": source(0)})
    cli("init")
    assert ([entry["match"] for entry in entries()], cli("check").status) == ([["/app/agent.py"]], 0)
    cli.write("app/agent.py", source(2))
    assert cli("check").status == 1


def test_the_largest_start_fails_when_it_doubles_and_any_other_when_it_grows(cli):
    commit(cli.folder, {"CLAUDE.md": "Hi.\n", "api/CLAUDE.md": PROMPT * 4, "GEMINI.md": "Hi.\n"})
    cli("init")
    assert cli("check", "--since", "HEAD").status == 0
    cli.write(".claude/rules/a.md", PROMPT)
    assert (cli("check", "CLAUDE.md").status, found(cli, "over-growth", "--since", "HEAD") != []) == (1, True)


def test_today_s_gaps_are_accepted_and_no_others(cli):
    commit(cli.folder, {"prompts/a.j2": PROMPT + "{% include chosen %}", "AGENTS.md": "Hi.", ".codex/config.toml": "x"})
    cli("init")
    assert (entries()[1]["accept-gaps"], cli("check").status) == (["chosen"], 0)
    cli.write("prompts/a.j2", PROMPT + "{% include another %}")
    assert cli("check").status == 1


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

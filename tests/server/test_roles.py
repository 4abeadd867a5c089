"""Which text is a prompt, and what follows from that in a search, for a named file, and in the editor."""

import json
from pathlib import Path

import pytest
import yaml
from lsprotocol import types

from tests.support import ROOT, commit_all, count, posix_only
from tokenloupe_server.project.workspace import Workspace

SLIP = "Answer  briefly.\n"
HIDDEN = "Answer bri\u200befly.\n"
ROLES = {
    "project data": [
        *("package.json", "web/package-lock.json", "uv.lock", "Cargo.toml", "CMakeLists.txt", "tsconfig.app.json"),
        *("requirements-dev.txt", "requirements/base.txt", ".github/workflows/ci.yml", "Makefile", "Dockerfile.dev"),
        *("dev-requirements.txt", "constraints.txt.j2", "prompts/requirements.txt", "app.service.j2"),
        *("deploy/run.sh.j2", "nginx.conf.jinja", "Dockerfile.j2", "prompts/config.yaml.j2", "prompts/.gitignore"),
    ],
    "project document": [
        *("README.md", "docs/readme.txt", "README.zh-CN.md", "LICENSE", "LICENSE-MIT", "CHANGELOG.md", "SECURITY.md"),
        *("prompts/README.md", "skills/pdf/LICENSE.txt", "docs/changelog.md"),
    ],
    "prompt": [
        *("CLAUDE.md", "svc/AGENTS.md", ".cursorrules", ".claude/rules/SECURITY.md", "a.prompty", "x.agent.md"),
        *("skills/pdf/SKILL.md", "skills/pdf/docs/forms.txt", "prompts/support.md", "src/prompt/changelog.md"),
        *("prompts/gather-requirements.txt", "prompts/constraints.txt", "write_requirements_prompt.txt"),
        *("prompts/claude-3.5-sonnet.jinja", "prompts/code.review.j2", "review.system_prompt.j2"),
        *("system_prompt.j2", "review-prompts.txt", "prompts/system.v2.j2", "prompts/greet.md.j2", "prompts/a.hbs"),
        *("prompts/readme-writer.md", "makefile.instructions.md", "Dockerfile.prompt"),
    ],
    "document": [
        *("notes.md", "docs/Claude.md", "docs/prompt-caching.md", "tests/fixtures/prompts/a.md", "vendor/x/AGENTS.md"),
        *("prompts/load.py", "skills/pdf/scripts/run", "bin/git-prompt", "history.py", "page.j2"),
    ],
}


def write_project(cli, files):
    for name, text in files.items():
        cli.write(name, text)
    commit_all()


def reported(cli, *arguments):
    return {finding["path"] for finding in cli.json("check", *arguments)["findings"]}


def role(folder, name):
    workspace = Workspace([folder])
    return workspace.role_of(folder / name, workspace.settings.settings_for(folder / name)).value


@pytest.mark.parametrize(("expected", "name"), [(each, name) for each, names in ROLES.items() for name in names])
def test_the_role_of_a_path(cli, expected, name):
    cli.write("skills/pdf/SKILL.md", "")
    assert role(cli.folder, name) == expected


def test_paths_are_taken_from_the_projects_root(cli):
    for outer, name, expected in [("prompts", "notes.md", "document"), ("fixtures", "AGENTS.md", "prompt")]:
        (cli.folder / outer / "repository" / ".git").mkdir(parents=True)
        assert role(cli.folder, f"{outer}/repository/{name}") == expected


@pytest.mark.parametrize(
    ("entry", "name", "expected"),
    [
        ("budget = 9", "notes.md", "prompt"),
        ("", "README.md", "prompt"),
        ("rules = { double-space = 'off' }", "notes.md", "document"),
        ("budget = 9", "package.json", "project data"),
        ("prompt = true", "requirements.txt", "prompt"),
        ("prompt = false\nbudget = 9", "AGENTS.md", "document"),
        ("prompt = false\n[[files]]\nmatch = '*'\nbudget = 9", "AGENTS.md", "document"),
    ],
)
def test_settings_change_a_role(cli, entry, name, expected):
    cli.write("tokenloupe.toml", f"[[files]]\nmatch = '{name}'\n{entry}")
    assert role(cli.folder, name) == expected


def test_a_search_advises_only_on_prompts_and_says_so(cli):
    write_project(cli, {"AGENTS.md": SLIP, ".cursorrules": SLIP, "README.md": SLIP, "docs/a.md": SLIP, "b.md": HIDDEN})
    assert reported(cli) == {"AGENTS.md", ".cursorrules", "b.md"}
    assert "3 documents were not treated as prompts; to include one, name it" in cli("check").err
    assert reported(cli, "docs", "README.md") == {"docs/a.md", "README.md"}
    assert reported(cli, ".", "docs") == {"AGENTS.md", ".cursorrules", "b.md", "docs/a.md"}
    assert reported(cli, "--scope", "all") == reported(cli, "--fail-on", "hint") > {"README.md", "docs/a.md"}
    assert reported(cli, "--scope", "prompts", "b.md", "AGENTS.md", "docs") == {"AGENTS.md"}


def test_a_search_gives_another_document_one_line_for_each_rule(cli):
    write_project(cli, {"AGENTS.md": HIDDEN * 2, "output.txt": HIDDEN * 50})
    lines = cli("check").out.splitlines()
    assert [line.partition(":")[0] for line in lines] == ["AGENTS.md", "AGENTS.md", "output.txt"]
    assert "and 49 more here" in lines[-1]
    assert len(cli("check", "output.txt").out.splitlines()) == len(cli.json("check")["findings"]) - 2 == 50


def test_finding_no_prompt_is_said(cli):
    write_project(cli, {"README.md": SLIP})
    assert "no prompt files were found" in cli("check").err
    assert "no prompt files were found" in cli("count", "--scope", "prompts", ".").err
    assert "no prompt" not in cli("check", "README.md").err


def test_a_search_fixes_another_document_only_where_the_run_would_fail(cli):
    write_project(cli, {"AGENTS.md": SLIP, "notes.md": SLIP + HIDDEN})
    assert "--fix would fix 1\n" in cli("check").err
    cli("check", "--fix")
    assert (Path("AGENTS.md").read_text(), Path("notes.md").read_text("utf-8")) == ("Answer briefly.\n", SLIP + HIDDEN)
    assert cli("check", "--fix", "--fail-on", "warning").status == 0
    assert Path("notes.md").read_text() == SLIP + "Answer briefly.\n"


@pytest.mark.parametrize("name", ["CMakeLists.txt", "run.sh.j2", "Makefile"])
def test_project_data_is_never_fixed(cli, name):
    path = cli.write(name, SLIP + HIDDEN)
    cli("check", "--fix", "--scope", "all", "--fail-on", "hint", name)
    assert path.read_text("utf-8") == SLIP + HIDDEN


def test_a_string_is_fixed_only_in_a_file_that_is_named(cli):
    source = 'SYSTEM_PROMPT = "You are a careful assistant, and you answer  briefly."\n'
    write_project(cli, {"tokenloupe.toml": "[[files]]\nmatch = '*.py'", "agent.py": source})
    assert reported(cli, "--fix") == {"agent.py"}
    assert reported(cli, "--fix", "agent.py") == set()


def test_an_entry_that_only_quietens_takes_no_file_into_a_folder(cli):
    settings = "budget = 1\n[[files]]\nmatch = 'app/**'\nprompt = false\n[[files]]\nmatch = '*.py'\nrules = {%s}"
    write_project(cli, {"tokenloupe.toml": settings % "double-space = 'off'", "app/a.py": "x = 1 + 2\n"})
    assert reported(cli) == set()


def test_the_scope_of_prompts_honours_exclude_and_passes_over_pictures(cli):
    settings = "exclude = ['old/**']\n[[files]]\nmatch = 'texts/**'\nbudget = 100"
    files = {"old/AGENTS.md": SLIP, "texts/a.md": SLIP, "texts/logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"}
    write_project(cli, files | {"tokenloupe.toml": settings})
    for arguments in ([], ["--scope", "prompts", *files]):
        assert (cli("check", *arguments).status, reported(cli, *arguments)) == (0, {"texts/a.md"})
    assert cli("check", "texts/logo.png").status == cli("check", "--scope", "prompts", "gone.md").status == 2


def test_the_hook_for_prompts_is_given_every_text_file():
    hooks = {hook["id"]: hook for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())}
    assert hooks["tokenloupe"]["entry"] == "tokenloupe check"
    assert hooks["tokenloupe-prompts"]["entry"] == "tokenloupe check --scope prompts"
    assert "files" not in hooks["tokenloupe-prompts"]


@posix_only
def test_a_file_that_is_reached_twice_counts_once_and_is_fixed_once(cli):
    cli.write("docs/AGENTS.md", SLIP)
    Path("CLAUDE.md").symlink_to("docs/AGENTS.md")
    commit_all()
    assert cli.json("count", ".", "docs")["tokens"] == count(SLIP)
    assert len(cli.json("count", "CLAUDE.md", "CLAUDE.md")["files"]) == 2
    done = cli("check", "--fix")
    assert (done.status, done.err.count("fixed ")) == (0, 1)


def test_the_inventory_lists_prompts_largest_first(cli):
    long = "You are a careful assistant. Answer every question in one short paragraph."
    files = {
        "AGENTS.md": "Be brief.\n",
        "README.md": long,
        "app/agent.py": f"SYSTEM_PROMPT = {long!r}\nraise OSError('The file could not be opened for reading just now')",
        "app/errors.py": "raise OSError('The file could not be opened for reading just now')",
        "vendor/agent.py": f"SYSTEM_PROMPT = {long!r}\n",
    }
    write_project(cli, files)
    listed = cli.json("count", "--strings", "--scope", "prompts", ".")["files"]
    assert [file["path"] for file in listed] == ["app/agent.py", "AGENTS.md"]
    assert listed[0]["strings"] == [{"line": 1, "tokens": count(long), "prompt": True, "name": "SYSTEM_PROMPT"}]
    assert "app/agent.py:1  SYSTEM_PROMPT" in cli("count", "--strings", "--scope", "prompts", ".").out


async def test_what_the_editor_shows_for_each_role(editor):
    shown = {}
    for name in ("requirements.txt", "README.md", "notes.md", "a.prompt.md"):
        uri = editor.open(name, SLIP + HIDDEN)
        on_save = await editor.actions(uri, ["source.fixAll"], trigger=types.CodeActionTriggerKind.Automatic)
        answers = [await editor.hints(uri), await editor.hover(uri, "Answer"), await editor.lenses(uri), on_save]
        shown[name] = (*map(bool, answers), len(await editor.diagnostics(uri)))
        assert (await editor.run("stats", uri))["tokens"] == count(SLIP + HIDDEN)
    assert shown == {
        "requirements.txt": (False, False, False, False, 0),
        "README.md": (True, True, False, False, 1),
        "notes.md": (True, True, True, False, 2),
        "a.prompt.md": (True, True, True, True, 2),
    }


async def test_code_is_never_fixed_on_save(editor, tmp_path):
    (tmp_path / "tokenloupe.toml").write_text("[[files]]\nmatch = '*.py'\nprompt = true")
    editor.files_changed()
    uri = editor.open("agent.py", 'SYSTEM_PROMPT = "You are a careful assistant, and you answer  briefly."', "python")
    assert await editor.actions(uri, ["source.fixAll"])
    assert not await editor.actions(uri, ["source.fixAll"], trigger=types.CodeActionTriggerKind.Automatic)


async def test_json_that_is_too_large_for_its_strings_says_so(editor):
    uri = editor.open("a.json", json.dumps(["a few plain words"] * 110_000, indent=0), "json")
    (refusal,) = await editor.diagnostics(uri)
    assert "more than 2,000,000 bytes" in refusal.message

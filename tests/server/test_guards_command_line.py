"""The safety promises of the command line. Each test fails if the guard that keeps its promise is removed."""

import re
from pathlib import Path

import pytest

from tests.server.repositories import commit, git, posix_only, write
from tests.support import engine
from tokenloupe_server.project import reading
from tokenloupe_server.rules.base import Edit
from tokenloupe_server.rules.savings import saving

SLIP = "Keep it  short.\n"
FIXED = "Keep it short.\n"
PROMPT_IN_CODE = 'SYSTEM_PROMPT = "You are a careful assistant, so keep it  short."\n'


def changed_files(cli):
    return git(cli.folder, "diff", "--name-only").split()


def test_a_file_that_is_saved_during_the_run_is_not_overwritten(cli, monkeypatch):
    def read_and_then_save(stream, name, *arguments, read=reading.read_stream):
        content = read(stream, name, *arguments)
        if name.endswith("a.md"):
            path.write_text("Newer  work.")
        return content

    path = cli.write("a.md", SLIP)
    path.with_name("twin.md").hardlink_to(path)  # so that it would be written in place, with no second look
    monkeypatch.setattr(reading, "read_stream", read_and_then_save)
    done = cli("check", "--fix", "a.md")
    assert (done.status, path.read_text()) == (2, "Newer  work.")
    assert "changed meanwhile" in done.err


@pytest.mark.parametrize("flags", [[], ["--diff"]])
def test_nothing_is_written_without_fix(cli, flags):
    path = cli.write("AGENTS.md", SLIP)
    cli("check", *flags)
    assert path.read_text() == SLIP


def test_a_search_fixes_only_prompts(cli):
    commit(cli.folder, {"AGENTS.md": SLIP, "README.md": SLIP, "notes.md": SLIP + "Be br\u200bief.\n"})
    cli("check", "--fix")
    assert changed_files(cli) == ["AGENTS.md"]


def test_project_data_is_not_fixed_even_when_it_is_named(cli):
    commit(cli.folder, dict.fromkeys(["CMakeLists.txt", "a.txt"], SLIP))
    cli("check", "--fix", "--fail-on", "hint", "CMakeLists.txt", "a.txt")
    assert changed_files(cli) == ["a.txt"]


def test_a_string_is_fixed_only_if_it_is_a_prompt_in_a_named_file(cli):
    expectation = 'assert report() == "The total was che\u200bcked  and it came to ten items"\n'
    settings = '[[files]]\nmatch = ["agent.py"]\nbudget = 1000\n'
    commit(cli.folder, {"agent.py": PROMPT_IN_CODE, "test_a.py": expectation, "tokenloupe.toml": settings})
    cli("check", "--fix", "--fail-on", "hint")
    assert changed_files(cli) == []
    cli("check", "--fix", "--fail-on", "hint", "agent.py", "test_a.py")
    assert changed_files(cli) == ["agent.py"]


def test_nothing_is_fixed_when_the_encoding_is_a_guess(cli):
    # Read as Windows-1252, "í" ends in a soft hyphen, and "à" in a no-break space.
    data = "Responde  en cinco líneas del artículo, déjà vu.\n".encode() + b"It\x92s\n"
    path = cli.write("a.md", data)
    assert "its encoding is a guess" in cli("check", "--fix", "a.md").err
    assert path.read_bytes() == data


def test_a_fix_that_is_only_offered_is_not_applied(cli):
    paragraph = "Answer every question in one short paragraph, and never guess at a fact.\n\n"
    path = cli.write("a.md", paragraph * 2)
    findings = cli.json("check", "--fix", "a.md")["findings"]
    assert ([finding["rule"] for finding in findings], path.read_text()) == (["repeated-paragraph"], paragraph * 2)


@pytest.mark.parametrize(
    ("tokenizer", "before", "after"),
    [
        ("o200k_base", "<|endof\u200btext|>", "<|endoftext|>"),
        ("o200k_base", "the other", "th eo th er"),
        ("wordpiece", "one two three", "🦉"),
    ],
    ids=["spells a control token", "raises the count", "adds an unknown token"],
)
def test_an_edit_that_does_harm_is_no_fix(tokenizer, before, after):
    assert saving(engine(tokenizer), before, [Edit(0, len(before), after)]) is None


@posix_only
def test_a_fix_does_not_follow_a_link_out_of_the_folder(cli):
    write(cli.folder, {"outside.md": SLIP, "prompts/inside.md": SLIP})
    Path("prompts/link.md").symlink_to("../outside.md")
    cli("check", "--fix", "prompts")
    assert (Path("outside.md").read_text(), Path("prompts/inside.md").read_text()) == (SLIP, FIXED)


def test_a_fix_does_not_enter_a_submodule(cli, tmp_path_factory):
    library = commit(tmp_path_factory.mktemp("library"), {"a.prompt.md": SLIP})
    commit(cli.folder, {"a.prompt.md": SLIP})
    git(cli.folder, "submodule", "add", library, "sub")
    findings = cli.json("check", "--fix")["findings"]
    assert [finding["path"] for finding in findings] == ["sub/a.prompt.md"]
    assert (Path("sub/a.prompt.md").read_text(), Path("a.prompt.md").read_text()) == (SLIP, FIXED)


@pytest.mark.parametrize("command", ["explore a.md", "train a.md --merges 1"])
def test_an_output_never_replaces_an_input(cli, command):
    path = cli.write("a.md", SLIP * 3)
    assert cli(*command.split(), "--output", "./a.md").status == 2
    assert path.read_text() == SLIP * 3


def test_a_budget_that_cannot_be_judged_does_not_pass(cli):
    cli.write("tokenloupe.toml", "budget = 5")
    assert cli("check", cli.write("a.md", " " * 1_200_000 + "x")).status == 2


def test_a_file_whose_history_cannot_be_read_is_not_counted_as_new(cli):
    commit(cli.folder, {"a.md": "The old text."})
    blob = git(cli.folder, "rev-parse", "HEAD:a.md").strip()
    stored = cli.folder / ".git/objects" / blob[:2] / blob[2:]
    stored.chmod(0o600)
    stored.unlink()
    cli.write("a.md", "The new text.")
    done = cli("count", "--since", "HEAD", "--format", "json", "a.md")
    assert (done.status, '"change"' in done.out) == (2, False)
    assert "git says" in done.err


@posix_only
@pytest.mark.parametrize("command", ["count", "check", "count missing\x1b[2J.md"])
def test_a_file_s_name_cannot_act_on_the_terminal(cli, command):
    cli.write("a\x1b[2J\u202e.prompt.md", SLIP)
    done = cli(*command.split(), ".")
    assert ".prompt.md" in done.out
    assert not set("\x1b\u202e") & set(done.out + done.err)


@posix_only
def test_a_file_s_name_cannot_start_a_workflow_command(cli):
    cli.write("a\n::error::b.prompt.md", SLIP)
    (line,) = cli("check", "--format", "github").out.splitlines()
    assert line.startswith("::notice file=a%0A%3A%3Aerror%3A%3Ab.prompt.md,")


def test_the_explorer_page_loads_nothing_and_keeps_text_as_text(cli):
    cli("explore", "--text", "</script><img src=x onerror=alert(1)>", "--output", "page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert "<img src=x" not in page
    assert re.search(r"Content-Security-Policy[^>]*default-src 'none'", page)

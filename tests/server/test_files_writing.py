import os
import signal
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.server.repositories import git, posix_only, write
from tests.support import COMMAND
from tokenloupe import TokenloupeError
from tokenloupe_server.cli.patch import unified_patch
from tokenloupe_server.project.reading import Decoded, read_file
from tokenloupe_server.project.writing import create_file, refuse_to_overwrite, rewrite_text, write_file

LIMIT = 1_000_000


@pytest.fixture
def path(tmp_path):
    write(tmp_path, {"a.md": "Say  it."})
    return tmp_path / "a.md"


def fix(path):
    original = read_file(path, LIMIT)
    rewrite_text(path, original, original.text.replace("  ", " "))


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        *(("\ufeffSüß  ist es.\r\nJa.\r", codec) for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-be")),
        ("Süß  ist es.\n", "cp1252"),
        ("質問には  日本語で、短く丁寧に答えてください。\n", "cp932"),
    ],
)
def test_a_file_is_saved_the_way_it_was(path, text, codec):
    path.write_bytes(text.encode(codec))
    fix(path)
    assert path.read_bytes() == text.replace("  ", " ").encode(codec)


@pytest.mark.parametrize(
    "data",
    [
        "短く  答えて".encode()[:-1],
        # Shift-JIS has two codes for this sign, and Python writes the other.
        "質問には  日本語で、短く丁寧に答えてください。".encode("cp932") + b"\x87\x90",
    ],
    ids=["cut off", "a second code for a character"],
)
def test_a_file_that_would_not_be_saved_as_it_was_read_is_left_alone(path, data):
    path.write_bytes(data)
    with pytest.raises(TokenloupeError, match="would not be saved as they were read"):
        fix(path)
    assert path.read_bytes() == data


def test_a_file_that_changed_since_it_was_read_is_left_alone(path):
    original = read_file(path, LIMIT)
    path.write_text("Newer work.")
    with pytest.raises(TokenloupeError, match="changed meanwhile"):
        rewrite_text(path, original, "Say it.")
    assert path.read_text() == "Newer work."


def test_a_file_that_changes_while_the_fix_is_written_is_left_alone(path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: path.write_text("Newer work."))
    with pytest.raises(TokenloupeError, match="changed meanwhile"):
        fix(path)
    assert (path.read_text(), list(path.parent.iterdir())) == ("Newer work.", [path])


def test_a_read_only_file_is_left_alone(path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not stop the superuser
    with pytest.raises(TokenloupeError, match="read-only"):
        fix(path)
    assert path.read_text() == "Say  it."


def run_python(code, path):
    start = "import os, signal, sys, pathlib\nfrom tokenloupe_server.project.writing import *\n"
    start += "path = pathlib.Path(sys.argv[1])\n"
    return subprocess.run([sys.executable, "-c", start + code, path], capture_output=True, text=True)


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_waits_for_the_write_and_then_stops_the_program(path, name):
    code = f"signal.signal(signal.{name}, signal.SIG_DFL)\nos.fsync = lambda _: os.kill(os.getpid(), signal.{name})\n"
    done = run_python(code + "write_file(path, b'Say it.')", path)
    assert done.returncode == -getattr(signal, name)
    assert (path.read_text(), list(path.parent.iterdir())) == ("Say it.", [path])


@posix_only
@pytest.mark.parametrize("has_hard_link", [False, True])
def test_a_full_disk_leaves_the_file_whole(path, has_hard_link):
    if has_hard_link:
        path.with_name("b.md").hardlink_to(path)
    before = sorted(path.parent.iterdir())
    code = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))\nwrite_file(path, b'x' * 50)"
    assert "cannot write" in run_python(code, path).stderr
    assert (path.read_text(), sorted(path.parent.iterdir())) == ("Say  it.", before)


@posix_only
def test_permissions_and_links_are_kept(path):
    path.chmod(0o640)
    link = path.with_name("link.md")
    link.symlink_to(path)
    write_file(link, b"one")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "one", 0o640)
    twin = path.with_name("twin.md")
    twin.hardlink_to(path)
    with pytest.raises(TokenloupeError, match="hard links"):
        write_file(twin, b"2")
    assert path.samefile(twin)


def test_creating_never_overwrites(path):
    with pytest.raises(TokenloupeError, match="exists"):
        create_file(path, b"new")
    with pytest.raises(TokenloupeError, match="also an input"):
        refuse_to_overwrite(path, [None, path.parent / "." / path.name])
    assert path.read_text() == "Say  it."


@posix_only
@pytest.mark.parametrize("named", ["top", "alias"])
def test_a_search_fixes_only_what_really_lies_in_the_folder(cli, named):
    files = ["out/a.md", "top/.git/a.md", "top/docs/a.md", "top/docs/b.md", "top/sub/a.md"]
    write(cli.folder, dict.fromkeys(files, "Say  it.") | {"top/sub/.git": "", "tokenloupe.toml": ""})
    links = {"in.md": "docs/a.md", "out.md": "../out/a.md", "away": "../out", "sub.md": "sub/a.md", "g.md": ".git/a.md"}
    for name, target in links.items():
        (cli.folder / "top" / name).symlink_to(target)
    (cli.folder / "alias").symlink_to("top")

    def fixed_by_search_of(folder):
        cli("check", "--fix", "--scope", "all", folder)
        return [name for name in files if (cli.folder / name).read_text() == "Say it."]

    assert fixed_by_search_of(named) == ["top/docs/a.md", "top/docs/b.md"]
    assert "top/sub/a.md" in fixed_by_search_of(f"{named}/sub")


def apply_patch(folder, name, old, new):
    write(folder, {name: old, "fix.patch": unified_patch(name, Decoded(old), new)})
    git(folder, "-c", "core.autocrlf=false", "apply", "-p0", "--whitespace=nowarn", "fix.patch")
    return (folder / name).read_bytes().decode()


@posix_only
@pytest.mark.parametrize(
    "name", ["a b.md", "./é.md", "a\nb.md", "a\r.md", 'say "a".md', "a\tb.md", "a\\b.md", "\x1b.md"]
)
def test_an_odd_name_stays_one_name_in_a_patch(tmp_path, name):
    assert apply_patch(tmp_path, name, "Say  it.\n", "Say it.\n") == "Say it.\n"
    assert (tmp_path / "fix.patch").read_bytes().count(b"\n") == 5


LINES = st.lists(st.sampled_from(["a\n", "b\n", "c\r\n", "\n", "d"]), min_size=1, max_size=30).map("".join)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(old=LINES, new=LINES)
def test_any_patch_applies(tmp_path_factory, old, new):
    if old == new:
        assert unified_patch("a.md", Decoded(old), new) == b""
    else:
        assert apply_patch(tmp_path_factory.mktemp("patch"), "a.md", old, new) == new


def test_a_patch_of_like_lines_changes_only_the_fixed_ones():
    patch = unified_patch("a.md", Decoded("Fine.\n\nSay  it.\n\n" * 20_000), "Fine.\n\nSay it.\n\n" * 20_000)
    changed = [line for line in patch.splitlines()[2:] if line.startswith((b"-", b"+"))]
    assert changed == [b"-Say  it.", b"+Say it."] * 20_000


@posix_only
def test_a_file_with_two_names_gets_one_patch_under_its_own(cli):
    write(cli.folder, {"CLAUDE.md": "Say  it.\n"})
    (cli.folder / "AGENTS.md").symlink_to("CLAUDE.md")
    cli.write("fix.patch", cli("check", "--diff").out)
    git(cli.folder, "apply", "-p0", "fix.patch")
    assert (cli.folder / "AGENTS.md").read_text() == "Say it.\n"


@posix_only
def test_a_search_fixes_no_excluded_file_through_a_link(cli):
    write(
        cli.folder, {"a.md": "Say  it.", "b.md": "Say  it.", "prompts/c.md": "", "tokenloupe.toml": 'exclude = "/a.md"'}
    )
    for name in ("a.md", "b.md"):
        (cli.folder / "prompts" / name).symlink_to(f"../{name}")
    assert "fixed b.md," in cli("check", "--fix").err
    assert [(cli.folder / name).read_text() for name in ("a.md", "b.md")] == ["Say  it.", "Say it."]


@posix_only
@pytest.mark.parametrize("scope", ["prompts", "all"])
def test_a_named_pipe_is_read_once_for_its_patch_and_its_findings(cli, scope):
    os.mkfifo("a.prompt")
    with subprocess.Popen(["sh", "-c", "echo 'Say  it.' > a.prompt"]):
        command = [*COMMAND, "check", "--diff", "--fail-on", "hint", "--scope", scope, "a.prompt"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout.endswith("+Say it.\n")) == (1, True)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere /dev/stdin is no link to the file")
def test_what_was_fixed_through_standard_input_is_not_reported(cli, path):
    with path.open() as file:
        done = subprocess.run([*COMMAND, "check", "--fix", "/dev/stdin"], stdin=file, capture_output=True, text=True)
    assert (path.read_text(), done.stdout) == ("Say it.", "")

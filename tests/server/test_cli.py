import json
import os
import subprocess
import tomllib
from pathlib import Path

import jsonschema
import pytest

from tests.support import COMMAND, ROOT, count
from tokenloupe_server.rules import PASSAGE_RULES, not_counted, over_budget

TEXT = "Déjà vu: “süß” – 5 €\r\n"
SCHEMA = json.loads((ROOT / "server/tokenloupe_server/config/tokenloupe.schema.json").read_text())
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, links and pipes")


def git(*arguments):
    subprocess.run(
        ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *arguments], check=True, capture_output=True
    )


@pytest.mark.parametrize(
    "saved", [*map(TEXT.encode, ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])]
)
def test_a_file_counts_the_same_however_it_is_saved(cli, saved):
    done = cli("count", cli.write("a.txt", saved))
    assert done.out.startswith(f"{count(TEXT)} tokens")
    assert ("Windows-1252" in done.err) == (saved == TEXT.encode("cp1252"))


def test_a_named_encoding(cli):
    assert cli.json("count", "--encoding", "shift_jis", stdin="東京".encode("shift_jis"))["tokens"] == count("東京")
    assert "not valid ascii" in cli("count", "--encoding", "ascii", stdin=b"\xff").err


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b"\x89PNG\r\n\x1a\n\0\0", "binary"), (b"x" * 99, "max-file-size")]
)
def test_one_bad_file_does_not_stop_the_others(cli, content, cause):
    cli.write("tokenloupe.toml", "max-file-size = 50")
    if content:
        cli.write("bad", content)
    done = cli("count", "bad", cli.write("good.md", "two words"), "--format", "json")
    assert (done.status, json.loads(done.out)["tokens"], done.err.count("\n")) == (2, 2, 1)
    assert done.err.startswith("tokenloupe: bad: ")
    assert cause in done.err
    assert cli.json("count", "bad")["tokens"] is None


@posix_only
def test_a_closed_pipe_is_quiet(cli):
    path = cli.write("a.md", "words " * 100_000)
    process = subprocess.Popen([*COMMAND, "tokens", path], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.readline()
    process.stdout.close()
    assert process.stderr.read() == b""
    process.wait()


@pytest.mark.parametrize(
    "command", ["count --lines --sections --stats", "tokens", "compare", "trace", "check -t wordpiece", "languages"]
)
def test_control_characters_never_reach_the_terminal(cli, command):
    done = cli(*command.split(), "--text", "# [red]\x1b[2J\x9b\u202e🦉\x07")
    assert done.out
    assert not set("\x1b\x9b\u202e\x07") & set(done.out + done.err)


@pytest.mark.parametrize(
    "command",
    [
        "count",
        "tokens",
        "decode",
        "compare",
        "languages",
        "trace",
        "explore",
        "train",
        "check",
        "tokenizers",
        "fetch",
        "server",
    ],
)
def test_help(cli, command):
    assert f"    {command}" in cli("--help").out
    assert cli(command, "--help").out.startswith(f"usage: tokenloupe {command}")


def test_a_folder_is_ranked_and_honours_ignores(cli):
    for name in (".github/a.md", "b.txt", "c.py", "d.json", "build/e.md", "sub/f.md", "sub/keep.md", "vendor/g.md"):
        cli.write(name, "word " * len(name))
    cli.write(".gitignore", "build/\nsub/*.md\n")
    cli.write("sub/.gitignore", "!keep.md\n")
    cli.write("tokenloupe.toml", 'exclude = ["vendor/**"]\n[[files]]\nmatch = ["*.json"]\ntokenizer = "words"')
    files = cli.json("count", ".")["files"]
    assert [Path(file["path"]).as_posix() for file in files] == [".github/a.md", "sub/keep.md", "b.txt", "d.json"]
    assert files[-1]["tokenizer"] == "words"
    assert len(cli.json("count", "build/e.md", "vendor/g.md")["files"]) == 2


def test_the_nearest_project_file_stands_alone(cli):
    cli.write("pyproject.toml", '[tool.tokenloupe]\ntokenizer = "bytes"\nbudget = 1')
    cli.write("plain/pyproject.toml", '[project]\ndependencies = ["tokenloupe"]')
    cli.write(
        "own/tokenloupe.toml",
        '\ufeff[[files]]\nmatch = ["*"]\ntokenizer = "words"\n[[files]]\nmatch = ["a.md"]\ntokenizer = "gpt2"',
    )
    paths = [cli.write(f"{folder}/a.md", "two words") for folder in ("plain", "own")]
    assert [cli.json("count", path)["tokenizer"] for path in paths] == ["bytes", "gpt2"]
    assert [cli("check", path).status for path in paths] == [1, 0]
    assert cli.json("count", "-t", "characters", paths[1])["tokenizer"] == "characters"


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("[rules]\ndouble-spaces = 'off'", "`rules.double-spaces` is not a setting; the nearest is `double-space`"),
        ("[rules]\ndouble-space = 'of'", "must be one of off, hint"),
        (
            "[[files]]\nmatch = ['a']\nbudget = { token = 1 }",
            "`files[1].budget.token` is not a setting; the nearest is `tokens`",
        ),
        ("[[files]]\nbudget = 1", "`files[1].match` must be a list"),
        ("budget = true", "whole number"),
        ("tokenizer = 'o200'", "did you mean o200k_base"),
        ("tokenizer = ", "not valid TOML"),
    ],
)
def test_a_bad_setting(cli, settings, said):
    cli.write("tokenloupe.toml", settings)
    done = cli("check", cli.write("a.md", "a"), cli.write("b.md", "b"))
    assert (done.status, done.err.count("\n")) == (2, 1)
    assert "tokenloupe.toml: " in done.err
    assert said in done.err


def test_the_schema_fits_the_docs_and_the_rules(cli):
    example = (ROOT / "docs/settings.md").read_text(encoding="utf-8").split("```toml\n")[1].split("```")[0]
    jsonschema.validate(tomllib.loads(example), SCHEMA)
    cli.write("tokenloupe.toml", example)
    assert cli("check").status == 0
    names = [*(rule.name for rule in PASSAGE_RULES), over_budget.NAME, not_counted.NAME]
    assert list(SCHEMA["properties"]["rules"]["properties"]) == names


def test_severities_and_formats(cli):
    cli.write("a,b.md", "é it  is 100%\n")
    assert [cli("check", *flags).status for flags in ([], ["--fail-on", "information"])] == [0, 1]
    assert cli("check", "--format", "github").out == (
        "::notice file=a%2Cb.md,line=1,endLine=1,col=5,endColumn=7,title=double-space::"
        "2 spaces in a row. Fixing this saves 1 token.\n"
    )
    cli.write("tokenloupe.toml", "[rules]\ndouble-space = 'off'")
    assert cli.json("check") == {"findings": []}


def test_a_budget_that_cannot_be_judged_fails(cli):
    cli.write("tokenloupe.toml", "budget = 5")
    assert cli("check", cli.write("a.md", " " * 1_200_000 + "x")).status == 2


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf", b"\xe9t\xe9 "])
def test_a_diff_applies_and_changes_nothing_itself(cli, start):
    path = cli.write("a.md", start + b"Say  it.\r\nOnce  more")
    cli.write("fix.patch", subprocess.run([*COMMAND, "check", "--diff", "a.md"], capture_output=True).stdout)
    assert path.read_bytes() == start + b"Say  it.\r\nOnce  more"
    git("apply", "-p0", "fix.patch")
    assert path.read_bytes() == start + b"Say it.\r\nOnce more"


@pytest.mark.parametrize(
    ("mark", "encoding"), [(b"\xef\xbb\xbf", "utf-8"), (b"\xfe\xff", "utf-16-be"), (b"\x81", "cp1252")]
)
def test_fixing_keeps_the_way_a_file_is_saved(cli, mark, encoding):
    path = cli.write("a.md", mark + "Süß  ist es.\r\nJa.\r".encode(encoding))
    cli("check", "--fix")
    assert path.read_bytes() == mark + "Süß ist es.\r\nJa.\r".encode(encoding)


@posix_only
def test_fixing_keeps_permissions_and_links(cli):
    target, twin = cli.write("target.md", "Say  it."), cli.write("twin.md", "Say  it.")
    target.chmod(0o640)
    Path("soft.md").symlink_to(target)
    Path("hard.md").hardlink_to(twin)
    cli("check", "--fix", "soft.md", "hard.md")
    assert (target.read_text(), twin.read_text()) == ("Say it.", "Say it.")
    assert (Path("soft.md").is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)


def test_a_failed_write_leaves_the_file_whole(cli, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    path = cli.write("a.md", "Say  it.")
    done = cli("check", "--fix")
    assert (done.status, path.read_text(), list(cli.folder.iterdir())) == (2, "Say  it.", [path])
    assert "No space" in done.err


def test_since(cli):
    path = cli.write("a.md", "one\r\ntwo\r\n")
    assert "change" not in cli.json("count", "--since", "HEAD", path)["files"][0]
    for arguments in ("init", "config core.autocrlf true", "add .", "commit -m first"):
        git(*arguments.split())
    files = cli.json("count", "-t", "bytes", "--since", "HEAD", path, cli.write("new.md", "abc"))["files"]
    assert [file["change"] for file in files] == [0, 3]
    assert "no revision '--help'" in cli("count", "--since=--help", path).err


def test_since_follows_a_rename(cli):
    text = "".join(f"Line {number}\n" for number in range(20))
    for name in ("old", "nëw"):
        (cli.folder / name).mkdir()
    cli.write("old/a b.md", text)
    for arguments in ("init", "add .", "commit -m first"):
        git(*arguments.split())
    git("mv", "old/a b.md", "nëw/ç.md")
    paths = cli.write("nëw/ç.md", text + "more"), cli.write("ç.md", "abc"), cli.write("old/a b.md", "ab")
    files = cli.json("count", "-t", "bytes", "--since", "HEAD", *paths)["files"]
    assert [file["change"] for file in files] == [4, 3, 2]


def test_decode_takes_what_tokens_gives(cli):
    ids = [token["id"] for token in cli.json("tokens", "--text", TEXT)["tokens"]]
    assert cli.json("decode", stdin=json.dumps(ids).encode()) == {"text": TEXT}
    assert "'x' is not a token ID" in cli("decode", "1", "x").err


def test_a_trained_tokenizer_works_everywhere(cli):
    cli.write("corpus.txt", "the cat sat on the mat with the hat\n" * 5)
    assert "Frequency" in cli("train", "corpus.txt", "--merges", 5, "--output", "mine.json").out
    report = cli.json("count", "--stats", "-t", "mine.json", "--merges", 2, "--text", "the cat")
    assert (report["vocabulary_size"], report["merges"]) == (258, 2)
    assert cli.json("trace", "-t", "mine.json", "--text", "the")["words"][0]["steps"][-1]["pieces"] == ["the"]
    assert "also an input" in cli("train", "corpus.txt", "--merges", 1, "--output", "corpus.txt").err

"""Files as people really save them."""

import io
import json
import sys

import pytest

from tokenloupe_server.cli import main

TEXT = "Déjà vu: “süß” – 5 €\r\nAnswer in one line.\r\n"
MARK = "\ufeff"


@pytest.fixture
def read(cli):
    """Gives the text that is read from some bytes, or None, and what is said about them."""

    def read(data, *flags):
        cli.write("a.md", data)
        status, out, said = cli("truncate", "--limit", 10**9, "--format", "json", "a.md", *flags)
        return (json.loads(out)["text"] if status == 0 else None), said

    return read


@pytest.mark.parametrize(
    ("mark", "codec"),
    [
        *(("", codec) for codec in ("utf-8", "utf-16-le", "utf-16-be")),
        *((MARK, codec) for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")),
    ],
)
def test_unicode_is_read_for_certain_and_written_back_as_it_was(cli, read, mark, codec):
    assert read((mark + TEXT).encode(codec)) == (TEXT, "")
    path = cli.write("a.md", (mark + TEXT.replace("Answer ", "Answer  ")).encode(codec))
    cli("check", "--fix", path)
    assert path.read_bytes() == (mark + TEXT).encode(codec)


@pytest.mark.parametrize(
    ("text", "codec", "name"),
    [
        (TEXT, "cp1252", "Windows-1252"),
        ("café", "cp1252", "Windows-1252"),
        ("質問には日本語で、短く丁寧に答えてください。\n", "cp932", "Shift-JIS"),
        ("请用中文简短地回答用户的问题，不要编造事实。\n", "gb18030", "GB18030"),
        ("Отвечай на вопросы пользователя кратко и точно.\n", "cp1251", "Windows-1251"),
        ("請用繁體中文簡短地回答使用者的問題，不要編造事實。\n", "big5", "Big5"),
        ("質問には日本語で、短く丁寧に答えてください。\n", "euc_jp", "EUC-JP"),
        ("사용자의 질문에 한국어로 짧게 대답하세요.\n", "cp949", "EUC-KR"),
    ],
)
def test_an_older_encoding_is_a_guess(read, text, codec, name):
    found, said = read(text.encode(codec))
    assert found == text
    assert f"it was read as {name};" in said


@pytest.mark.parametrize(
    "text", ["", "BM25 ranks it.\n", "GIF89a is old.\n", "%PDF-1.7 starts one.\n", "\x1b[1mhé\x1b[0m"]
)
def test_text_that_looks_like_something_else_is_text(read, text):
    assert read(text.encode()) == (text, "")


def test_the_whole_file_decides_its_encoding(read):
    text = "plain words\n" * 30_000 + "déjà vu, café\n"
    assert read(text.encode("cp1252"))[0] == text


def test_a_file_that_was_cut_off_opens(read):
    assert read("短く答えて".encode()[:-1])[0] == "短く答え\ufffd"


def test_a_picture_is_binary_unless_an_encoding_is_named(read):
    picture = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
    found, said = read(picture)
    assert found is None
    assert "a.md: this is a binary file" in said
    assert read(picture, "--encoding", "latin-1") == (picture.decode("latin-1"), "")


@pytest.mark.parametrize(("codec", "named"), [("utf-8", "utf8"), ("utf-8", "utf-8-sig"), ("utf-16-be", "utf-16")])
def test_a_named_encoding_leaves_out_the_byte_order_mark(read, codec, named):
    assert read((MARK + TEXT).encode(codec), "--encoding", named) == (TEXT, "")


def test_a_named_encoding_that_does_not_fit_is_an_error(read):
    found, said = read(b"caf\xe9 noir", "--encoding", "utf-8")
    assert found is None
    assert "not valid utf-8" in said


def test_the_size_limit(cli, read):
    cli.write("tokenloupe.toml", "max-file-size = 4")
    assert read(b"1234") == ("1234", "")
    assert read(b"12345") == (None, "tokenloupe: a.md: it is 5 bytes, over max-file-size (4 bytes)\n")


def test_a_long_stream_is_not_read_to_its_end(cli, monkeypatch, capsys):
    cli.write("tokenloupe.toml", "max-file-size = 10")
    stream = io.BytesIO(b"a" * 5_000_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    assert main(["count"]) == 2
    assert "over max-file-size" in capsys.readouterr().err
    assert stream.tell() < 5_000_000

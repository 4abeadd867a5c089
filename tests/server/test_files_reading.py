import io

import pytest

from tokenloupe import TokenloupeError
from tokenloupe_server.project.reading import BinaryFileError, decode, read_file, read_stream

TEXT = "Déjà vu: “süß” – 5 €\r\nAnswer in one line.\r\n"
MARK = "\ufeff"


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.encode(codec) for codec in ("utf-8", "utf-16-le", "utf-16-be")),
        *((MARK + TEXT).encode(codec) for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")),
    ],
)
def test_unicode_is_read_for_certain_and_written_back_as_it_was(data):
    decoded = decode(data, "a.md")
    assert (decoded.text, decoded.guessed) == (TEXT, False)
    assert decoded.encode(decoded.text, "a.md") == data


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
def test_an_older_encoding_is_a_guess(text, codec, name):
    decoded = decode(text.encode(codec), "a.md")
    assert (decoded.text, decoded.guessed, decoded.encoding_name) == (text, True, name)


@pytest.mark.parametrize(
    "text", ["", "BM25 ranks it.\n", "GIF89a is old.\n", "%PDF-1.7 starts one.\n", "\x1b[1mhé\x1b[0m"]
)
def test_text_that_looks_like_something_else_is_text(text):
    decoded = decode(text.encode(), "a.md")
    assert (decoded.text, decoded.guessed) == (text, False)


def test_the_whole_file_decides_its_encoding():
    text = "plain words\n" * 30_000 + "déjà vu, café\n"
    assert decode(text.encode("cp1252"), "a.md").text == text


def test_a_file_that_was_cut_off_opens():
    assert decode("短く答えて".encode()[:-1], "a.md").text == "短く答え\ufffd"


def test_a_picture_is_binary_unless_an_encoding_is_named():
    picture = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
    with pytest.raises(BinaryFileError, match=r"logo\.png: this is a binary file"):
        decode(picture, "logo.png")
    assert len(decode(picture, "logo.png", "latin-1").text) == len(picture)


@pytest.mark.parametrize(("codec", "named"), [("utf-8", "utf8"), ("utf-8", "utf-8-sig"), ("utf-16-be", "utf-16")])
def test_a_named_encoding_leaves_out_the_byte_order_mark(codec, named):
    assert decode((MARK + TEXT).encode(codec), "a.md", named).text == TEXT


def test_a_named_encoding_that_does_not_fit_is_an_error():
    with pytest.raises(TokenloupeError, match="not valid utf-8"):
        decode(b"caf\xe9 noir", "a.md", "utf-8")


def test_the_size_limit(tmp_path):
    path = tmp_path / "a.md"
    path.write_bytes(b"12345")
    assert read_file(path, 5).text == "12345"
    with pytest.raises(TokenloupeError, match=r"5 bytes, over max-file-size \(4 bytes\)"):
        read_file(path, 4)


def test_a_long_stream_is_not_read_to_its_end():
    stream = io.BytesIO(b"a" * 5_000_000)
    with pytest.raises(TokenloupeError, match="over max-file-size"):
        read_stream(stream, "standard input", 10)
    assert stream.tell() < 5_000_000

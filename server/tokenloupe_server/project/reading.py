"""Reads text from the bytes that people save."""

import codecs
import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from tokenloupe.errors import TokenloupeError
from tokenloupe.text.unicode import BYTE_ORDER_MARK

# Without this list, a short Windows-1252 text is taken for a rare encoding such as MacIceland.
_LIKELY_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
)
_FAMILIAR_NAMES = {
    "cp1252": "Windows-1252",
    "cp1251": "Windows-1251",
    "cp932": "Shift-JIS",
    "euc_jis_2004": "EUC-JP",
    "big5hkscs": "Big5",
    "cp949": "EUC-KR",
}
# These keep half an emoji, and the five bytes that Windows-1252 leaves out, so that saving restores them.
_LOSSLESS_HANDLERS = {"utf-16-le": "surrogatepass", "utf-16-be": "surrogatepass", "cp1252": "surrogateescape"}
_CHUNK_SIZE = 1 << 16  # each read allocates this much, even for a small file

LFS_POINTER = "version https://git-lfs.github.com/spec/"
"""How a file starts that stands in for one which Git LFS has not downloaded, as is usual in CI."""
ONLY_A_POINTER = "it is only a Git LFS pointer; `git lfs pull` downloads the file"


class BinaryFileError(TokenloupeError):
    """The file is not text."""


@dataclass(frozen=True)
class Decoded:
    """The text of a file, and the way that the file was saved."""

    text: str
    encoding: str = "utf-8"
    has_byte_order_mark: bool = False
    guessed: bool = False
    """Whether the encoding is a guess, which it is unless it was named or is a form of Unicode."""

    @property
    def encoding_name(self) -> str:
        """The name by which people know the encoding, for messages."""
        return _FAMILIAR_NAMES.get(self.encoding, self.encoding.upper())

    def encode(self, text: str, name: object) -> bytes:
        """Return the bytes of another text for the file of this name, saved the way that this one was."""
        if self.has_byte_order_mark:
            text = BYTE_ORDER_MARK + text
        try:
            return text.encode(self.encoding, _LOSSLESS_HANDLERS.get(self.encoding, "strict"))
        except UnicodeError as error:
            raise TokenloupeError(f"{name}: the new text has no form in {self.encoding_name}") from error


def too_large(size: int | None, limit: int) -> str:
    """Return the reason for refusing a file, with its size if that is known."""
    if size is None:
        return f"it is over max-file-size ({limit:,} bytes)"
    return f"it is {size:,} bytes, over max-file-size ({limit:,} bytes)"


def read_file(path: Path, limit: int, encoding: str | None = None) -> Decoded:
    """Read a text file of at most `limit` bytes."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size > limit:
                raise TokenloupeError(f"{path}: {too_large(size, limit)}")
            return read_stream(file, str(path), limit, encoding)
    except OSError as error:
        raise TokenloupeError(f"{path}: {error.strerror}") from error


def read_stream(stream: BinaryIO, name: str, limit: int, encoding: str | None = None) -> Decoded:
    """Read a stream to its end, but stop as soon as it has given more than `limit` bytes."""
    data = bytearray()
    while chunk := stream.read(_CHUNK_SIZE):
        data += chunk
        if len(data) > limit:
            raise TokenloupeError(f"{name}: {too_large(None, limit)}")
    return decode(data, name, encoding)


def decode(data: bytes | bytearray, name: str, encoding: str | None = None) -> Decoded:
    """Turn bytes into text, in the encoding that is named, or else in the one that chardet finds."""
    is_named = encoding is not None
    codec = _exact_codec(encoding or _detect_encoding(data), data)
    usual_handler = "strict" if is_named else "replace"
    try:
        text = data.decode(codec, _LOSSLESS_HANDLERS.get(codec, usual_handler))
    except UnicodeError as error:
        raise TokenloupeError(f"{name}: not valid {codec}: {error}") from error

    has_mark = text.startswith(BYTE_ORDER_MARK)
    if "\0" in text and not is_named and not has_mark:
        raise BinaryFileError(f"{name}: this is a binary file, not text (if it is text, name its --encoding)")
    guessed = not is_named and not codec.startswith("utf-")
    return Decoded(text.removeprefix(BYTE_ORDER_MARK), codec, has_mark, guessed)


def _detect_encoding(data: bytes | bytearray) -> str:
    """Return the encoding that chardet finds. UTF-8 serves for ASCII, and where it finds none."""
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_LIKELY_ENCODINGS, compat_names=False)
    return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])


def _exact_codec(encoding: str, data: bytes | bytearray) -> str:
    """Return the codec that writes this data back as it is. Python's `utf-16` would always write little-endian."""
    codec = codecs.lookup(encoding).name.removesuffix("-sig")
    if codec not in ("utf-16", "utf-32"):
        return codec
    is_big_endian = data.startswith(BYTE_ORDER_MARK.encode(f"{codec}-be"))
    return f"{codec}-be" if is_big_endian else f"{codec}-le"

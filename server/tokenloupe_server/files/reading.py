"""From the bytes that people save to text, and back."""

import codecs
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from tokenloupe.errors import TokenloupeError
from tokenloupe.text.unicode import BYTE_ORDER_MARK

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKED = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_CONTROL_BYTES = re.compile(rb"[\x01-\x08\x0e-\x19]")
_SAMPLE = 8192


@dataclass(frozen=True)
class Decoded:
    text: str
    encoding: str = "utf-8"
    marked: bool = False
    guessed: bool = False
    """It was not UTF-8, and so was read as Windows-1252."""

    def encode(self, text: str, name: object) -> bytes:
        """Another text for the file of this name, saved the way that this one was."""
        try:
            return (BYTE_ORDER_MARK * self.marked + text).encode(self.encoding, _errors(self.encoding))
        except UnicodeError as error:
            raise TokenloupeError(f"{name}: the new text has no form in {self.encoding}") from error


def too_large(size: int | None, limit: int) -> str:
    return f"it is {f'{size:,} bytes, ' if size else ''}over max-file-size ({limit:,} bytes)"


def read_file(path: Path, limit: int, encoding: str | None = None) -> Decoded:
    try:
        with path.open("rb") as file:
            if (size := os.fstat(file.fileno()).st_size) > limit:
                raise TokenloupeError(f"{path}: {too_large(size, limit)}")
            return read_stream(file, str(path), limit, encoding)
    except OSError as error:
        raise TokenloupeError(f"{path}: {error.strerror}") from error


def read_stream(stream: BinaryIO, name: str, limit: int, encoding: str | None = None) -> Decoded:
    data = bytearray()
    while chunk := stream.read(1 << 20):
        data += chunk
        if len(data) > limit:
            raise TokenloupeError(f"{name}: {too_large(None, limit)}")
    return decode(data, name, encoding)


def decode(data: bytes | bytearray, name: str, encoding: str | None = None) -> Decoded:
    encoding = encoding and codecs.lookup(encoding).name.removesuffix("-sig")
    marked = next((known for known in _MARKED if data.startswith(BYTE_ORDER_MARK.encode(known))), None)
    if marked and (encoding is None or marked.startswith(encoding)):
        encoding = marked
    elif encoding in ("utf-16", "utf-32"):
        encoding += "-le"
    if encoding is None and b"\0" in data:
        encoding = _unmarked_utf16(data[:_SAMPLE])
        if encoding is None:
            raise _binary(name)
    try:
        text = data.decode(encoding or "utf-8", _errors(encoding or "utf-8"))
    except UnicodeError as error:
        if encoding:
            raise TokenloupeError(f"{name}: not valid {encoding}: {error}") from error
        if _CONTROL_BYTES.search(data, 0, _SAMPLE):
            raise _binary(name) from error
        return Decoded(data.decode("cp1252", _errors("cp1252")), "cp1252", guessed=True)
    return Decoded(text.removeprefix(BYTE_ORDER_MARK), encoding or "utf-8", text.startswith(BYTE_ORDER_MARK))


def _binary(name: str) -> TokenloupeError:
    return TokenloupeError(f"{name}: this is a binary file, not text (if it is text, name its --encoding)")


def _errors(encoding: str) -> str:
    """Keep half an emoji, and the five bytes that Windows-1252 leaves out, so that saving restores them."""
    if encoding.startswith("utf-16"):
        return "surrogatepass"
    return "surrogateescape" if encoding == "cp1252" else "strict"


def _unmarked_utf16(sample: bytes | bytearray) -> str | None:
    """Mostly-Latin UTF-16 has a zero in every other byte."""
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if 4 * max(even, odd) > len(sample) > 3 and 20 * min(even, odd) < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None

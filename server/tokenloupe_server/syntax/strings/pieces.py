"""Decoded text in pieces that remember their source, and what string functions such as `strip` do to them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tokenloupe.cancellation import checkpoint

SURROGATE_PAIR = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_INDENT = re.compile(r"^[ \t]*(?=(?P<first_character>.)?)", re.MULTILINE)
_FORMAT_FIELD = re.compile(r"\{\{|\}\}|\{[^{}]*+(?:\{[^{}]*+\}[^{}]*+)*+\}")

Replacement = tuple[int, int, str | None]
"""A span of decoded text and what takes its place, where None stands for a placeholder."""


class Piece(NamedTuple):
    """Decoded text, and its span in the source. If the two are equally long, they match character by character."""

    text: str
    start: int
    end: int
    is_placeholder: bool = False

    def source_at(self, offset: int) -> int:
        """Return where in the source an offset into this piece's text lies."""
        if len(self.text) == self.end - self.start:
            return self.start + offset
        return self.end if offset >= len(self.text) else self.start


def placeholder(start: int, end: int) -> Piece:
    """Return a piece for text that the program fills in. It holds a letter, so that it is not taken for white space."""
    return Piece("x", start, end, is_placeholder=True)


def text_of(pieces: Iterable[Piece]) -> str:
    """Return the text of all the pieces."""
    return "".join([piece.text for piece in pieces])


def unescape(
    source: str, start: int, end: int, escapes: re.Pattern[str], decode: Callable[[str], str]
) -> Iterator[Piece]:
    """Yield the source from `start` to `end`, with each match of `escapes` decoded."""
    for escape in escapes.finditer(source, start, end):
        checkpoint()
        if escape.start() > start:
            yield Piece(source[start : escape.start()], start, escape.start())
        yield Piece(decode(escape[0]), *escape.span())
        start = escape.end()
    yield Piece(source[start:end], start, end)


def around_placeholders(
    start: int, end: int, placeholders: Iterable[tuple[int, int]], read: Callable[[int, int], Iterable[Piece]]
) -> list[Piece]:
    """Return the pieces of a span that has these placeholders. `read` decodes the source between them."""
    pieces: list[Piece] = []
    for placeholder_start, placeholder_end in placeholders:
        pieces += read(start, placeholder_start)
        pieces.append(placeholder(placeholder_start, placeholder_end))
        start = placeholder_end
    pieces += read(start, end)
    return pieces


def replaced(pieces: list[Piece], replacements: Iterable[Replacement]) -> list[Piece]:
    """Return the pieces with spans of their text replaced. The spans are in order and do not overlap."""
    pending = [replacement for replacement in replacements if replacement[0] < replacement[1]]
    pending.reverse()
    result: list[Piece] = []
    piece_start = replaced_from = 0
    for piece in pieces:
        at, length = 0, len(piece.text)
        while pending and at < length and pending[-1][0] < piece_start + length:
            start, end, new = pending[-1]
            start, end = start - piece_start, end - piece_start
            if at < start:
                result.append(_part(piece, at, start))
            if at <= start:
                replaced_from = piece.source_at(start)
            at = min(end, length)
            if end <= length:
                pending.pop()
                if new is None:
                    result.append(placeholder(replaced_from, piece.source_at(end)))
                elif new:
                    result.append(Piece(new, replaced_from, piece.source_at(end)))
        if at < length:
            result.append(_part(piece, at, length) if at else piece)
        piece_start += length
    return result


def _part(piece: Piece, start: int, end: int) -> Piece:
    return Piece(piece.text[start:end], piece.source_at(start), piece.source_at(end), piece.is_placeholder)


def substituted(pieces: list[Piece], pattern: re.Pattern[str], replace: Callable[[str], str | None]) -> list[Piece]:
    """Return the pieces with each match of a pattern replaced, as `re.sub` would."""
    return replaced(pieces, [(*found.span(), replace(found[0])) for found in pattern.finditer(text_of(pieces))])


def without(pieces: list[Piece], spans: Iterable[tuple[int, int]]) -> list[Piece]:
    """Return the pieces less these spans of their text."""
    return replaced(pieces, [(start, end, "") for start, end in spans])


def stripped(pieces: list[Piece], left: bool = True, right: bool = True, characters: str | None = None) -> list[Piece]:
    """Return the pieces as `str.strip` leaves them, or `lstrip` or `rstrip`."""
    text = text_of(pieces)
    start = len(text) - len(text.lstrip(characters)) if left else 0
    end = len(text.rstrip(characters)) if right else len(text)
    return without(pieces, [(0, start), (max(start, end), len(text))])


def dedented(pieces: list[Piece]) -> list[Piece]:
    """Return the pieces as `textwrap.dedent` leaves them."""
    indents = list(_INDENT.finditer(text_of(pieces)))
    filled = [indent[0] for indent in indents if indent["first_character"]]
    margin = len(os.path.commonprefix(filled))  # noqa: RUF071 - not paths
    spans = []
    for indent in indents:
        end = indent.start() + margin if indent["first_character"] else indent.end()
        spans.append((indent.start(), end))
    return without(pieces, spans)


def formatted(pieces: list[Piece]) -> list[Piece]:
    """Return the pieces with each `{field}` as a placeholder, as Python's and Rust's `format` read them."""
    return substituted(pieces, _FORMAT_FIELD, {"{{": "{", "}}": "}"}.get)


def from_code_points(digits: Iterable[str]) -> str:
    """Return hexadecimal code points as text, in which the two halves of a surrogate pair make one character."""
    text = "".join(chr(min(int(number, 16), 0x10FFFF)) for number in digits)
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")

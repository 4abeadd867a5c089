"""Decoded text in pieces that remember their source, and what string functions such as `strip` do to them."""

import os
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tokenloupe.cancellation import checkpoint

SURROGATE_PAIR = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
INDENT = re.compile(r"^[ \t]*(?=(?P<first_character>.)?)", re.MULTILINE)
"""A line's indentation. A blank line has no `first_character`."""
_CONTROL_CHARACTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_HEXADECIMAL = re.compile("[0-9a-fA-F][0-9a-fA-F_]*")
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


def decode_escape(escape: str) -> str:
    """Return what an escape or a line end stands for, as in C. A language's pattern says which of them it has."""
    if escape[0] == "\r":
        return "\n"
    letter = escape[1]
    if letter in _CONTROL_CHARACTERS:
        return _CONTROL_CHARACTERS[letter]
    if letter in "xuU" and len(escape) > 2:
        text = "".join(chr(min(int(digits.replace("_", ""), 16), 0x10FFFF)) for digits in _HEXADECIMAL.findall(escape))
        # This joins the two halves of a surrogate pair.
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    if letter in "01234567":
        return chr(int(escape[1:], 8))
    continues_line = "\n" in escape or "\r" in escape
    return "" if continues_line else letter


def unescape(
    source: str,
    start: int,
    end: int,
    escapes: re.Pattern[str],
    decode: Callable[[str], str] = decode_escape,
    placeholders: Iterable[tuple[int, int]] = (),
) -> list[Piece]:
    """Return the source from `start` to `end`, with each match of `escapes` outside the placeholders decoded."""
    pieces: list[Piece] = []
    for placeholder_start, placeholder_end in placeholders:
        pieces += unescape(source, start, placeholder_start, escapes, decode)
        pieces.append(placeholder(placeholder_start, placeholder_end))
        start = placeholder_end
    for escape in escapes.finditer(source, start, end):
        checkpoint()
        if escape.start() > start:
            pieces.append(Piece(source[start : escape.start()], start, escape.start()))
        pieces.append(Piece(decode(escape[0]), *escape.span()))
        start = escape.end()
    pieces.append(Piece(source[start:end], start, end))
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
    indents = list(INDENT.finditer(text_of(pieces)))
    filled = [indent[0] for indent in indents if indent["first_character"]]
    margin = len(os.path.commonprefix(filled))  # noqa: RUF071 - not paths
    spans = []
    for indent in indents:
        end = indent.start() + margin if indent["first_character"] else indent.end()
        spans.append((indent.start(), end))
    return without(pieces, spans)


def margins_after_first_line(text: str) -> list[tuple[int, int]]:
    """Return the spans of the indentation that all lines but the first have in common."""
    _, *indents = INDENT.finditer(text)
    margin = min((len(indent[0]) for indent in indents if indent["first_character"]), default=0)
    return [(indent.start(), min(indent.end(), indent.start() + margin)) for indent in indents]


def formatted(pieces: list[Piece]) -> list[Piece]:
    """Return the pieces with each `{field}` as a placeholder, as Python's and Rust's `format` read them."""
    return substituted(pieces, _FORMAT_FIELD, {"{{": "{", "}}": "}"}.get)

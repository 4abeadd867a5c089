"""A decoded string that remembers where each of its characters came from."""

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import accumulate
from typing import NamedTuple

from tokenloupe.cancellation import checkpoint
from tokenloupe.engines.base import Engine
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import clean

SURROGATE_PAIR = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
INDENT = re.compile(r"^[ \t]*(?=(.)?)", re.MULTILINE)
"""Its group is the first character after the indentation, and is absent on a blank line."""


class Piece(NamedTuple):
    """Decoded text, and its span in the source. If the two are equally long, they match character by character."""

    text: str
    start: int
    end: int
    is_placeholder: bool = False

    def source_at(self, offset: int) -> int:
        if len(self.text) == self.end - self.start:
            return self.start + offset
        return self.end if offset >= len(self.text) else self.start


def placeholder(start: int, end: int) -> Piece:
    """It holds a letter until the literal is made, so that it is never taken for white space."""
    return Piece("x", start, end, is_placeholder=True)


class Literal:
    def __init__(
        self,
        start: int,
        end: int,
        pieces: Iterable[Piece],
        frame: tuple[str, str] = ("", ""),
        runs_over_lines: bool = False,
    ) -> None:
        self.start, self.end = start, end
        self.frame = frame
        """Source to put before and after the literal's own, so that it parses alone."""
        self.runs_over_lines = runs_over_lines
        """Whether it holds line ends as they stand in the source, and so the indentation after them."""
        self.name: str | None = None
        """The variable, key or keyword that it is the value of."""
        self.is_prompt = False
        """Whether there is evidence that it is sent to a model."""
        self.placeholders: list[int] = []
        """Where in `text` each was left out."""
        self.pieces: list[Piece] = []
        self._origin, length = start, 0
        for piece in pieces:
            if piece.is_placeholder:
                self.placeholders.append(length)
            elif piece.text:
                self.pieces.append(piece)
                length += len(piece.text)
        self.text = clean(joined(self.pieces))
        self._edges = list(accumulate((len(piece.text) for piece in self.pieces), initial=0))

    def tokens(self, engine: Engine) -> int:
        return IndexedText(self.text, engine).count()

    def moved(self, distance: int) -> "Literal":
        moved = copy(self)
        moved.start, moved.end = self.start + distance, self.end + distance
        return moved

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        """The source of a span of the decoded text, which must not be empty."""
        first, last = bisect_right(self._edges, start) - 1, bisect_left(self._edges, end) - 1
        shift, final = self.start - self._origin, self.pieces[last]
        source_end = max(final.source_at(end - self._edges[last]), final.start + 1)
        return shift + self.pieces[first].source_at(start - self._edges[first]), shift + source_end

    def decoded_offset(self, source_offset: int) -> int | None:
        """None on a quote, a placeholder, or anything else that is not sent."""
        source_offset -= self.start - self._origin
        number = bisect_right(self.pieces, source_offset, key=lambda piece: piece.start) - 1
        if number < 0 or source_offset >= (piece := self.pieces[number]).end:
            return None
        return self._edges[number] + min(source_offset - piece.start, len(piece.text) - 1)


def starting_in(literals: Sequence[Literal], start: int, end: int) -> Sequence[Literal]:
    """`literals` are in order."""
    first, stop = (bisect_left(literals, edge, key=lambda literal: literal.start) for edge in (start, end))
    return literals[first:stop]


def joined(pieces: Iterable[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def unescape(
    source: str, start: int, end: int, escapes: re.Pattern[str], decode: Callable[[str], str]
) -> Iterator[Piece]:
    """The source from `start` to `end`, with each match of `escapes` decoded."""
    for escape in escapes.finditer(source, start, end):
        checkpoint()
        if escape.start() > start:
            yield Piece(source[start : escape.start()], start, escape.start())
        yield Piece(decode(escape[0]), *escape.span())
        start = escape.end()
    yield Piece(source[start:end], start, end)


def around_placeholders(
    start: int, end: int, holes: Iterable[tuple[int, int]], read: Callable[[int, int], Iterable[Piece]]
) -> list[Piece]:
    pieces: list[Piece] = []
    for hole_start, hole_end in holes:
        pieces += [*read(start, hole_start), placeholder(hole_start, hole_end)]
        start = hole_end
    return [*pieces, *read(start, end)]


def without(pieces: list[Piece], spans: Iterable[tuple[int, int]], holes: Iterable[int] = ()) -> list[Piece]:
    """The pieces less these spans of their joined text. A span that starts at one of `holes` leaves a placeholder."""
    pending, holes = [span for span in spans if span[0] < span[1]][::-1], set(holes)
    kept, base = [], 0
    for piece in pieces:
        at, length = 0, len(piece.text)
        while at < length:
            start, end = (edge - base for edge in pending[-1]) if pending else (length, length)
            stop = min(length, start if at < start else end)
            if at < start:
                kept.append(
                    piece._replace(text=piece.text[at:stop], start=piece.source_at(at), end=piece.source_at(stop))
                )
            elif base + at in holes:
                kept.append(placeholder(piece.source_at(at), piece.source_at(stop)))
            if at >= start and stop == end:
                pending.pop()
            at = stop
        base += length
    return kept


def stripped(pieces: list[Piece], left: bool = True, right: bool = True, characters: str | None = None) -> list[Piece]:
    text = joined(pieces)
    start = len(text) - len(text.lstrip(characters)) if left else 0
    return without(pieces, [(0, start), (max(start, len(text.rstrip(characters))) if right else len(text), len(text))])


def dedented(pieces: list[Piece]) -> list[Piece]:
    """As by textwrap.dedent."""
    indents = list(INDENT.finditer(joined(pieces)))
    margin = len(os.path.commonprefix([indent[0] for indent in indents if indent[1]]))  # noqa: RUF071 - not paths
    return without(pieces, [(found.start(), found.start() + margin if found[1] else found.end()) for found in indents])


def from_code_points(digits: Iterable[str]) -> str:
    """Hexadecimal code points as text, in which two halves of a surrogate pair make one character."""
    text = "".join(chr(min(int(number, 16), 0x10FFFF)) for number in digits)
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")

"""A block is a short stretch of text between two safe cuts. It is tokenized when first asked."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

from tokenloupe.cancellation import long_call
from tokenloupe.engines.base import Engine, TokenSpans
from tokenloupe.errors import NotCountedError
from tokenloupe.text.unicode import count_words

_LONG_BLOCK = 50_000
"""A block with more characters than this takes long to tokenize."""


class Unit(IntEnum):
    """A way to measure text, and its place in an Extent."""

    CHARACTERS = 0
    BYTES = 1
    UTF16 = 2
    LINE_ENDS = 3


class Extent(NamedTuple):
    """The size of a text in each Unit."""

    characters: int = 0
    bytes: int = 0
    utf16: int = 0
    line_ends: int = 0

    @staticmethod
    def of(text: str) -> "Extent":
        line_ends = text.count("\n")
        if "\r" in text:
            line_ends += text.count("\r") - text.count("\r\n")
        if text.isascii():
            return Extent(len(text), len(text), len(text), line_ends)
        utf16_units = len(text.encode("utf-16-le")) // 2
        return Extent(len(text), len(text.encode()), utf16_units, line_ends)

    def plus(self, other: "Extent") -> "Extent":
        return Extent(
            self.characters + other.characters,
            self.bytes + other.bytes,
            self.utf16 + other.utf16,
            self.line_ends + other.line_ends,
        )


class Row(NamedTuple):
    """The part of one line that lies in one block."""

    width: Extent
    tokens: int | None
    """None where the engine refused the text, or has no pieces."""


class Block:
    """A stretch of text and its tokens, shared by every version of the text that did not change it.

    Results are kept in slots because `cached_property` takes one lock for all instances on Python 3.11. Two threads
    may fill a slot at once; they write the same value.
    """

    __slots__ = ("_count", "_dropped", "_ids", "_rows", "_spans", "_words", "continued", "engine", "extent", "text")

    def __init__(self, text: str, engine: Engine, continued: bool) -> None:
        self.text = text
        self.engine = engine
        self.continued = continued
        self.extent = Extent.of(text)
        self._count: int | None = None
        self._ids: Sequence[int] | None = None
        self._spans: TokenSpans | None = None
        self._rows: list[Row] | None = None
        self._words: int | None = None
        self._dropped: int | None = None

    @property
    def has_rows(self) -> bool:
        return self._rows is not None

    @property
    def is_counted(self) -> bool:
        return self._count is not None

    def count(self) -> int:
        if self._count is None and self.engine.estimate:
            with self._calling_the_engine():
                self._count = self._count or self.engine.size(self.text, self.continued)
        elif self._count is None:
            self._count = len(self.ids())
        return self._count

    def count_before(self, offset: int) -> int:
        """Return the number of tokens that start before this character."""
        if offset <= 0:
            return 0
        if self.engine.estimate:
            with self._calling_the_engine():
                return self.engine.size(self.text[:offset], self.continued)
        return bisect_left(self.token_spans().starts, len(self.text[:offset].encode()))

    def ids(self) -> Sequence[int]:
        if self._ids is None:
            with self._calling_the_engine():
                self._ids = self._ids or array("I", self.engine.ids(self.text, self.continued))
        return self._ids

    def token_spans(self) -> TokenSpans:
        if self._spans is None:
            with self._calling_the_engine():
                self._spans = self._spans or self.engine.token_spans(self.text, self.continued).packed()
                self._ids = self._spans.ids
        return self._spans

    def words(self) -> int:
        if self._words is None:
            self._words = count_words(self.text)
        return self._words

    def dropped(self) -> int:
        """Return the number of characters that get no token at all."""
        if self._dropped is None:
            self._dropped = len(self.engine.dropped_characters(self.text))
        return self._dropped

    def rows(self) -> list[Row]:
        """Return a row for each line end, and one for what follows the last."""
        if self._rows is None:
            # Unlike str.splitlines, bytes.splitlines knows only LF, CRLF and CR.
            lines = self.text.encode().splitlines(keepends=True)
            if len(lines) == self.extent.line_ends:
                lines.append(b"")
            widths = (Extent.of(line.rstrip(b"\r\n").decode()) for line in lines)
            self._rows = list(map(Row, widths, self._tokens_starting_on(lines)))
        return self._rows

    def _tokens_starting_on(self, lines: list[bytes]) -> Sequence[int | None]:
        try:
            starts = None if self.engine.estimate else self.token_spans().starts
        except NotCountedError:
            starts = None
        if starts is None:
            return [None] * len(lines)
        line_starts = accumulate(map(len, lines[:-1]), initial=0)
        first_tokens = [bisect_left(starts, line_start) for line_start in line_starts]
        return [following - first for first, following in pairwise([*first_tokens, len(starts)])]

    def _calling_the_engine(self) -> AbstractContextManager[object]:
        """Refuse a block that is too long, and make a long one wait for other long calls to end.

        By the time that the wait is over, another thread may have done the work.
        """
        self.engine.refuse_if_too_long(self.text)
        return long_call() if len(self.text) > _LONG_BLOCK else nullcontext()

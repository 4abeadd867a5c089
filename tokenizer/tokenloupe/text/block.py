"""A short stretch of text between two safe cuts, tokenized when first asked."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

from tokenloupe.cancellation import long_call
from tokenloupe.engines.base import Engine, Scan
from tokenloupe.errors import NotCountedError
from tokenloupe.text.unicode import count_words

_LONG = 50_000


class Unit(IntEnum):
    """A way to measure text, and its place in an Extent."""

    CHARACTERS = 0
    BYTES = 1
    UTF16 = 2
    LINE_ENDS = 3


class Extent(NamedTuple):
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
        return Extent(len(text), len(text.encode()), len(text.encode("utf-16-le")) // 2, line_ends)

    def plus(self, other: "Extent") -> "Extent":
        return Extent(self[0] + other[0], self[1] + other[1], self[2] + other[2], self[3] + other[3])


class Row(NamedTuple):
    """The part of one line that lies in one block."""

    width: Extent
    tokens: int | None
    """None where the engine refused the text, or has no pieces."""


class Block:
    """Shared by every version of a text that did not change it.

    Results are kept in slots because `cached_property` takes one lock for all instances on Python 3.11. Two threads
    may fill a slot at once; they write the same value.
    """

    __slots__ = ("_count", "_ids", "_rows", "_scan", "_words", "continued", "engine", "extent", "text")

    def __init__(self, text: str, engine: Engine, continued: bool) -> None:
        self.text, self.engine, self.continued = text, engine, continued
        self.extent = Extent.of(text)
        self._count: int | None = None
        self._ids: Sequence[int] | None = None
        self._scan: Scan | None = None
        self._rows: list[Row] | None = None
        self._words: int | None = None

    @property
    def has_rows(self) -> bool:
        return self._rows is not None

    @property
    def is_counted(self) -> bool:
        return self._count is not None

    def count(self) -> int:
        if self._count is None and self.engine.estimate:
            with self._turn():
                self._count = self._count or self.engine.size(self.text, self.continued)
        elif self._count is None:
            self._count = len(self.ids())
        return self._count

    def count_before(self, offset: int) -> int:
        """Tokens that start before this character."""
        if offset <= 0:
            return 0
        if self.engine.estimate:
            with self._turn():
                return self.engine.size(self.text[:offset], self.continued)
        return bisect_left(self.scan().starts, len(self.text[:offset].encode()))

    def ids(self) -> Sequence[int]:
        if self._ids is None:
            with self._turn():
                self._ids = self._ids or array("I", self.engine.ids(self.text, self.continued))
        return self._ids

    def scan(self) -> Scan:
        if self._scan is None:
            with self._turn():
                self._scan = self._scan or self.engine.scan(self.text, self.continued).packed()
                self._ids = self._scan.ids
        return self._scan

    def words(self) -> int:
        if self._words is None:
            self._words = count_words(self.text)
        return self._words

    def rows(self) -> list[Row]:
        """One for each line end, and one for what follows the last."""
        if self._rows is None:
            # Unlike str.splitlines, bytes.splitlines knows only LF, CRLF and CR.
            lines = self.text.encode().splitlines(keepends=True)
            lines += [b""] * (self.extent.line_ends + 1 - len(lines))
            widths = (Extent.of(line.rstrip(b"\r\n").decode()) for line in lines)
            self._rows = list(map(Row, widths, self._tokens_starting_on(lines)))
        return self._rows

    def _tokens_starting_on(self, lines: list[bytes]) -> Sequence[int | None]:
        try:
            starts = None if self.engine.estimate else self.scan().starts
        except NotCountedError:
            starts = None
        if starts is None:
            return [None] * len(lines)
        edges = [bisect_left(starts, edge) for edge in accumulate(map(len, lines[:-1]), initial=0)]
        return [after - before for before, after in pairwise([*edges, len(starts)])]

    def _turn(self) -> AbstractContextManager[object]:
        """Permission to call the engine. By the time it is given, another thread may have done the work."""
        limit = self.engine.longest_stretch
        if limit is not None and len(self.text) > limit:
            raise NotCountedError(
                f"{len(self.text):,} characters in a row give {self.engine.name} no safe place to cut the text, "
                f"and the limit is {limit:,}"
            )
        return long_call() if len(self.text) > _LONG else nullcontext()

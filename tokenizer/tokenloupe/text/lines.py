"""Counts tokens by line."""

from collections.abc import Iterator
from typing import NamedTuple

from tokenloupe.cancellation import checkpoint
from tokenloupe.engines.base import Engine
from tokenloupe.errors import NotCountedError
from tokenloupe.text.block import Block, Extent, Row, Unit
from tokenloupe.text.index import Index
from tokenloupe.text.unicode import LINE_END

_PART_SIZE = 1024
_COST_OF_A_FINISHED_BLOCK = 16
"""Adding up a block that is already tokenized takes about as long as tokenizing this many characters."""


class Line(NamedTuple):
    number: int
    width: Extent
    tokens: int | None
    """The tokens that start on the line, or None if the engine refused its text."""


def lines(index: Index, first: int, stop: int) -> Iterator[Line]:
    """Yield the lines numbered from `first` up to `stop`. Only their blocks are tokenized."""
    engine = index.parts[0].parts[0].engine
    if not engine.estimate:
        yield from _joined_rows(index, first, stop)
        return
    # With no pieces, no token can be said to start on a line, so each line is estimated alone.
    texts = LINE_END.split(index.slice(index.line_start(first), index.line_start(stop)))
    for line, text in zip(_joined_rows(index, first, stop), texts, strict=False):
        yield Line(line.number, line.width, _estimate(text, engine))


def _estimate(text: str, engine: Engine) -> int | None:
    try:
        if len(text) <= _PART_SIZE:
            return engine.size(text)
        parts = engine.cuts.split(text, _PART_SIZE)
        return sum(Block(part, engine, continued=number > 0).count() for number, part in enumerate(parts))
    except NotCountedError:
        return None


def pending_characters(index: Index, first: int, stop: int, enough: int) -> int:
    """Return how much text must still be tokenized to give these lines, counted no further than `enough`."""
    pending = 0
    for before, block in index.walk(Unit.LINE_ENDS, first - 1):
        if before.line_ends >= stop or pending >= enough:
            break
        pending += _COST_OF_A_FINISHED_BLOCK if block.has_rows else block.extent.characters
    return pending


def _joined_rows(index: Index, first: int, stop: int) -> Iterator[Line]:
    """Yield lines, joining the rows of each line that runs over several blocks."""
    unfinished: Row | None = None
    for before, block in index.walk(Unit.LINE_ENDS, first - 1):
        if before.line_ends >= stop:
            return
        checkpoint()
        rows = block.rows()
        if unfinished is not None:
            rows = [_join(unfinished, rows[0]), *rows[1:]]
        last_line = before.line_ends + len(rows) - 1
        for number in range(max(first, before.line_ends), min(stop, last_line)):
            yield Line(number, *rows[number - before.line_ends])
        unfinished = rows[-1]
    if unfinished is not None and first <= index.extent.line_ends < stop:
        yield Line(index.extent.line_ends, *unfinished)


def _join(left: Row, right: Row) -> Row:
    tokens = None if left.tokens is None or right.tokens is None else left.tokens + right.tokens
    return Row(left.width.plus(right.width), tokens)

"""A stretch of a text."""

from typing import NamedTuple


class Span(NamedTuple):
    """Its offsets are in characters, and `end` is exclusive."""

    start: int
    end: int

"""An edit of a text, and how edits are applied."""

from collections.abc import Iterable
from typing import NamedTuple


class Edit(NamedTuple):
    """The replacement of a span of text."""

    start: int
    end: int
    new: str


def apply_edits(text: str, edits: Iterable[Edit], base: int = 0) -> str:
    """Return the edited text. The edits are in order and do not overlap, and `text` starts at the offset `base`."""
    parts, done = [], 0
    for start, end, new in edits:
        parts += [text[done : start - base], new]
        done = end - base
    return "".join([*parts, text[done:]])

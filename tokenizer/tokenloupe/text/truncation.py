"""Finds how much of a text fits in so many tokens."""

from bisect import bisect_right

from tokenloupe.engines.base import Engine

_PART_SIZE = 256
_CHARACTERS_TRIED_BEYOND = 64


def longest_start(text: str, engine: Engine, limit: int) -> int:
    """Return how many characters from the start of the text fit in `limit` tokens, when they are counted alone."""
    start = 0
    for part in engine.cuts.split(text, _PART_SIZE):
        engine.refuse_if_too_long(part)
        tokens = engine.size(part, continued=start > 0)
        if tokens > limit:
            return start + _longest_start_of_part(part, start > 0, engine, limit)
        start += len(part)
        limit -= tokens
    return start


def _longest_start_of_part(part: str, continued: bool, engine: Engine, limit: int) -> int:
    def size(length: int) -> int:
        return engine.size(part[:length], continued)

    found = bisect_right(range(1, len(part)), limit, key=size)
    # Half a word can cost more than the whole of it, so a start that is a little longer may fit again.
    longer = range(min(len(part), found + _CHARACTERS_TRIED_BEYOND), found, -1) if len(part) < 4 * _PART_SIZE else ()
    return next((length for length in longer if size(length) <= limit), found)

"""Measures what an edit saves, by tokenizing again in context. Intuition is no guide: 80 dashes are one token."""

from collections.abc import Sequence

from tokenloupe.engines.base import Engine
from tokenloupe_server.rules.base import Edit, apply_edits

_NEAR = 16
_FAR = 150


def saving(engine: Engine, text: str, edits: Sequence[Edit]) -> int | None:
    """Return the tokens saved, or None if the edits raise the count, lose text or spell a control token."""
    start, end = _affected_span(engine, text, edits[0].start, edits[-1].end)
    before = text[start:end]
    after = apply_edits(before, edits, start)
    continued = start > 0
    if any(marker in after and after.count(marker) > before.count(marker) for marker in engine.control_tokens):
        return None
    if engine.unknown_id is not None:
        unknown_before = engine.ids(before, continued).count(engine.unknown_id)
        if engine.ids(after, continued).count(engine.unknown_id) > unknown_before:
            return None
    if len(engine.dropped_characters(after)) > len(engine.dropped_characters(before)):
        return None
    saved = engine.size(before, continued) - engine.size(after, continued)
    return saved if saved >= 0 else None


def _affected_span(engine: Engine, text: str, start: int, end: int) -> tuple[int, int]:
    """Return the span between the safe cuts around an edit, as no token changes beyond them.

    Where there is no cut, the span reaches _FAR characters from the edit.
    """
    cuts = engine.cuts
    lowest, highest = max(0, start - _FAR), min(len(text), end + _FAR)
    start, end = start - cuts.reach, end + cuts.reach
    cut_before = cuts.find(text, max(cuts.reach, start - _NEAR), start)
    if cut_before is None:
        cut_before = cuts.find(text, max(cuts.reach, lowest), start)
    cut_after = cuts.find(text, end, highest - cuts.reach)
    return cut_before or lowest, cut_after or highest

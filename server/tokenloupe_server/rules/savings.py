"""What an edit saves, measured by tokenizing again in context. Intuition is no guide: 80 dashes are one token."""

from collections.abc import Sequence

from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.rules.base import Edit, apply_edits

_NEAR = 60
_FAR = 400


def saving(text: IndexedText, edits: Sequence[Edit]) -> int | None:
    """None if the edits would raise the count, add unknown tokens, or spell a control token."""
    engine, reach = text.engine, text.engine.cuts.reach
    base = max(0, edits[0].start - _FAR)
    context = text.index.slice(base, edits[-1].end + _FAR)
    start, end = edits[0].start - base - reach, edits[-1].end - base + reach
    # Nothing changes beyond the nearest safe cuts. Where there is none, _FAR characters stand in.
    left = engine.cuts.find(context, max(reach, start - _NEAR), start) or 0
    right = engine.cuts.find(context, end, len(context) - reach) or len(context)
    before, continued = context[left:right], base + left > 0
    after = apply_edits(before, edits, base + left)

    if any(after.count(marker) > before.count(marker) for marker in engine.control_tokens if marker in after):
        return None
    saved = engine.size(before, continued) - engine.size(after, continued)
    if (unknown := engine.unknown_id) is not None and (
        engine.ids(after, continued).count(unknown) > engine.ids(before, continued).count(unknown)
    ):
        return None
    return saved if saved >= 0 else None

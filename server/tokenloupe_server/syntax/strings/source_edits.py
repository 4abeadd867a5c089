"""Turns edits of a string's value into edits of its source, where the new source is proven to give the new value."""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise

from tokenloupe.cancellation import checkpoint
from tokenloupe.errors import NotCountedError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.syntax.edits import Edit, apply_edits
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.strings import find_literals
from tokenloupe_server.syntax.strings.literal import Literal

_MOST_PARSES = 24
"""The most parses for one string, so that the work grows with its length and not with the number of fixes."""


def source_edits(
    source: IndexedText, language: Language, literal: Literal, fixes: Sequence[Sequence[Edit]]
) -> list[list[Edit]]:
    """Return the edits of the source for each fix of a string's value, or none for a fix that is not proven.

    A few fixes are proven one by one. Many are proven together, and a group that fails is halved and tried again.
    """
    own_source = source.index.slice(literal.start, literal.end)
    results: list[list[Edit]] = [[] for _ in fixes]
    numbers = [number for number, fix in enumerate(fixes) if fix]
    groups = deque(
        [[number] for number in numbers] if len(numbers) <= _MOST_PARSES else _alike(fixes, numbers, literal)
    )
    for _ in range(_MOST_PARSES):
        if not groups:
            break
        checkpoint()
        group = groups.popleft()
        edits = sorted(edit for number in group for edit in fixes[number])
        if _is_proven(own_source, language, literal, edits):
            for number in group:
                results[number] = _in_source(literal, fixes[number])
        elif len(group) > 1:
            middle = len(group) // 2
            groups += [group[:middle], group[middle:]]
    return results


def _alike(fixes: Sequence[Sequence[Edit]], numbers: list[int], literal: Literal) -> list[list[int]]:
    """Group the fixes by the character that they replace first, since those of a kind tend to pass or fail together."""
    groups: dict[tuple[str, bool], list[int]] = {}
    for number in numbers:
        start, end, _ = fixes[number][0]
        character = literal.text[start : start + 1]
        kind = "letter" if character.isalnum() else character
        ends_line = literal.text[end : end + 1] in ("", "\n")
        groups.setdefault((kind, ends_line), []).append(number)
    return sorted(groups.values(), key=len, reverse=True)


def _is_proven(own_source: str, language: Language, literal: Literal, edits: list[Edit]) -> bool:
    if any(start >= end for start, end, _ in edits):
        return False
    in_source = _in_source(literal, edits)
    if any(first.end > second.start for first, second in pairwise(in_source)):
        return False
    edited = apply_edits(own_source, in_source, literal.start)
    before, after = literal.surroundings
    try:
        reread = next(find_literals(before + edited + after, language), None)
    except NotCountedError:
        return False
    if reread is None or reread.end - reread.start != len(edited):
        return False
    return reread.text == apply_edits(literal.text, edits) and len(reread.placeholders) == len(literal.placeholders)


def _in_source(literal: Literal, edits: Sequence[Edit]) -> list[Edit]:
    return [Edit(*literal.source_span(start, end), new) for start, end, new in edits]

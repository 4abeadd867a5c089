"""Divides a document into sections, by its headings and by tags such as <rules>."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.syntax.outline import Outline
from tokenloupe_server.syntax.tags import Tag

TAG_LEVEL = 0


@dataclass(frozen=True)
class Section:
    """A heading with the text under it, or a pair of tags with the text between them."""

    title: str
    level: int
    """From 1 to 6 for a heading, and 0 for a tag."""
    start: int
    end: int
    """Subsections are included. A heading ends at the next of its level or above, or with the tag that holds it."""
    own_end: int
    """Where its first subsection starts, or its end if it has none."""
    depth: int
    """How many sections hold it."""

    def tokens(self, text: IndexedText) -> int:
        checkpoint()
        return text.count(self.start, self.end)


class _Opening(NamedTuple):
    start: int
    level: int
    title: str
    end: int | None = None
    """It is known at once only for a tag."""


def sections_of(outline: Outline, length: int) -> list[Section]:
    """Return the sections in order of their starts. `length` is that of the whole text."""
    openings = [_Opening(*heading) for heading in outline.headings()]
    for tag, closing in _pairs(outline.tags()):
        openings.append(_Opening(tag.start, TAG_LEVEL, f"<{tag.name}>", closing.end))
    openings.sort(key=lambda opening: opening.start)

    ends: list[int] = []
    depths: list[int] = []
    holders: list[int] = []  # the numbers of the sections that hold the current place, outermost first
    for number, opening in enumerate(openings):
        checkpoint()
        while holders:
            holder = holders[-1]
            if TAG_LEVEL < opening.level <= openings[holder].level:
                ends[holder] = min(ends[holder], opening.start)
            if ends[holder] > opening.start:
                break
            holders.pop()
        if opening.end is not None:
            ends.append(opening.end)
        else:
            # A later heading may end it sooner.
            ends.append(ends[holders[-1]] if holders else length)
        depths.append(len(holders))
        holders.append(number)

    next_starts = [opening.start for opening in openings[1:]] + [length]
    return [
        Section(opening.title, opening.level, opening.start, end, min(end, next_start), depth)
        for opening, end, next_start, depth in zip(openings, ends, next_starts, depths, strict=False)
    ]


def _pairs(tags: Iterable[Tag]) -> list[tuple[Tag, Tag]]:
    """Return each opening tag with its closing tag. A tag that is never closed is a placeholder, not a section."""
    pairs = []
    unclosed: list[Tag] = []
    unclosed_names: Counter[str] = Counter()
    for tag in tags:
        if not tag.is_closing:
            if unclosed or not tag.is_indented_code:
                unclosed.append(tag)
                unclosed_names[tag.name] += 1
            continue
        while unclosed_names[tag.name]:
            opening = unclosed.pop()
            unclosed_names[opening.name] -= 1
            if opening.name == tag.name:
                pairs.append((opening, tag))
                break
    return pairs

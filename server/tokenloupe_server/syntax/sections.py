"""Divides a document into sections, by its headings and by tags such as <rules>."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.syntax.outline import Outline
from tokenloupe_server.syntax.tags import Tag

TAG_LEVEL = 0


@dataclass
class Section:
    """A heading with the text under it, or a pair of tags with the text between them."""

    title: str
    level: int
    """From 1 to 6 for a heading, and 0 for a tag."""
    start: int
    end: int
    """Subsections are included. A heading ends at the next of its level or above, or with the tag that holds it."""
    own_end: int = 0
    """Where its first subsection starts, or its end if it has none."""
    depth: int = 0
    """How many sections hold it."""

    def tokens(self, text: IndexedText) -> int:
        checkpoint()
        return text.count(self.start, self.end)


def sections_of(outline: Outline, length: int) -> list[Section]:
    """Return the sections in order of their starts. `length` is that of the whole text."""
    sections = [Section(title, level, start, length) for start, level, title in outline.headings()]
    for opening, closing in _pairs(outline.tags()):
        sections.append(Section(f"<{opening.name}>", TAG_LEVEL, opening.start, closing.end))
    sections.sort(key=lambda section: section.start)

    holders: list[Section] = []  # the sections that hold the current place, outermost first
    for section in sections:
        checkpoint()
        while holders:
            holder = holders[-1]
            if TAG_LEVEL < section.level <= holder.level:
                holder.end = min(holder.end, section.start)
            if holder.end > section.start:
                break
            holders.pop()
        if holders and section.level != TAG_LEVEL:
            section.end = holders[-1].end  # a later heading may end it sooner
        section.depth = len(holders)
        holders.append(section)

    next_start = length
    for section in reversed(sections):
        section.own_end = min(section.end, next_start)
        next_start = section.start
    return sections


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

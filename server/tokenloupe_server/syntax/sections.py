"""What each heading's section costs."""

from dataclasses import dataclass

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.syntax.outline import Outline


@dataclass(frozen=True)
class Section:
    title: str
    level: int
    start: int
    end: int
    """At the next heading of this level or above, so subsections are included."""
    own_end: int
    """At the next heading of any level."""

    def tokens(self, text: IndexedText) -> int:
        checkpoint()
        return text.count(self.start, self.end)


def sections_of(outline: Outline, length: int) -> list[Section]:
    sections: list[Section] = []
    next_at_level = [length] * 7
    for start, level, title in reversed(list(outline.headings())):
        checkpoint()
        sections.append(Section(title, level, start, next_at_level[level], next_at_level[6]))
        next_at_level[level:] = [start] * (7 - level)
    return sections[::-1]

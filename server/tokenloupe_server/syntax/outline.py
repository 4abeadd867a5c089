"""A document's Markdown blocks, kept by stretch so that an edit reparses only its own stretch."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from threading import Lock

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.index import Index
from tokenloupe_server.syntax.markdown import Heading, Region, RegionKind, parse_blocks

_STRETCH = 16_000
_OPENING = 2000
_LONGEST_FRONT_MATTER = 100_000
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*(?>\r\n?|\n)"
    r"(?=(?:\s++|#[^\r\n]*+)*+(?:[\w\"'$.-][^\r\n:=]*+[:=]|\1))"  # a first key, or it is only a rule and a heading
    r".*?(?<=[\r\n])(?:\1|\.\.\.)[ \t]*(?:\r\n?|\n|\Z)",
    re.DOTALL,
)


@dataclass(frozen=True)
class _Stretch:
    """Offsets are from its own start, so it can be reused wherever its text turns up."""

    length: int
    reach: int
    digest: int
    """The hash of its first `reach` characters, which are all that its parse depended on."""
    regions: "array[int]"
    headings: tuple[Heading, ...]


@dataclass(frozen=True)
class Outline:
    front_matter: int
    """Where it ends; 0 if there is none."""
    stretches: list[tuple[int, _Stretch]]

    def headings(self) -> Iterator[Heading]:
        for base, stretch in self.stretches:
            checkpoint()
            yield from (Heading(base + start, level, title) for start, level, title in stretch.headings)

    def regions(self, start: int, end: int) -> Iterator[Region]:
        """Those that overlap this span."""
        if start < self.front_matter:
            yield Region(RegionKind.CODE, 0, self.front_matter)
        for base, stretch in self.stretches:
            if base < end and base + stretch.length > start:
                flat = stretch.regions
                for kind, first, last in zip(flat[::3], flat[1::3], flat[2::3], strict=True):
                    if base + first < end and base + last > start:
                        yield Region(RegionKind(kind), base + first, base + last)


class Outliner:
    """Remembers one document's stretches from version to version, and through passes that were abandoned."""

    def __init__(self) -> None:
        self._by_opening: dict[int, list[_Stretch]] = {}
        self._lock = Lock()

    def outline(self, text: Index) -> Outline:
        front_matter = _FRONT_MATTER.match(text.slice(0, _LONGEST_FRONT_MATTER))
        start = at = front_matter.end() if front_matter else 0
        stretches, used = [], dict[int, list[_Stretch]]()
        with self._lock:
            while at < text.extent.characters:
                checkpoint()
                opening = hash(text.slice(at, at + _OPENING))
                known = self._by_opening.get(opening, [])
                stretch = next((old for old in known if hash(text.slice(at, at + old.reach)) == old.digest), None)
                if stretch is None:
                    stretch = self._parse(text, at)
                    self._by_opening[opening] = [*known, stretch]
                used.setdefault(opening, []).append(stretch)
                stretches.append((at, stretch))
                at += stretch.length
            self._by_opening = used
        return Outline(start, stretches)

    def _parse(self, text: Index, at: int) -> _Stretch:
        size = _STRETCH
        while True:
            window = text.slice(at, at + size)
            blocks = parse_blocks(window)
            # A reach past the end of the text makes the stretch hold only while the text ends there.
            ends = [*blocks.restarts, (len(window), len(window) + 1)] if len(window) < size else blocks.restarts
            if ends:
                break
            size *= 8
        # Ending where a known stretch begins lets all that follows be reused.
        rejoins = (
            end for end in ends[::-1] if hash(text.slice(at + end[0], at + end[0] + _OPENING)) in self._by_opening
        )
        length, reach = next(rejoins, ends[-1])
        return _Stretch(
            length,
            reach,
            hash(window[:reach]),
            array("q", chain.from_iterable(region for region in blocks.regions if region.start < length)),
            tuple(heading for heading in blocks.headings if heading.start < length),
        )

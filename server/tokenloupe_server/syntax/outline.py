"""Keeps a document's Markdown blocks in chunks, so that an edit parses only its own chunk again."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from threading import Lock

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.index import Index
from tokenloupe_server.syntax.markdown import Heading, Region, RegionKind, Restart, parse_blocks
from tokenloupe_server.syntax.tags import Tag

_CHUNK_SIZE = 16_000
_OPENING_SIZE = 2000
"""A chunk is looked up by the hash of this many of its first characters."""
_LONGEST_FRONT_MATTER = 100_000
_FRONT_MATTER = re.compile(
    r"(?:(?><!--.*?-->)[ \t]*+[\r\n]++)*+"  # a licence or a linter's comment may come first
    r"(---|\+\+\+)[ \t]*(?>\r\n?|\n)"
    r"(?=(?:\s++|#[^\r\n]*+)*+(?:[\w\"'$.-][^\r\n:=]*+[:=]|\1))"  # a first key, or it is only a rule and a heading
    r".*?(?<=[\r\n])(?:\1|\.\.\.)[ \t]*(?:\r\n?|\n|\Z)",
    re.DOTALL,
)


@dataclass(frozen=True)
class _Chunk:
    """A run of parsed blocks. Offsets are from its own start, so it can be reused wherever its text turns up."""

    length: int
    reach: int
    digest: int
    """The hash of its first `reach` characters, which are all that its parse depended on."""
    regions: "array[int]"
    """Three numbers for each region: its kind, start and end."""
    headings: tuple[Heading, ...]
    tags: tuple[Tag, ...]


@dataclass(frozen=True)
class Outline:
    """The blocks, headings and tags of one version of a document."""

    front_matter: int
    """Where the front matter ends, or 0 if there is none."""
    chunks: list[tuple[int, _Chunk]]
    """Each chunk, after the offset at which it starts."""

    def headings(self) -> Iterator[Heading]:
        for base, chunk in self.chunks:
            checkpoint()
            for start, level, title in chunk.headings:
                yield Heading(base + start, level, title)

    def tags(self) -> Iterator[Tag]:
        for base, chunk in self.chunks:
            checkpoint()
            for tag in chunk.tags:
                yield tag._replace(start=base + tag.start, end=base + tag.end)

    def regions(self, start: int, end: int) -> Iterator[Region]:
        """Yield the regions that overlap this span."""
        if start < self.front_matter:
            yield Region(RegionKind.CODE, 0, self.front_matter)
        for base, chunk in self.chunks:
            if base >= end or base + chunk.length <= start:
                continue
            checkpoint()
            numbers = chunk.regions
            for kind, region_start, region_end in zip(numbers[::3], numbers[1::3], numbers[2::3], strict=True):
                if base + region_start < end and base + region_end > start:
                    yield Region(RegionKind(kind), base + region_start, base + region_end)


class Outliner:
    """Remembers one document's chunks from version to version, even if the work on one was cancelled."""

    def __init__(self) -> None:
        self._by_opening: dict[int, list[_Chunk]] = {}
        self._lock = Lock()

    def outline(self, text: Index) -> Outline:
        """Return the outline of this version, parsing only the chunks that are new."""
        front_matter = _FRONT_MATTER.match(text.slice(0, _LONGEST_FRONT_MATTER))
        front_matter_end = front_matter.end() if front_matter else 0
        chunks = []
        still_used: dict[int, list[_Chunk]] = {}
        start = front_matter_end
        with self._lock:
            while start < text.extent.characters:
                checkpoint()
                opening = _opening_at(text, start)
                chunk = self._known_chunk(text, start, opening)
                if chunk is None:
                    chunk = self._parse(text, start)
                    self._by_opening.setdefault(opening, []).append(chunk)
                still_used.setdefault(opening, []).append(chunk)
                chunks.append((start, chunk))
                start += chunk.length
            self._by_opening = still_used
        return Outline(front_matter_end, chunks)

    def _known_chunk(self, text: Index, start: int, opening: int) -> _Chunk | None:
        for chunk in self._by_opening.get(opening, []):
            if hash(text.slice(start, start + chunk.reach)) == chunk.digest:
                return chunk
        return None

    def _parse(self, text: Index, start: int) -> _Chunk:
        size = _CHUNK_SIZE
        while True:
            window = text.slice(start, start + size)
            blocks = parse_blocks(window)
            possible_ends = blocks.restarts
            if len(window) < size:
                # With a reach past the end of the text, the chunk is not reused once more text follows it.
                possible_ends.append(Restart(len(window), len(window) + 1))
            if possible_ends:
                break
            size *= 8
        length, reach = self._best_end(text, start, possible_ends)
        regions = (region for region in blocks.regions if region.start < length)
        return _Chunk(
            length,
            reach,
            digest=hash(window[:reach]),
            regions=array("q", chain.from_iterable(regions)),
            headings=tuple(heading for heading in blocks.headings if heading.start < length),
            tags=tuple(tag for tag in blocks.tags if tag.start < length),
        )

    def _best_end(self, text: Index, start: int, possible_ends: list[Restart]) -> Restart:
        """Prefer to end where a known chunk begins, as all that follows can then be reused."""
        is_rest_of_text = start + possible_ends[-1].start == text.extent.characters
        if self._by_opening and not is_rest_of_text:
            for end in reversed(possible_ends):
                if _opening_at(text, start + end.start) in self._by_opening:
                    return end
        return possible_ends[-1]


def _opening_at(text: Index, start: int) -> int:
    return hash(text.slice(start, start + _OPENING_SIZE))

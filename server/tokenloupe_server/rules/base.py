"""What a rule is given, and what it gives back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tokenloupe.cancellation import checkpoint
from tokenloupe.engines.base import Engine
from tokenloupe.text.block import Unit
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import line_spans
from tokenloupe.tokenizer import Token
from tokenloupe_server.syntax.markdown import Region, RegionKind
from tokenloupe_server.syntax.strings.literal import Literal

SEVERITIES = ("hint", "information", "warning", "error")


class Edit(NamedTuple):
    start: int
    end: int
    new: str


def apply_edits(text: str, edits: Iterable[Edit], base: int = 0) -> str:
    """The edits are in order and apart; `base` is the offset at which `text` starts."""
    parts, done = [], 0
    for start, end, new in edits:
        parts += [text[done : start - base], new]
        done = end - base
    return "".join([*parts, text[done:]])


def shifted(edits: Iterable[Edit], distance: int) -> tuple[Edit, ...]:
    return tuple(Edit(start + distance, end + distance, new) for start, end, new in edits)


@dataclass(frozen=True)
class Passage:
    """Text as a model would receive it: a document, part of a long one, or a decoded string."""

    text: str
    prose: str
    """The same, with all but its prose masked."""
    regions: Sequence[Region]
    whole: IndexedText
    base: int
    """Where `text` starts in `whole`."""
    literal: Literal | None = None

    @property
    def engine(self) -> Engine:
        return self.whole.engine

    def regions_of(self, *kinds: RegionKind) -> Iterator[Region]:
        for region in self.regions:
            checkpoint()
            if region.kind in kinds:
                yield region

    def lines_of(self, region: Region) -> list[tuple[int, int]]:
        """The start and end of each line of a region, without line ends."""
        spans = line_spans(self.text[region.start : region.end])
        return [(region.start + start, region.start + end) for start, end in spans if start < end]

    def tokens_among(self, ids: frozenset[int]) -> Iterator[tuple[int, int, Token]]:
        """The tokens with these IDs, each with its span in `text`."""
        index, end = self.whole.index, self.base + len(self.text)
        for before, block in index.walk(Unit.CHARACTERS, self.base):
            checkpoint()
            if before.characters >= end:
                break
            if ids.isdisjoint(block.ids()):
                continue
            scan, data = block.scan(), block.text.encode()
            at_byte, at = 0, before.characters - self.base
            for number in (number for number, token_id in enumerate(scan.ids) if token_id in ids):
                token = self.engine.token(scan, number, data)
                at, at_byte = at + len(data[at_byte : token.start].decode(errors="ignore")), token.start
                if 0 <= at < len(self.text):
                    yield at, min(len(self.text), at + max(1, len(token.piece))), token


class Problem(NamedTuple):
    """Offsets are into the passage."""

    start: int
    end: int
    message: str
    edits: Sequence[Edit] = ()
    once: bool = False
    """It is true of the whole file, so only the first one found is reported."""


@dataclass(frozen=True)
class Fix:
    title: str
    edits: tuple[Edit, ...]
    safe: bool


@dataclass(frozen=True)
class Finding:
    """Offsets are into the file."""

    rule: str
    severity: str
    start: int
    end: int
    message: str
    saves: int = 0
    fix: Fix | None = None

"""Cuts a file into the passages that the rules read."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tokenloupe.cancellation import checkpoint
from tokenloupe.engines.base import Engine
from tokenloupe.text.block import Unit
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import line_spans
from tokenloupe.tokenizer import Token
from tokenloupe_server.rules.base import Edit, shifted
from tokenloupe_server.rules.savings import saving
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.markdown import PARAGRAPHS, Region, RegionKind
from tokenloupe_server.syntax.plain_prose import plain_prose_of
from tokenloupe_server.syntax.prose import blank_fences, mask, mask_all, prose_of
from tokenloupe_server.syntax.source_file import SourceFile
from tokenloupe_server.syntax.strings.literal import Literal

_MOST_WIDENING = 20_000
"""How many characters a span may grow by at either end, to reach the edge of a line or a block."""
_SURROUNDINGS = 50_000
"""How many characters either side of part of a long document are searched for markup that encloses it."""


@dataclass(frozen=True)
class Passage:
    """Text as a model would receive it: a document, part of a long one, or the value of a string.

    Its Markdown is parsed only when a rule asks, so a rule first looks for a candidate in `unfenced_text`.
    """

    document: SourceFile
    """The file, or the string's value as a document of its own."""
    base: int
    """Where `text` starts in the document."""
    text: str
    literal: Literal | None = None

    @property
    def engine(self) -> Engine:
        return self.document.text.engine

    @property
    def is_prompt(self) -> bool:
        return self.literal is None or self.literal.is_prompt

    @cached_property
    def is_markdown(self) -> bool:
        """Whether the text is read as Markdown, and is not a script or another kind of file."""
        return self.document.language is Language.PROSE and self.document.text.index.slice(0, 2) != "#!"

    @cached_property
    def unfenced_text(self) -> str:
        """The text without its fenced code, found without a parse. It is where to look for candidates."""
        if not self.is_markdown:
            return ""
        # Part of a document may start inside a fence.
        return blank_fences(self.text) if self.base == 0 else self.text

    @cached_property
    def regions(self) -> list[Region]:
        if not self.is_markdown:
            return []
        end = self.base + len(self.text)
        return [_within(region, self.base, end) for region in self.document.outline().regions(self.base, end)]

    @cached_property
    def prose(self) -> str:
        """The text with all but its prose masked."""
        return mask(prose_of(self.text, self.regions), self._unknown_spans())

    @cached_property
    def plain_prose(self) -> str:
        """The text with all masked that a safe fix must leave alone."""
        if not self.is_markdown:
            return mask_all(self.text)
        wider = self.surroundings
        start = self.base - wider.base
        plain = plain_prose_of(wider.text, wider.regions)[start : start + len(self.text)]
        return mask(plain, self._unknown_spans())

    @property
    def surroundings(self) -> "Passage":
        """A passage that holds this one and the text around it."""
        return self if len(self.text) == len(self.document.text) else self._wider

    @cached_property
    def _wider(self) -> "Passage":
        start = max(0, self.base - _SURROUNDINGS)
        index = self.document.text.index
        # Whole lines are better, unless the first one is very long.
        start = max(start - _MOST_WIDENING, index.line_start(index.line_of(start)))
        return Passage(self.document, start, index.slice(start, self.base + len(self.text) + _SURROUNDINGS))

    def saving(self, edits: Sequence[Edit]) -> int | None:
        """Return the tokens that these edits to `text` save, or None if they must not be applied."""
        wider = self.surroundings
        return saving(self.engine, wider.text, shifted(edits, self.base - wider.base))

    def region_at(self, offset: int) -> Region | None:
        """Return the region that holds this character, or None between regions."""
        number = bisect_right(self.regions, offset, key=lambda region: region.start) - 1
        if number >= 0 and offset < self.regions[number].end:
            return self.regions[number]
        return None

    def regions_of(self, *kinds: RegionKind) -> Iterator[Region]:
        for region in self.regions:
            checkpoint()
            if region.kind in kinds:
                yield region

    def lines_of(self, region: Region) -> list[tuple[int, int]]:
        """Return the start and end of each line of a region, without line ends."""
        spans = line_spans(self.text[region.start : region.end])
        return [(region.start + start, region.start + end) for start, end in spans if start < end]

    def tokens_among(self, ids: frozenset[int]) -> Iterator[tuple[int, int, Token]]:
        """Yield the tokens that have one of these IDs, each after its start and end in `text`."""
        for before, block in self.document.text.index.walk(Unit.CHARACTERS, self.base):
            checkpoint()
            start = before.characters - self.base
            if start >= len(self.text):
                break
            if ids.isdisjoint(block.ids()):
                continue
            spans, data = block.token_spans(), block.text.encode()
            start_byte = 0
            for number, token_id in enumerate(spans.ids):
                if token_id not in ids:
                    continue
                token = self.engine.token(spans, number, data)
                start += len(data[start_byte : token.start].decode(errors="ignore"))
                start_byte = token.start
                if 0 <= start < len(self.text):
                    end = start + max(1, len(token.piece))
                    yield start, min(end, len(self.text)), token

    def _unknown_spans(self) -> list[tuple[int, int]]:
        """Return the spans that rules must skip: the characters beside a placeholder, and lines that are cut off."""
        if self.literal:
            return [(max(0, offset - 1), offset + 1) for offset in self.literal.placeholders]
        index, end = self.document.text.index, self.base + len(self.text)
        spans = []
        if self.base > 0 and index.slice(self.base - 1, self.base) not in "\r\n":
            spans.append((0, len(self.text.partition("\n")[0])))
        if end < len(self.document.text):
            spans.append((self.text.rfind("\n") + 1, len(self.text)))
        return spans


def passages(file: SourceFile, start: int, end: int) -> Iterator[Passage]:
    """Yield the passages that overlap this span of the file."""
    if file.language.has_strings:
        for literal in file.literals(start, end):
            value = SourceFile(IndexedText(literal.text, file.text.engine), Language.PROSE)
            yield Passage(value, 0, literal.text, literal)
        return
    if file.language is Language.PROSE and end - start < len(file.text):
        start, end = _whole_blocks(file, start, end)
    yield Passage(file, start, file.text.index.slice(start, end))


def _whole_blocks(file: SourceFile, start: int, end: int) -> tuple[int, int]:
    """Return the span widened to whole lines and whole blocks, unless they run far past it."""
    index = file.text.index
    wide_start = index.line_start(index.line_of(start))
    wide_end = index.line_start(index.line_of(end) + 1)
    if regions := list(file.outline().regions(start, end)):
        wide_start = min(wide_start, regions[0].start)
        wide_end = max(wide_end, regions[-1].end)
    return max(wide_start, start - _MOST_WIDENING), min(wide_end, end + _MOST_WIDENING)


def _within(region: Region, start: int, end: int) -> Region:
    """Return the part of a region that lies in this span, with offsets from the span's start."""
    kind = region.kind
    if region.start < start or region.end > end:
        # Part of a paragraph is still prose, but part of a table or a fence cannot be judged.
        kind = RegionKind.NESTED_PARAGRAPH if kind in PARAGRAPHS else RegionKind.CODE
    return Region(kind, max(region.start, start) - start, min(region.end, end) - start)

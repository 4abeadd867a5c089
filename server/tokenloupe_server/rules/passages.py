"""Cuts a file into the passages that rules read."""

from collections.abc import Iterator, Sequence

from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.rules.base import Edit, Passage, apply_edits
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.markdown import Region, RegionKind
from tokenloupe_server.syntax.prose import mask, mask_all, prose_of
from tokenloupe_server.syntax.source_file import SourceFile
from tokenloupe_server.syntax.strings import find_literals
from tokenloupe_server.syntax.strings.literal import Literal

_LONGEST_OVERHANG = 20_000


def passages(prompt: SourceFile, start: int, end: int) -> Iterator[Passage]:
    if not prompt.language.has_strings:
        yield _passage(prompt, start, end)
        return
    for literal in prompt.literals(start, end):
        decoded = SourceFile(IndexedText(literal.text, prompt.text.engine), Language.PROSE)
        yield _passage(decoded, 0, len(literal.text), literal)


def source_edits(prompt: SourceFile, literal: Literal, edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """Edits to a string's value as edits to its source; none, unless the new source is seen to give that value."""
    wanted = apply_edits(literal.text, edits), len(literal.placeholders)
    mapped = tuple(Edit(*literal.source_span(start, end), new) for start, end, new in edits)
    edited = apply_edits(prompt.text.index.slice(literal.start, literal.end), mapped, literal.start)
    reread = next(find_literals(edited.join(literal.frame), prompt.language), None)
    fills_source = reread is not None and reread.end - reread.start == len(edited)
    return mapped if reread and fills_source and (reread.text, len(reread.placeholders)) == wanted else ()


def _passage(prompt: SourceFile, start: int, end: int, literal: Literal | None = None) -> Passage:
    index = prompt.text.index
    if prompt.language is not Language.PROSE:
        text = index.slice(start, end)
        return Passage(text, mask_all(text), [], prompt.text, start)

    # Take whole lines and whole blocks, unless they run far past the span.
    regions = list(prompt.outline().regions(start, end))
    first = min([index.line_start(index.line_of(start)), *(region.start for region in regions[:1])])
    last = max([index.line_start(index.line_of(end) + 1), *(region.end for region in regions[-1:])])
    start, end = max(first, start - _LONGEST_OVERHANG), min(last, end + _LONGEST_OVERHANG)
    text = index.slice(start, end)
    regions = [_within(region, start, end) for region in prompt.outline().regions(start, end)]

    # What lies just outside, or in a placeholder, is unknown; so no rule may judge the characters next to it.
    unknown = [(max(0, at - 1), at + 1) for at in literal.placeholders] if literal else []
    unknown += [(0, text.find("\n") % (len(text) + 1))] * (start > first)
    unknown += [(text.rfind("\n") + 1, len(text))] * (end < last)
    return Passage(text, mask(prose_of(text, regions), unknown), regions, prompt.text, start, literal)


def _within(region: Region, start: int, end: int) -> Region:
    is_whole = start <= region.start and region.end <= end
    is_paragraph = region.kind in (RegionKind.PARAGRAPH, RegionKind.NESTED_PARAGRAPH)
    # Part of a paragraph is still prose, but part of a table or a fence cannot be judged.
    kind = region.kind if is_whole else RegionKind.NESTED_PARAGRAPH if is_paragraph else RegionKind.CODE
    return Region(kind, max(region.start, start) - start, min(region.end, end) - start)

"""Markdown's blocks, from markdown-it, as character offsets."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from tokenloupe.pacing import checkpoint
from tokenloupe.text.unicode import line_spans

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_RAW_HTML = re.compile(r"[\s>]*<(?:pre\b|script\b|style\b|textarea\b|[!?])", re.IGNORECASE)


class RegionKind(IntEnum):
    PARAGRAPH = 0
    NESTED_PARAGRAPH = 1
    """In a list, a quote or a pair of tags."""
    HEADING = 2
    TABLE = 3
    FENCE = 4
    CODE = 5


class Region(NamedTuple):
    """Whole lines, with the last one's line end."""

    kind: RegionKind
    start: int
    end: int


class Heading(NamedTuple):
    start: int
    level: int
    title: str


class Blocks(NamedTuple):
    regions: list[Region]
    headings: list[Heading]
    restarts: list[tuple[int, int]]
    """Where a top-level block begins, so that parsing can begin afresh; and how far the text decided that."""


_KINDS = {
    "heading_open": RegionKind.HEADING,
    "table_open": RegionKind.TABLE,
    "fence": RegionKind.FENCE,
    "code_block": RegionKind.CODE,
}


def parse_blocks(text: str, html: bool = True) -> Blocks:
    starts = [start for start, _ in line_spans(text)] + [len(text)]
    tokens = _parser(html).parse(text)
    blocks = Blocks([], [], [])
    for number, token in enumerate(tokens):
        if token.map is None:
            continue
        checkpoint()
        first, stop = token.map
        start, end = starts[first], starts[stop]
        # A table is known only by its second line, so two whole lines must be in sight.
        if token.level == 0 and first > 0 and first + 2 < len(starts) - 1:
            blocks.restarts.append((start, starts[first + 2]))
        if token.type == "heading_open":
            blocks.headings.append(Heading(start, int(token.tag[1]), " ".join(tokens[number + 1].content.split())))
        if token.type in _KINDS:
            blocks.regions.append(Region(_KINDS[token.type], start, end))
        elif token.type == "paragraph_open":
            kind = RegionKind.NESTED_PARAGRAPH if token.level else RegionKind.PARAGRAPH
            blocks.regions.append(Region(kind, start, end))
        elif token.type == "html_block":
            blocks.regions.extend(_inside_html(text[start:end], start))
    return blocks


def _inside_html(text: str, base: int) -> Iterator[Region]:
    """Prompts wrap prose in tags of their own, which Markdown takes for HTML."""
    if _RAW_HTML.match(text):
        yield Region(RegionKind.CODE, base, base + len(text))
        return
    for kind, start, end in parse_blocks(text, html=False).regions:
        as_seen = {RegionKind.PARAGRAPH: RegionKind.NESTED_PARAGRAPH, RegionKind.TABLE: RegionKind.CODE}
        yield Region(as_seen.get(kind, kind), base + start, base + end)


@cache
def _parser(html: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    def pace(*_: object) -> bool:
        checkpoint()
        return False

    parser = MarkdownIt("commonmark", {"html": html}).enable("table").disable(["inline", "text_join"])
    # A rule that never matches is the parser's only hook, and it is tried at every line.
    parser.block.ruler.before("table", "pace", pace, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    parser.parse("a\nb")  # it builds its tables on first use, which is not safe across threads
    return parser

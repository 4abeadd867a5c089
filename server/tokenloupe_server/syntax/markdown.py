"""Markdown's blocks, from markdown-it, as character offsets."""

import re
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.unicode import line_spans

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_RAW_HTML = re.compile(r"<(?:pre\b|script\b|style\b|textarea\b|[!?])", re.IGNORECASE)
_TAG_LINE = re.compile(r"^ *</?[A-Za-z][\w-]*(?![\w:@-])", re.MULTILINE)
_MDX_STATEMENT = re.compile(r"import .*[\"']|export (?:const|let|var|function|default|async|class|\{)")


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
    "html_block": RegionKind.CODE,
    "paragraph_open": RegionKind.PARAGRAPH,
}


def parse_blocks(text: str) -> Blocks:
    starts = [start for start, _ in line_spans(text)] + [len(text)]
    tokens = _parser().parse(text)
    blocks, in_tag_until = Blocks([], [], []), -1
    for number, token in enumerate(tokens):
        if token.map is None:
            continue
        checkpoint()
        first, stop = token.map
        start, end = starts[first], starts[stop]
        # A table is known only by its second line, so two whole lines must be in sight.
        if token.level == 0 and in_tag_until < first and 0 < first < len(starts) - 3:
            blocks.restarts.append((start, starts[first + 2]))
        if (kind := _KINDS.get(token.type)) is None:
            continue
        content = tokens[number + 1].content if kind in (RegionKind.PARAGRAPH, RegionKind.HEADING) else ""
        is_tagged = token.markup[:1] != "#" and _TAG_LINE.search(content) is not None
        if is_tagged or first <= in_tag_until:
            in_tag_until = stop
        if _MDX_STATEMENT.match(content) and kind is RegionKind.PARAGRAPH:
            kind = RegionKind.CODE
        elif is_tagged or (kind is RegionKind.PARAGRAPH and token.level):
            kind = RegionKind.NESTED_PARAGRAPH
        elif kind is RegionKind.TABLE and in_tag_until == stop:
            kind = RegionKind.CODE  # a renderer shows it as it is written, dashes and all
        elif kind is RegionKind.HEADING:
            blocks.headings.append(Heading(start, int(token.tag[1]), " ".join(content.split())))
        blocks.regions.append(Region(kind, start, end))
    return blocks


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock, html_block

    def pace(*_: object) -> bool:
        checkpoint()
        return False

    def raw_html(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        """Prompts wrap Markdown in tags of their own. Read as HTML, such a tag would hide the fence under it."""
        is_raw = _RAW_HTML.match(state.src, state.bMarks[line] + state.tShift[line])
        return is_raw is not None and html_block(state, line, end, silent)

    parser = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
    interrupts = ["paragraph", "reference", "blockquote"]
    parser.block.ruler.at("html_block", raw_html, {"alt": interrupts})
    # A rule that never matches is the parser's only hook, and it is tried at every line.
    parser.block.ruler.before("table", "pace", pace, {"alt": [*interrupts, "list"]})
    parser.parse("a\nb")  # it builds its tables on first use, which is not safe across threads
    return parser

"""Parses Markdown's blocks with markdown-it, and gives them as character offsets."""

import re
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.unicode import LINE_END
from tokenloupe_server.syntax.tags import Tag, find_tags

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

_RAW_HTML = re.compile(r"<(?:pre\b|script\b|style\b|textarea\b|[!?])", re.IGNORECASE)
_TAG_LINE = re.compile(r"^ *</?[A-Za-z][\w-]*(?![\w:@-])", re.MULTILINE)
_MDX_STATEMENT = re.compile(r"import .*[\"']|export (?:const|let|var|function|default|async|class|\{)")
_MOST_LAZY_LINES = 8


class RegionKind(IntEnum):
    PARAGRAPH = 0
    NESTED_PARAGRAPH = 1
    """A paragraph in a list, a quote or a pair of tags."""
    HEADING = 2
    TABLE = 3
    FENCE = 4
    CODE = 5


PARAGRAPHS = (RegionKind.PARAGRAPH, RegionKind.NESTED_PARAGRAPH)
CODE_BLOCKS = (RegionKind.FENCE, RegionKind.CODE)


class Region(NamedTuple):
    """One block of Markdown. It spans whole lines, with the last one's line end."""

    kind: RegionKind
    start: int
    end: int


class Heading(NamedTuple):
    start: int
    level: int
    title: str


class Restart(NamedTuple):
    """The start of a top-level block, where parsing can begin afresh."""

    start: int
    reach: int
    """The offset up to which the parser had to read, to know that a block starts here."""


class Blocks(NamedTuple):
    regions: list[Region]
    headings: list[Heading]
    tags: list[Tag]
    restarts: list[Restart]


_KINDS = {
    "heading_open": RegionKind.HEADING,
    "table_open": RegionKind.TABLE,
    "fence": RegionKind.FENCE,
    "code_block": RegionKind.CODE,
    "html_block": RegionKind.CODE,
    "paragraph_open": RegionKind.PARAGRAPH,
}


def parse_blocks(text: str) -> Blocks:
    """Return the blocks, headings and tags of a text, each in order."""
    line_starts = [0, *(line_end.end() for line_end in LINE_END.finditer(text)), len(text)]
    tokens = _parser().parse(text)
    blocks = Blocks([], [], [], [])
    # A renderer takes all from a tag to the next blank line for HTML. This is the line at which that ends.
    html_until = -1
    for number, token in enumerate(tokens):
        if token.map is None:
            continue
        checkpoint()
        first_line, stop_line = token.map
        start, end = line_starts[first_line], line_starts[stop_line]
        # A table is known only by its second line, so two whole lines must follow.
        if token.level == 0 and html_until < first_line and 0 < first_line < len(line_starts) - 3:
            blocks.restarts.append(Restart(start, line_starts[first_line + 2]))
        kind = _KINDS.get(token.type)
        if kind is None:
            continue
        if token.type not in ("fence", "html_block"):
            blocks.tags.extend(find_tags(text, start, end, is_indented_code=token.type == "code_block"))

        content = tokens[number + 1].content if kind in (RegionKind.PARAGRAPH, RegionKind.HEADING) else ""
        has_tag = not token.markup.startswith("#") and _TAG_LINE.search(content) is not None
        if has_tag or first_line <= html_until:
            html_until = stop_line
        if kind is RegionKind.PARAGRAPH and _MDX_STATEMENT.match(content):
            kind = RegionKind.CODE
        elif has_tag or (kind is RegionKind.PARAGRAPH and token.level > 0):
            kind = RegionKind.NESTED_PARAGRAPH
        elif kind is RegionKind.TABLE and html_until == stop_line:
            kind = RegionKind.CODE  # a renderer shows it as it is written, dashes and all
        elif kind is RegionKind.HEADING:
            level = int(token.tag.removeprefix("h"))
            blocks.headings.append(Heading(start, level, " ".join(content.split())))
        blocks.regions.append(Region(kind, start, end))
    return blocks


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import blockquote, html_block

    def allow_cancelling(*_: object) -> bool:
        checkpoint()
        return False

    def raw_html(state: "StateBlock", line: int, end: int, silent: bool) -> bool:
        """Read only raw HTML as HTML. A prompt's own tag would otherwise hide the fence under it."""
        is_raw = _RAW_HTML.match(state.src, state.bMarks[line] + state.tShift[line])
        return is_raw is not None and html_block(state, line, end, silent)

    def bounded_quote(state: "StateBlock", line: int, end: int, silent: bool) -> bool:
        if not _is_quoted(state, line):
            return False
        return blockquote(state, line, end if silent else _quote_limit(state, line, end), silent)

    parser = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
    interrupts = ["paragraph", "reference", "blockquote"]
    parser.block.ruler.at("html_block", raw_html, {"alt": interrupts})
    parser.block.ruler.at("blockquote", bounded_quote, {"alt": [*interrupts, "list"]})
    # A rule that never matches is the parser's only hook, and it is tried at every line.
    parser.block.ruler.before("table", "allow_cancelling", allow_cancelling, {"alt": [*interrupts, "list"]})
    parser.parse("a\nb")  # it builds its tables on first use, which is not safe across threads
    return parser


def _quote_limit(state: "StateBlock", first_line: int, end: int) -> int:
    """Return the line at which to stop reading a quote.

    A line without ">" may continue a quote, so markdown-it reads on to the next blank line for every quote, which
    takes quadratic time. Stopping after a few such lines only splits one quote into several.
    """
    lazy_lines = 0
    for line in range(first_line + 1, end):
        if state.isEmpty(line):
            break
        if not _is_quoted(state, line):
            lazy_lines += 1
            if lazy_lines > _MOST_LAZY_LINES:
                return line
    return end


def _is_quoted(state: "StateBlock", line: int) -> bool:
    return state.src.startswith(">", state.bMarks[line] + state.tShift[line])

"""Finds each `@path` and each HTML comment in Markdown. Which of them count is for an agent's module to say."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.unicode import line_spans
from tokenloupe_server.span import Span

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# An @ that starts a word, so that an e-mail address is none.
MENTION = re.compile(r"(?<![^\s|>:])(?P<opening>[(*_]*+)@(?P<word>[\w./~][^\s`|<]*+)")
_CODE_SPAN = re.compile(r"(?<!`)(`++).{1,10000}?(?<!`)\1(?!`)", re.DOTALL)
_CODE_SPAN_OR_COMMENT = re.compile(rf"{_CODE_SPAN.pattern}|<!--.*?(?:-->|\Z)", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?(?:(?P<closed>-->)(?:[ \t]*\r?\n)?|\Z)", re.DOTALL)
_PUNCTUATION = ".,;:!?"
_TEXT_SUFFIXES = (
    *(".md", ".mdx", ".mdc", ".markdown", ".txt", ".text", ".rst", ".adoc", ".org", ".prompt"),
    *(".json", ".jsonc", ".yaml", ".yml", ".toml", ".xml", ".csv", ".ini", ".cfg", ".html", ".css", ".sql"),
    *(".py", ".ts", ".tsx", ".jsx", ".mjs", ".go", ".rs", ".rb", ".java", ".kt", ".swift", ".cs", ".cpp", ".sh"),
)
_LEAF_BLOCKS = ("inline", "fence", "code_block", "html_block")


class Form(Enum):
    """A way to write an `@path` that some agent does not import. The value completes "it is …"."""

    BEFORE_PUNCTUATION = "followed by punctuation"
    BOLD = "in bold or italics"
    BEFORE_SECTION = "followed by a #section"
    PARENTHESES = "in parentheses"
    BARE_NAME = "a name with no folder or suffix"
    AFTER_COLON = "right after a colon"
    ODD_START = "a path that starts with neither an ASCII letter nor a dot"
    BETWEEN_BACKTICKS = "between a stray backtick and the next one"
    COMMENT = "in a comment"
    INDENTED_CODE = "in indented code"
    TILDE_FENCE = "in a ~~~ fence"
    FRONT_MATTER = "in the front matter"


class Mention(NamedTuple):
    """An `@path` outside code spans and backtick fences, which no agent reads."""

    start: int
    end: int
    target: str
    forms: frozenset[Form]


class Markup(NamedTuple):
    """What agents act on in a Markdown text."""

    mentions: list[Mention]
    block_comments: list[Span]


def find_markup(text: str, body_start: int) -> Markup:
    """Return the mentions and the block-level comments of a text whose front matter ends at `body_start`."""
    markup = Markup([], [])
    if "<!--" not in text and ("@" not in text or not MENTION.search(text)):
        return markup
    markup.mentions.extend(_block_mentions(text, Span(0, body_start), {Form.FRONT_MATTER}))
    for kind, fence, block in _leaf_blocks(text, body_start):
        if fence.startswith("`"):
            continue
        forms = set()
        if kind == "fence":
            forms.add(Form.TILDE_FENCE)
        elif kind == "code_block":
            forms.add(Form.INDENTED_CODE)
        elif kind == "comment":
            comments = _COMMENT.finditer(text, *block)
            markup.block_comments.extend(Span(*comment.span()) for comment in comments if comment["closed"])
        markup.mentions.extend(_block_mentions(text, block, forms))
    return markup._replace(mentions=_with_stray_backticks(text, markup.mentions))


def _with_stray_backticks(text: str, mentions: list[Mention]) -> list[Mention]:
    """Mark the mentions that an agent takes for code if it pairs backticks across paragraphs, as Gemini CLI does."""
    edges: list[int] = []
    opening = None
    for run in re.finditer("`+", text) if mentions else ():
        if opening is None:
            opening = run
        elif len(run[0]) >= len(opening[0]):
            edges += (opening.start(), run.end())
            opening = None
    marked = frozenset({Form.BETWEEN_BACKTICKS})
    return [
        each._replace(forms=each.forms | marked) if bisect_right(edges, each.start) % 2 else each for each in mentions
    ]


def names_text_file(target: str) -> bool:
    """Return whether the path after an @ is surely meant as a text file."""
    # @/lib/db.ts is a bundler's alias for the source folder.
    if target.startswith("/") and target.endswith((".ts", ".tsx", ".jsx", ".css")):
        return False
    # The name of a package may end in .js too, as in @solana/web3.js.
    is_javascript_file = target.endswith(".js") and target.startswith((".", "src/"))
    return is_javascript_file or target.lower().endswith(_TEXT_SUFFIXES)


def _leaf_blocks(text: str, body_start: int) -> Iterator[tuple[str, str, Span]]:
    """Yield each block that holds text: its kind, the fence that opens it if any, and its whole lines."""
    body = text[body_start:]
    line_starts = [body_start + start for start, _ in line_spans(body)] + [len(text)]
    for token in _parser().parse(body):
        if token.map and token.type in _LEAF_BLOCKS:
            checkpoint()
            is_comment = token.type == "html_block" and token.content.lstrip().startswith("<!--")
            kind = "comment" if is_comment else token.type
            yield kind, token.markup, Span(line_starts[token.map[0]], line_starts[token.map[1]])


def _block_mentions(text: str, block: Span, forms: set[Form]) -> Iterator[Mention]:
    if text.find("@", *block) < 0:
        return
    position = block.start
    pattern = _CODE_SPAN if Form.COMMENT in forms else _CODE_SPAN_OR_COMMENT
    for skipped in pattern.finditer(text, *block):
        yield from _mentions(text, Span(position, skipped.start()), forms)
        if skipped[0].startswith("<"):
            yield from _block_mentions(text, Span(*skipped.span()), forms | {Form.COMMENT})
        position = skipped.end()
    yield from _mentions(text, Span(position, block.end), forms)


def _mentions(text: str, span: Span, forms: set[Form]) -> Iterator[Mention]:
    for found in MENTION.finditer(text, *span):
        checkpoint()
        target, written_forms = _read_word(found["opening"], found["word"])
        if target:
            start = found.start("word") - 1
            if text[found.start() - 1 : found.start()] == ":":
                written_forms.add(Form.AFTER_COLON)
            yield Mention(start, start + 1 + len(target), target, frozenset(forms | written_forms))


def _read_word(opening: str, word: str) -> tuple[str, set[Form]]:
    """Return the path in the word after an @, and how it is written."""
    emphasis = "*_" if "_" in opening else "*"
    path_and_section = word.rstrip(f"{_PUNCTUATION}){emphasis}")
    marks = set(opening + word[len(path_and_section) :])
    target, _, section = path_and_section.partition("#")
    applies = {
        Form.BEFORE_PUNCTUATION: marks & set(_PUNCTUATION),
        Form.BOLD: marks & set(emphasis),
        Form.PARENTHESES: marks & set("()"),
        Form.BEFORE_SECTION: section,
        Form.BARE_NAME: "/" not in target and "." not in target,
        Form.ODD_START: not re.match("[A-Za-z./~]", target),
    }
    return target, {form for form, evidence in applies.items() if evidence}


@cache
def _parser() -> "MarkdownIt":
    """Return a parser of plain CommonMark, as agents know nothing of tags or templates."""
    from markdown_it import MarkdownIt

    def pause(*_: object) -> bool:
        checkpoint()
        return False

    parser = MarkdownIt("commonmark").disable(["inline", "text_join"])
    # A rule that never matches is the parser's only hook.
    parser.block.ruler.before("code", "pause", pause, {"alt": ["paragraph"]})
    parser.parse("a\nb")  # it builds its tables on first use, which is not safe across threads
    return parser

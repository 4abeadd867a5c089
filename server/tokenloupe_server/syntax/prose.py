"""Masks code and markup, for the rules that have no fix. A fix needs the stricter masks of plain_prose.py."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator

from tokenloupe.cancellation import checkpoint
from tokenloupe_server.syntax.markdown import CODE_BLOCKS, Region

MASK = "\0"
"""Stands in for each character that is hidden, so that offsets stay the same."""


LINE_MARKERS = re.compile(r"(?<![^\r\n])(?:[ \t>]++|(?:[-+*]|\d{1,9}[.)]|#{1,6})(?=[ \t])|\[[ xX]\](?= ))++")
"""The indentation at the start of a line, with the marks of quotes, lists, tasks and headings."""

_LINE = re.compile(r"[^\r\n]+")
_FENCE_LINE = re.compile(r"\n[ \t]*+(?:[-+*] ++|\d++\. ++)?(?P<backticks>`{3,}+)(?P<info>[^`\n]*+)(?!`)")
_BACKTICKS = re.compile(r"``*+")
_INLINE_MARKUP = re.compile(
    r"</?[A-Za-z][^<>]*+>"  # a tag or an autolink
    r"|\]\([^()]*+(?:\([^()]*+\)[^()]*+)*+\)|\]\[[^\[\]]*+\]"  # where a link leads
    r"|\b(?:https?://|www\.)[^\s<>]+"
    r"|\$?\{[^{}\r\n]*+\}"  # a placeholder
)


def _between(opening: str, closing: str, skips_strings: bool = False) -> str:
    strings = r""""[^"\r\n]{0,200}+"|'[^'\r\n]{0,200}+'|""" if skips_strings else ""
    # Stopping at the next opening keeps a text full of unclosed tags from taking quadratic time.
    return rf"{opening}(?>{strings}(?!{opening}).)*?{closing}"


_MARKUP_ACROSS_BLOCKS = re.compile(
    "|".join(
        [
            _between(r"\{\{", r"\}\}", skips_strings=True),
            _between(r"\{%", r"%\}", skips_strings=True),
            _between(r"\{#", r"#\}"),
            _between("<%", "%>"),
            _between("<!--", "-->"),
            _between(r"\$\$", r"\$\$"),
            *(_between(rf"<(?i:{tag})\b", f"</(?i:{tag})>") for tag in ("pre", "code", "script", "style", "textarea")),
        ]
    ),
    re.DOTALL,
)


def mask_all(text: str) -> str:
    """Return the text with MASK in place of all but its line ends."""
    return _LINE.sub(masked, text)


def masked(found: re.Match[str]) -> str:
    """Return the replacement for a match that lies within one line."""
    return MASK * len(found[0])


def mask(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Return the text with these spans masked. They come in order of their starts, and may overlap."""
    parts, done = [], 0
    for start, end in spans:
        if end > done:
            start = max(start, done)
            parts += [text[done:start], mask_all(text[start:end])]
            done = end
    return "".join([*parts, text[done:]])


def blank_fences(text: str) -> str:
    """Return the text with the code between plain fences masked, line ends included. This needs no parse."""
    parts, done = [], 0
    opening: re.Match[str] | None = None
    for fence in _FENCE_LINE.finditer("\n" + text):
        if opening is None:
            opening = fence
        elif len(fence["backticks"]) >= len(opening["backticks"]) and not fence["info"].strip():
            code_start = opening.end()
            code_end = max(code_start, fence.start() - 1)
            parts += [text[done:code_start], MASK * (code_end - code_start)]
            done, opening = code_end, None
    return "".join([*parts, text[done:]])


def code_spans(block: str) -> Iterator[tuple[int, int]]:
    """Yield the inline code of one block, with its backticks."""
    runs = [run.span() for run in _BACKTICKS.finditer(block)]
    starts_by_length = defaultdict(list)
    for start, end in runs:
        starts_by_length[end - start].append(start)
    done = 0
    for start, end in runs:
        if start < done:
            continue
        if _is_escaped(block, start):
            start += 1
        closings = starts_by_length[end - start]
        number = bisect_right(closings, start)
        if number < len(closings):
            done = closings[number] + end - start
            yield start, done


def _is_escaped(text: str, offset: int) -> bool:
    first_backslash = offset
    while first_backslash > 0 and text[first_backslash - 1] == "\\":
        first_backslash -= 1
    return (offset - first_backslash) % 2 == 1


def markup_across_blocks(text: str) -> list[tuple[int, int]]:
    """Return the template tags, comments, math and raw HTML, any of which may hold blank lines."""
    return [found.span() for found in _MARKUP_ACROSS_BLOCKS.finditer(text)]


def prose_of(text: str, regions: Iterable[Region]) -> str:
    """Return a text of the same length and lines, with MASK in place of code, markup and template tags."""
    parts, done = [], 0
    for kind, start, end in regions:
        checkpoint()
        if kind not in CODE_BLOCKS:
            parts += [mask_all(text[done:start]), mask_inline_markup(text[start:end])]
            done = end
    parts.append(mask_all(text[done:]))
    return mask("".join(parts), markup_across_blocks(text))


def mask_inline_markup(block: str) -> str:
    """Return one block with its inline code, line markers, tags, link targets and placeholders masked."""
    spans = list(code_spans(block))
    spans += [found.span() for found in LINE_MARKERS.finditer(block)]
    spans += [found.span() for found in _INLINE_MARKUP.finditer(block)]
    return mask(block, sorted(spans))

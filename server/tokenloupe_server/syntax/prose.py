"""Tells prose from code, by blanking out whatever is not prose."""

import re
from collections.abc import Iterable

from tokenloupe.cancellation import checkpoint
from tokenloupe_server.syntax.markdown import Region, RegionKind

MASK = "\0"

_NOT_BLANK = re.compile(r"(?<![^\r\n])[ \t]*+[^\r\n]+")
_LINE_MARKERS = re.compile(r"(?<![^\r\n])(?:[ \t>]++|(?:[-+*]|\d{1,9}[.)]|#{1,6})(?=[ \t])|\[[ xX]\](?= ))++")
_CODE_SPAN = re.compile(r"\\.|(?P<code>(?P<ticks>`++).*?(?<!`)(?P=ticks)(?!`))|`++", re.DOTALL)
_INLINE = re.compile(
    r"</?[A-Za-z][^<>]*+>"  # a tag or an autolink
    r"|(?<=\])\([^()]*+(?:\([^()]*+\)[^()]*+)*+\)|(?<=\])\[[^\[\]]*+\]"  # where a link leads
    r"|\b(?:https?://|www\.)[^\s<>]+"
    r"|\$?\{[^{}\r\n]*+\}"  # a placeholder
)


def _between(opening: str, closing: str, quotes: bool = False) -> str:
    # Stopping at the next opening keeps a text full of unclosed tags from taking quadratic time.
    strings = r""""[^"\r\n]{0,200}+"|'[^'\r\n]{0,200}+'|""" * quotes
    return rf"{opening}(?>{strings}(?!{opening}).)*?{closing}"


_ACROSS_BLOCKS = re.compile(
    "|".join(
        [
            _between(r"\{\{", r"\}\}", quotes=True),
            _between(r"\{%", r"%\}", quotes=True),
            _between(r"\{#", r"#\}"),
            _between("<%", "%>"),
            _between("<!--", "-->"),
            _between(r"\$\$", r"\$\$"),
            *(_between(rf"<{tag}\b", f"</{tag}>") for tag in ("pre", "code", "script", "style", "textarea")),
        ]
    ),
    re.DOTALL | re.IGNORECASE,
)


def mask_all(text: str) -> str:
    return re.sub(r"[^\r\n]+", _blank, text)


def mask(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text with these spans, which come in order, blanked out. Line ends stay."""
    parts, done = [], 0
    for start, end in spans:
        if end > done:
            start = max(start, done)
            parts += [text[done:start], mask_all(text[start:end])]
            done = end
    return "".join([*parts, text[done:]])


def prose_of(text: str, regions: Iterable[Region]) -> str:
    """A text of the same length and lines, with MASK in place of code, markup and template tags."""
    parts, done = [], 0
    for kind, start, end in regions:
        checkpoint()
        block = text[start:end]
        is_code = kind in (RegionKind.FENCE, RegionKind.CODE)
        parts += [_NOT_BLANK.sub(_blank, text[done:start]), mask_all(block) if is_code else _block_prose(block)]
        done = end
    parts.append(_NOT_BLANK.sub(_blank, text[done:]))
    return mask("".join(parts), (found.span() for found in _ACROSS_BLOCKS.finditer(text)))


def _block_prose(block: str) -> str:
    spans = [found.span() for found in _CODE_SPAN.finditer(block) if found["code"]]
    spans += [found.span() for pattern in (_LINE_MARKERS, _INLINE) for found in pattern.finditer(block)]
    return mask(block, sorted(spans))


def _blank(found: re.Match[str]) -> str:
    return MASK * len(found[0])

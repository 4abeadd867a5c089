"""Finds the tags, such as <rules>, with which a prompt marks its parts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HTML_ELEMENT_NAMES = """
    a abbr address area article aside audio b base bdi bdo big blockquote body br button canvas caption center cite
    code col colgroup data datalist dd del details dfn dialog div dl dt em embed fieldset figcaption figure font footer
    form h1 h2 h3 h4 h5 h6 head header hgroup hr html i iframe img input ins kbd label legend li link main map mark
    math menu meta meter nav noscript object ol optgroup option output p picture pre progress q rp rt ruby s samp
    script search section select slot small source span strike strong style sub summary sup svg table tbody td
    template textarea tfoot th thead time title tr track tt u ul var video wbr xmp
"""
HTML_ELEMENTS = frozenset(_HTML_ELEMENT_NAMES.split())

TAG_NAME = r"[^\W\d][\w.:-]*+"
_TAG_AT_LINE_END = re.compile(
    rf"<(?P<slash>/?)(?P<name>{TAG_NAME})(?:[ \t][^<>\r\n]*+)?(?<!/)>[ \t]*+(?:\r\n?|\n|\Z)",
)


class Tag(NamedTuple):
    """An opening tag on a line of its own, or a closing tag that ends a line. The span is the whole line."""

    start: int
    end: int
    name: str
    is_closing: bool
    is_indented_code: bool
    """Markdown reads the line as code, so it counts only inside another tag."""


def find_tags(text: str, start: int, end: int, is_indented_code: bool) -> Iterator[Tag]:
    """Yield the tags in these whole lines of the text. HTML's own elements are left out."""
    searched_to = start
    for found in _TAG_AT_LINE_END.finditer(text, start, end):
        last_line_end = max(text.rfind(line_end, searched_to, found.start()) for line_end in "\r\n")
        line_start = max(searched_to, last_line_end + 1)
        searched_to = found.end()
        name, before = found["name"], text[line_start : found.start()]
        is_closing = bool(found["slash"])
        is_inline = f"<{name}" in before if is_closing else bool(before.strip())
        if not is_inline and name.lower() not in HTML_ELEMENTS:
            yield Tag(line_start, found.end(), name, is_closing, is_indented_code)

"""trailing-space: spaces at the end of a line.

Two or more before another line of the same paragraph are Markdown's hard break, and stay.
"""

import re
from collections.abc import Iterator

from tokenloupe_server.rules.base import Edit, Passage, Problem, Rule
from tokenloupe_server.syntax.markdown import RegionKind

# After a backslash the space is all that keeps it from being a hard break.
_TRAILING = re.compile(r"(?<![ \t\\])[ \t]++(?![^\r\n])")


def find(passage: Passage) -> Iterator[Problem]:
    paragraphs = passage.regions_of(RegionKind.PARAGRAPH, RegionKind.NESTED_PARAGRAPH, RegionKind.HEADING)
    inner_line_ends = {end for region in paragraphs for _, end in passage.lines_of(region)[:-1]}
    text = passage.text
    for run in _TRAILING.finditer(passage.prose):
        start, end = run.span()
        is_hard_break = "  " in run[0] and end in inner_line_ends
        awaits_more = passage.literal is not None and end == len(text)
        joins_line_ends = text[start - 1 : start] == "\r" and text[end : end + 1] == "\n"
        if not (is_hard_break or awaits_more or joins_line_ends):
            yield Problem(start, end, "Spaces at the end of the line.", [Edit(start, end, "")])


RULE = Rule("trailing-space", "hint", find, fix="Remove the trailing spaces", safe=True)

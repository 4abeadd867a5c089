"""The trailing-space rule finds spaces at the end of a line."""

import re
from collections.abc import Iterator

from tokenloupe_server.rules.base import Edit, Passage, Problem
from tokenloupe_server.rules.rule import Example, PassageRule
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


RULE = PassageRule(
    name="trailing-space",
    severity="hint",
    finds="Spaces at the end of a line. Two or more before another line of the same paragraph are Markdown's "
    "hard line break, and are left alone.",
    why="Nobody sees them, and they can keep the line end from sharing a token with the punctuation before it.",
    example=Example(
        "Keep it short. \nThanks.\n",
        "The space after the full stop costs a token.",
    ),
    fix_safety="Safe. It removes the spaces, and only in plain prose.",
    find=find,
    fix_title="Remove the trailing spaces",
    fix_is_safe=True,
)

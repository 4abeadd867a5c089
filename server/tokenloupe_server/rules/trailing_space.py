"""The trailing-space rule finds spaces at the end of a line."""

import re
from collections.abc import Iterator

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.unicode import LINE_END
from tokenloupe_server.rules.base import Edit, Problem
from tokenloupe_server.rules.columns import is_laid_out
from tokenloupe_server.rules.passages import Passage
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.syntax.markdown import PARAGRAPHS

_TRAILING = re.compile(r" (?<!  ) *+(?![^\r\n])")
_LINE_OF_WORDS = re.compile(r"(?>\r\n?|\n) *+(?:\*\*)?[^\W\d_]")


def find(passage: Passage) -> Iterator[Problem]:
    text = passage.unfenced_text
    if not (" \n" in text or " \r" in text or text.endswith(" ")):
        return
    for run in _TRAILING.finditer(text):
        checkpoint()
        start, end = run.span()
        edits = [Edit(start, end, "")]
        # Most trailing spaces share a token with the line end. Measuring that is cheaper than a parse.
        if _joins_something(passage, start, end) or not passage.saving(edits):
            continue
        if _is_hard_break(passage, start, end) or is_laid_out(passage.text, start):
            continue
        if passage.plain_prose[start:end] == run[0]:
            yield Problem(start, end, "Spaces at the end of the line.", edits)


def _joins_something(passage: Passage, start: int, end: int) -> bool:
    """Return whether removing the spaces could join the text to whatever is put after it, or CR to LF."""
    text = passage.text
    return end == len(text) or (text[start - 1 : start] == "\r" and text[end : end + 1] == "\n")


def _is_hard_break(passage: Passage, start: int, end: int) -> bool:
    if end - start < 2:
        return False
    if passage.text[start - 1 : start].strip() and _LINE_OF_WORDS.match(passage.text, end):
        return True  # this needs no parse
    region = passage.region_at(start)
    if region is None or region.kind not in PARAGRAPHS:
        return False
    is_last_line = end == region.end or LINE_END.fullmatch(passage.text, end, region.end)
    return not is_last_line


RULE = PassageRule(
    name="trailing-space",
    severity="hint",
    finds="Spaces at the end of a line. Two or more before another line of the same paragraph are Markdown's "
    "hard line break, and are left alone. So is a space at the very end, as in a last line of `Answer: `.",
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

"""The repeated-paragraph rule finds a paragraph that stands twice in one text."""

import re
from collections import Counter
from collections.abc import Iterator

from tokenloupe_server.rules.base import Edit, Problem
from tokenloupe_server.rules.passages import Passage
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.syntax.markdown import RegionKind
from tokenloupe_server.syntax.prose import MASK

_SHORTEST = 60
"""In characters of prose. Shorter paragraphs are labels and refrains, which repeat for a reason."""
_POSSIBLE_OPENING = re.compile(r"\n(?![\s|>\0]|[-*#]+ |\d+\. |```)(?=(.{1,120}))", re.DOTALL)


def find(passage: Passage) -> Iterator[Problem]:
    text = passage.text
    if not _may_repeat(passage.unfenced_text):
        return
    first_starts: dict[str, int] = {}
    paragraphs = [(_folded(text[start:end]), start, end) for _, start, end in passage.regions_of(RegionKind.PARAGRAPH)]
    copies = Counter(words for words, _, _ in paragraphs)
    for words, start, end in paragraphs:
        if copies[words] == 1 or len(words) < _SHORTEST:
            continue
        # This also leaves out a paragraph under template logic, where only one of the two may ever be sent.
        if len(_folded(passage.plain_prose[start:end].replace(MASK, ""))) < _SHORTEST:
            continue
        first_start = first_starts.setdefault(words, start)
        if first_start != start:
            line = passage.document.text.index.line_of(passage.base + first_start) + 1
            where = f"line {line} of this string" if passage.literal else f"line {line}"
            removal = _removal(text, start, end)
            yield Problem(start, removal.end, f"This paragraph repeats the one on {where}.", [removal])


def _may_repeat(text: str) -> bool:
    """Return whether two lines that could open a paragraph start with the same words."""
    lines = "\n" + text.replace("\r", "\n")
    openings = [_folded(opening)[:_SHORTEST] for opening in _POSSIBLE_OPENING.findall(lines)]
    return len(set(openings)) < len(openings)


def _folded(text: str) -> str:
    return " ".join(text.split())


def _removal(text: str, start: int, end: int) -> Edit:
    """Return the edit that removes a paragraph with its blank line, unless its neighbours would then join."""
    is_followed_closely = bool(text[end : end + 1].strip())
    if not is_followed_closely:
        start = _before_line_ends(text, start)
    return Edit(start, _before_line_ends(text, end), "")


def _before_line_ends(text: str, offset: int) -> int:
    while offset > 0 and text[offset - 1] in "\r\n":
        offset -= 1
    return offset


RULE = PassageRule(
    name="repeated-paragraph",
    severity="hint",
    finds="A paragraph of 60 characters or more that stands twice. Paragraphs under template logic are left "
    "alone, as only one of them may be sent.",
    why="You pay for both copies, and a later edit may reach only one of them.",
    example=Example(
        "Name the source of each figure that you give, or say that it has none.\n\nBe brief.\n\n"
        "Name the source of each figure that you give, or say that it has none.\n",
        "The last paragraph repeats the first.",
    ),
    fix_safety="Only offered in the editor, because a repetition may be there for emphasis.",
    find=find,
    fix_title="Remove the repeated paragraph",
)

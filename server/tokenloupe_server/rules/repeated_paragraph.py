"""The repeated-paragraph rule finds a paragraph that stands twice in one text."""

from collections.abc import Iterator

from tokenloupe_server.rules.base import Edit, Passage, Problem
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.syntax.markdown import RegionKind
from tokenloupe_server.syntax.prose import MASK

_SHORTEST = 60
"""In characters of prose. Shorter paragraphs are labels and refrains, which repeat for a reason."""


def find(passage: Passage) -> Iterator[Problem]:
    first_at: dict[str, int] = {}
    for _, start, end in passage.regions_of(RegionKind.PARAGRAPH):
        text, prose = passage.text[start:end], passage.prose[start:end]
        # Under template logic, only one of the two may ever be sent.
        if len(prose.replace(MASK, "").strip()) < _SHORTEST or "{%" in text or "{{#" in text:
            continue
        first = first_at.setdefault(" ".join(text.split()), start)
        if first != start:
            line = passage.whole.index.line_of(passage.base + first) + 1
            where = f"line {line}{' of this string' if passage.literal else ''}"
            previous_end, own_end = _end_of_text(passage.text, start), _end_of_text(passage.text, end)
            # Take its blank line along, unless that is all that parts its neighbours.
            is_followed_closely = passage.text[end : end + 1].strip()
            edit = Edit(start if is_followed_closely else previous_end, own_end, "")
            yield Problem(start, own_end, f"This paragraph repeats the one on {where}.", [edit])


def _end_of_text(text: str, at: int) -> int:
    while at and text[at - 1] in "\r\n":
        at -= 1
    return at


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

"""The over-growth rule finds a file, or an agent's start, that has grown more than is allowed."""

from collections.abc import Sequence
from typing import NamedTuple

from tokenloupe_server.formatting import amount, clipped, figure, share
from tokenloupe_server.rules.rule import Example, Rule

RULE = Rule(
    name="over-growth",
    severity="error",
    finds="More growth since a git revision than `growth` allows, in a file of `[[files]]` or in what an agent of "
    "`[context]` loads at the start. Only `tokenloupe check --since REV` judges it. A new file is exempt from a "
    "percentage, but not from a number of tokens.",
    why="A budget fails the one change that happens to cross it. A limit on growth fails the change that adds a "
    "lot, while it is still in review.",
    example=Example(
        "",
        'With `growth = "10%"`, a prompt that went from 1,000 tokens to 1,200 is reported at the section that grew '
        "most.",
    ),
)
_PARTS_NAMED = 3


class Growth(NamedTuple):
    """How a count has moved."""

    before: int
    after: int
    estimate: bool

    @property
    def change(self) -> int:
        """The count now, less the count before."""
        return self.after - self.before


def message(subject: str, growth: Growth, since: str, limit: str, parts: Sequence[tuple[str, int]]) -> str:
    """Return the words of a finding. `parts` are the sections or files that grew, with their change, largest first."""
    grown = amount(growth.change, estimate=growth.estimate)
    if growth.before:
        grown += f" ({share(growth.change, growth.before)})"
    text = (
        f"{subject} grew by {grown} since {since}, from {figure(growth.before, growth.estimate)} to "
        f"{figure(growth.after, growth.estimate)}; the limit is {limit}."
    )
    named = ", ".join(f"“{clipped(name, 60)}” (+{change:,})" for name, change in parts[:_PARTS_NAMED])
    return f"{text} Most growth: {named}." if named else text

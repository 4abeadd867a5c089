"""The not-counted rule reports text that is past a limit, or that the tokenizer refuses."""

from collections.abc import Mapping

from tokenloupe.cancellation import checkpoint
from tokenloupe.errors import NotCountedError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.rules.base import Finding
from tokenloupe_server.rules.rule import Example, Rule

RULE = Rule(
    name="not-counted",
    severity="warning",
    finds="Text that is past one of Tokenloupe's limits, or that the tokenizer refuses.",
    why="A count that failed is never shown as 0, so that a file cannot pass its budget by accident.",
    example=Example(
        "",
        "A file with more than a million spaces in a row is refused by `o200k_base`. The finding stands where "
        "the refused text starts, and gives the reason.",
    ),
)
NAME = RULE.name
_MARKED = 80


def find(text: IndexedText, severities: Mapping[str, str]) -> Finding | None:
    """At the first stretch that is refused."""
    for number, page in enumerate(text.index.parts):
        checkpoint()
        try:
            page.count()
        except NotCountedError as error:
            refused = next(place for place, block in enumerate(page.parts) if not block.is_counted)
            return at(
                text, text.index.before(number).characters + page.before(refused).characters, str(error), severities
            )
    return None


def at(text: IndexedText, start: int, reason: str, severities: Mapping[str, str]) -> Finding:
    end = min(start + _MARKED, max(start, text.index.line_end(text.index.line_of(start))))
    return Finding(NAME, RULE.severity_in(severities), start, end, f"Not counted: {reason}.")

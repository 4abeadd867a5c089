"""not-counted: text past a limit, or that the engine refuses. A failure is said aloud, and never shown as 0."""

from collections.abc import Mapping

from tokenloupe.cancellation import checkpoint
from tokenloupe.errors import NotCountedError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.rules.base import Finding

NAME, SEVERITY = "not-counted", "warning"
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
    return Finding(NAME, severities.get(NAME, SEVERITY), start, end, f"Not counted: {reason}.")

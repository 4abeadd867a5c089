"""The over-budget rule finds the place where a file crosses its budget."""

from bisect import bisect_right
from collections.abc import Mapping
from heapq import nlargest

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.block import Unit
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.formatting import amount, clipped, figure
from tokenloupe_server.rules.base import Finding
from tokenloupe_server.rules.rule import Example, Rule
from tokenloupe_server.syntax.source_file import SourceFile

RULE = Rule(
    name="over-budget",
    severity="error",
    finds="The place where a file crosses the `budget` in your settings. The message gives the excess and the "
    "largest sections.",
    why="Prompts grow a little with each change. A budget makes the growth visible before it costs money or "
    "fills the context window.",
    example=Example(
        "# Tone\n\nBe kind, and keep each answer as short as you can.\n",
        "With `budget = 10`, the finding starts at the first token that does not fit.",
    ),
)
NAME = RULE.name
_SECTIONS_NAMED = 3


def used(text: IndexedText, unit: str, start: int = 0, end: int | None = None) -> int:
    """How much of a budget's unit the text, or a run of its lines, takes."""
    checkpoint()
    end = len(text) if end is None else end
    if unit == "tokens":
        return text.count(start, end)
    if unit == "lines":
        index = text.index
        return (index.line_total() if end == len(text) else index.line_of(end)) - index.line_of(start)
    return text.index.extent_to(end).bytes - text.index.extent_to(start).bytes if unit == "bytes" else end - start


def find(file: SourceFile, limits: Mapping[str, int], severities: Mapping[str, str]) -> list[Finding]:
    """Return a finding for each limit that the file crosses. The limits are by unit, such as "tokens"."""
    if RULE.severity_in(severities) == "off":
        return []
    text, findings = file.text, []
    for unit, limit in limits.items():
        total = used(text, unit)
        if total <= limit:
            continue
        estimate = unit == "tokens" and text.engine.estimate
        message = (
            f"Over budget from here, by {amount(total - limit, unit[:-1], estimate)}: "
            f"{figure(total, estimate)} of {limit:,}{f' with {text.engine.name}' if unit == 'tokens' else ''}."
        )
        start = _crossing(text, unit, limit)
        end = max(start, text.index.line_end(text.index.line_of(start)))
        message += _largest(file, unit, estimate)
        findings.append(Finding(NAME, RULE.severity_in(severities), start, end, message))
    return findings


def _crossing(text: IndexedText, unit: str, limit: int) -> int:
    """The first character that does not fit."""
    if unit == "tokens":
        return bisect_right(range(1, len(text)), limit, key=lambda end: text.count(0, end))
    if unit == "lines":
        return text.index.line_start(limit)
    return text.index.offset_at(Unit.BYTES, limit) if unit == "bytes" else limit


def _largest(file: SourceFile, unit: str, estimate: bool) -> str:
    """By their own text, without subsections, or the title of the document would always come first."""
    costs = [(used(file.text, unit, part.start, part.own_end), part.title) for part in file.sections()]
    largest = nlargest(_SECTIONS_NAMED, costs, key=lambda cost: cost[0])
    named = ", ".join(f"“{clipped(title)}” ({figure(cost, estimate)})" for cost, title in largest)
    return f" Largest sections: {named}." if named else ""

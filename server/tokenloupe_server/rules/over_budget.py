"""The over-budget rule finds the place where a file crosses its budget."""

from bisect import bisect_right
from collections.abc import Mapping

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.block import Unit
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.formatting import amount, clipped, figure
from tokenloupe_server.rules.base import Finding
from tokenloupe_server.rules.rule import Example, Rule
from tokenloupe_server.syntax.sections import Section
from tokenloupe_server.syntax.source_file import SourceFile

_SECTIONS_NAMED = 3
_NEARLY_ALL = 0.9


def used(text: IndexedText, unit: str, start: int = 0, end: int | None = None) -> int:
    """Return how much of a budget's unit the text, or a run of its lines, takes."""
    checkpoint()
    index = text.index
    if end is None:
        end = len(text)
    if unit == "tokens":
        return text.count(start, end)
    if unit == "lines":
        lines_to_end = index.line_total() if end == len(text) else index.line_of(end)
        return lines_to_end - index.line_of(start)
    if unit == "bytes":
        return index.extent_to(end).bytes - index.extent_to(start).bytes
    return end - start


def find(file: SourceFile, limits: Mapping[str, int], severities: Mapping[str, str]) -> list[Finding]:
    """Return a finding for each limit that the file crosses. The limits are by unit, such as "tokens"."""
    severity = RULE.severity_in(severities)
    if severity == "off":
        return []
    text, findings = file.text, []
    for unit, limit in limits.items():
        total = used(text, unit)
        if total <= limit:
            continue
        estimate = unit == "tokens" and text.engine.estimate
        excess = amount(total - limit, unit.removesuffix("s"), estimate)
        tokenizer = f" with {text.engine.name}" if unit == "tokens" else ""
        message = f"Over budget from here, by {excess}: {figure(total, estimate)} of {limit:,}{tokenizer}."
        if largest := _largest_sections(file, unit, total):
            names = (f"“{clipped(section.title)}” ({figure(size, estimate)})" for size, section in largest)
            message += f" Largest sections: {', '.join(names)}."
        start = _crossing(text, unit, limit)
        line_end = text.index.line_end(text.index.line_of(start))
        findings.append(Finding(RULE.name, severity, start, max(start, line_end), message))
    return findings


def _crossing(text: IndexedText, unit: str, limit: int) -> int:
    """Return the first character that does not fit."""
    if unit == "tokens":
        return bisect_right(range(1, len(text)), limit, key=lambda end: text.count(0, end))
    if unit == "lines":
        return text.index.line_start(limit)
    if unit == "bytes":
        return text.index.offset_at(Unit.BYTES, limit)
    return limit


def _largest_sections(file: SourceFile, unit: str, total: int) -> list[tuple[int, Section]]:
    """Return the sections to trim first, each after its size with its subsections. None of them holds another."""
    sized = [(used(file.text, unit, section.start, section.end), section) for section in file.sections()]
    sized.sort(key=lambda each: each[0], reverse=True)
    largest: list[tuple[int, Section]] = []
    for size, section in sized:
        # A title over the whole file says nothing about where to look.
        holds_nearly_all = section.own_end < section.end and size >= _NEARLY_ALL * total
        is_in_one_named = any(named.start <= section.start < named.end for _, named in largest)
        if not holds_nearly_all and not is_in_one_named:
            largest.append((size, section))
        if len(largest) == _SECTIONS_NAMED:
            break
    return largest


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

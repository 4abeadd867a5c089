"""Tells whether a line is laid out in columns. Rendered Markdown loses them, but a model sees them."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from tokenloupe.text.unicode import LINE_END

_LONGEST_ROW = 400
_WIDE_GAP = re.compile(r"\S  ++\S")
_GAP = re.compile(r"(?P<spaces> ++)(?=(?P<word>\S+))")
_LAYOUT = re.compile(
    r"^ +\d+  "  # a numbered listing
    r"|^[0-9a-f]{32,}+  "  # a checksum, which needs two spaces before its file's name
    r"|\S {12,}+\S"  # a gap too wide to be a slip
    r"|^(?:\S*\d\S* +)*(?:INFO|WARN)  "  # the level of a line in a log, padded to five letters
)
# A lone row has no neighbour to line up with: it has two wide gaps, or a figure set apart at one end.
_ROW = re.compile(r"\S {3,}+\S.*?\S {3,}+\S|^\d[\d.,:/-]*+(?<!\.)  |\S  +\d\S*+ *$")
# Fields of one word each, with a wide gap between every two.
_FIELDS = re.compile(r"\w\S*+(?:  ++\S++)++ *")
_SENTENCE_ENDS = (".", "!", "?", "。")


class _Gap(NamedTuple):
    width: int
    words_before: int
    follows_label: bool
    columns: frozenset[tuple[str, int]]
    """Where the next word starts and, if it is a figure, ends; in characters, and in cells on a screen."""


def is_laid_out(text: str, offset: int) -> bool:
    """Return whether the line that holds this offset has wide gaps that look deliberate."""
    lines_before = LINE_END.split(text[max(0, offset - 2 * _LONGEST_ROW) : offset])
    lines_after = LINE_END.split(text[offset : offset + 2 * _LONGEST_ROW], maxsplit=2)
    line = lines_before[-1] + lines_after[0]
    if len(line) > _LONGEST_ROW or not _WIDE_GAP.search(line):
        return False
    if _LAYOUT.search(line):
        return True
    if _ROW.search(line) and not line.rstrip().endswith(_SENTENCE_ENDS):
        return True
    neighbours = lines_before[-2:-1] + lines_after[1:2]
    if not any(neighbours):
        return False
    if _FIELDS.fullmatch(line) and any(_FIELDS.fullmatch(neighbour) for neighbour in neighbours):
        return True
    wide_gaps = [gap for gap in _gaps(line) if gap.width > 1 and gap.words_before > 0]
    other_gaps = (gap for neighbour in neighbours for gap in _gaps(neighbour))
    return any(_line_up(gap, other) for other in other_gaps for gap in wide_gaps)


def _line_up(wide_gap: _Gap, other: _Gap) -> bool:
    if wide_gap.columns.isdisjoint(other.columns):
        return False
    # A word starts in any given column by chance, so a gap of one space needs further evidence.
    return (
        other.width > 1
        or wide_gap.width > 2
        or wide_gap.words_before == other.words_before
        or (wide_gap.follows_label and other.follows_label)
    )


def _gaps(line: str) -> Iterator[_Gap]:
    words_before = 0 if line.startswith(" ") else 1
    for gap in _GAP.finditer(line):
        columns = {("start", gap.end()), ("start cell", _cells(line[: gap.end()]))}
        if gap["word"][-1].isdigit():
            columns |= {("end", gap.end("word")), ("end cell", _cells(line[: gap.end("word")]))}
        follows_label = line.endswith((":", "="), 0, gap.start()) or gap["word"] in ("=", ":", "-", "->", "#")
        yield _Gap(len(gap["spaces"]), words_before, follows_label, frozenset(columns))
        words_before += 1


def _cells(text: str) -> int:
    """Return the width of a text on a screen, where an East Asian character takes two cells."""
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)

"""The double-space rule finds repeated spaces inside prose."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.unicode import LINE_END
from tokenloupe_server.rules.base import Edit, Passage, Problem
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.syntax.markdown import RegionKind

_REPEATED = re.compile(r"(?<=\S) {2,}+(?=\S)")
_GAP = re.compile(r"( +)(?=(\S+))")
# Drawn tables, numbered listings, and gaps too wide to be a slip, as in pasted terminal output;
# and strings in code that has no fence.
_LAYOUT = re.compile(r"[|\u2500-\u259f]|^ +\d+  |\S {12,}+\S|^\s{4,}+[a-z].*\"|= ?[\"']")
_LONGEST_ROW = 400


class _Gap(NamedTuple):
    width: int
    after_label: bool
    columns: frozenset[tuple[str, int]]
    """Where the next word starts and, if it is a figure, ends; by characters, and by cells on a screen."""


def find(passage: Passage) -> Iterator[Problem]:
    for region in passage.regions_of(RegionKind.PARAGRAPH, RegionKind.NESTED_PARAGRAPH, RegionKind.HEADING):
        if not _REPEATED.search(passage.prose, region.start, region.end):
            continue
        for start, end in passage.lines_of(region):
            checkpoint()
            runs = list(_REPEATED.finditer(passage.prose, start, end))
            if runs and not _is_laid_out(passage.text, start, end):
                for run in runs:
                    edit = Edit(run.start() + 1, run.end(), "")
                    yield Problem(*run.span(), f"{len(run[0])} spaces in a row.", [edit])


def _is_laid_out(text: str, start: int, end: int) -> bool:
    if end - start > _LONGEST_ROW:
        return False
    line = text[start:end]
    above = LINE_END.split(text[max(0, start - _LONGEST_ROW) : start])[-2:-1]
    below = LINE_END.split(text[end : end + _LONGEST_ROW], maxsplit=2)[1:2]
    wide = [gap for gap in _gaps(line, indentation=False) if gap.width > 1]
    return bool(_LAYOUT.search(line)) or any(
        # A word starts in any given column by chance, so a single space counts only with some other sign.
        gap.columns & other.columns and (other.width > 1 or gap.width > 2 or (gap.after_label and other.after_label))
        for neighbour in above + below
        for other in _gaps(neighbour, indentation=True)
        for gap in wide
    )


def _gaps(line: str, indentation: bool) -> Iterator[_Gap]:
    for found in _GAP.finditer(line):
        if found.start() or indentation:
            edges = [("start", found.end()), *[("end", found.end(2))] * found[2][-1].isdigit()]
            cells = [(f"{edge} cell", _cells(line[:at])) for edge, at in edges]
            before = line[: found.start()]
            is_label = before.endswith((":", "=")) or found[2] in ("=", ":", "-", "->", "#")
            yield _Gap(len(found[1]), is_label, frozenset(edges + cells))


def _cells(text: str) -> int:
    wide = 0 if text.isascii() else sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide


RULE = PassageRule(
    name="double-space",
    severity="information",
    finds="Two or more spaces in a row inside a sentence. Lines that are laid out in columns are left alone.",
    why="Most tokenizers join one space to the next word for free. Further spaces cost a token and say nothing.",
    example=Example(
        "Keep the answer  short.\n",
        "The second space before “short” costs a token.",
    ),
    fix_safety="Safe. It leaves one space, and only in plain prose.",
    find=find,
    fix_title="Use one space",
    fix_is_safe=True,
)

"""The padded-table rule finds spaces and dashes that only line up a Markdown table."""

import re
from collections.abc import Iterator

from tokenloupe_server.rules.base import Edit, Problem
from tokenloupe_server.rules.passages import Passage
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.syntax.markdown import RegionKind

_PADDING = re.compile(r"(?<=\|) {2,}+(?=\S)|(?<=\S) {2,}+(?=\|)")
_DASHES = re.compile("-{4,}")


def find(passage: Passage) -> Iterator[Problem]:
    if "|  " not in passage.unfenced_text and "  |" not in passage.unfenced_text:
        return
    for table in passage.regions_of(RegionKind.TABLE):
        if not _PADDING.search(passage.unfenced_text, table.start, table.end):
            continue
        padding = _PADDING.finditer(passage.plain_prose, table.start, table.end)
        edits = [Edit(run.start() + 1, run.end(), "") for run in padding]
        if edits:
            header, delimiter_row, *_ = passage.lines_of(table)
            dashes = _DASHES.finditer(passage.plain_prose, *delimiter_row)
            edits += [Edit(run.start() + 3, run.end(), "") for run in dashes]
            yield Problem(*header, "This table is padded to line up.", sorted(edits))


RULE = PassageRule(
    name="padded-table",
    severity="hint",
    finds="Spaces and dashes that only line up the source of a Markdown table.",
    why="Each padded cell costs about one more token, and the table renders the same without the padding.",
    example=Example(
        "| Name     | Use        |\n|----------|------------|\n| search   | find files |\n",
        "The fix gives rows such as `| search | find files |`.",
    ),
    fix_safety="Safe. The cells keep their text. A formatter such as Prettier puts the padding back.",
    find=find,
    fix_title="Remove the table's padding",
    fix_is_safe=True,
)

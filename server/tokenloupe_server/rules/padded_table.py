"""The padded-table rule finds spaces and dashes that only line up a Markdown table."""

import re
from collections.abc import Iterator

from tokenloupe_server.rules.base import Edit, Passage, Problem
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.syntax.markdown import RegionKind

_PADDING = re.compile(r"(?<=\|)(?<!\\\|) {2,}+(?=\S)|(?<=\S) {2,}+(?=\|)")
_DASHES = re.compile("-{4,}")


def find(passage: Passage) -> Iterator[Problem]:
    for table in passage.regions_of(RegionKind.TABLE):
        padding = _PADDING.finditer(passage.prose, table.start, table.end)
        edits = [Edit(run.start() + 1, run.end(), "") for run in padding]
        if edits:
            header, delimiter, *_ = passage.lines_of(table)
            edits += [Edit(run.start() + 3, run.end(), "") for run in _DASHES.finditer(passage.prose, *delimiter)]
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

"""padded-table: spaces and dashes that only line up the source of a Markdown table. It renders the same without."""

import re
from collections.abc import Iterator

from tokenloupe_server.rules.base import Edit, Passage, Problem, Rule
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


RULE = Rule("padded-table", "hint", find, fix="Remove the table's padding", safe=True)

"""The double-space rule finds repeated spaces inside prose."""

import re
from collections.abc import Iterator

from tokenloupe.cancellation import checkpoint
from tokenloupe_server.rules.base import Edit, Problem
from tokenloupe_server.rules.columns import is_laid_out
from tokenloupe_server.rules.passages import Passage
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.syntax.markdown import PARAGRAPHS

_REPEATED = re.compile(r"  (?<=\S  ) *+(?=\S)")
# Starting with the spaces makes the search fast. Gaps in tables, after list marks and before comments need no parse.
_CANDIDATE = re.compile(r"  (?<=[^\s|]  )(?<!\n[-*]  )(?<!\n\d\.  ) *+(?![\s|]|# |//)")


def find(passage: Passage) -> Iterator[Problem]:
    if not _CANDIDATE.search(passage.unfenced_text):
        return
    for paragraph in passage.regions_of(*PARAGRAPHS):
        if not _REPEATED.search(passage.unfenced_text, paragraph.start, paragraph.end):
            continue
        for start, end in passage.lines_of(paragraph):
            checkpoint()
            runs = list(_REPEATED.finditer(passage.plain_prose, start, end))
            if runs and not is_laid_out(passage.text, start):
                for run in runs:
                    edit = Edit(run.start() + 1, run.end(), "")
                    yield Problem(run.start(), run.end(), f"{len(run[0])} spaces in a row.", [edit])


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

"""indented-string: the indentation of the source, sent to the model with every line of a multi-line string.

The fix is only offered, because it changes the string's value and moves its lines to the left margin.
"""

import os
from collections.abc import Iterator

from tokenloupe_server.formatting import amount
from tokenloupe_server.rules.base import Edit, Passage, Problem, Rule
from tokenloupe_server.syntax.strings.literal import INDENT


def find(passage: Passage) -> Iterator[Problem]:
    literal = passage.literal
    if literal is None or not literal.runs_over_lines:
        return
    lines = [line for line in INDENT.finditer(passage.text) if line.start() or line[0]]
    # A placeholder is the line's text too, and ends its indentation.
    holes = set(literal.placeholders)
    indents = [(line, next((at for at in range(*line.span()) if at in holes), line.end())) for line in lines]
    filled = [passage.text[line.start() : end] for line, end in indents if line[1] or end in holes]
    margin = os.path.commonprefix(filled)  # noqa: RUF071 - not paths
    if len(margin.expandtabs(4)) < 2:
        return
    edits = [
        Edit(line.start(), min(end, line.start() + len(margin)), "") for line, end in indents if end > line.start()
    ]
    message = f"The source's indentation is sent with {amount(len(filled), 'line')} of this string."
    yield Problem(edits[0].start, edits[0].end, message, edits)


RULE = Rule("indented-string", "information", find, fix="Remove the indentation from the string")

"""The indented-string rule finds source indentation that is sent with a multi-line string."""

import os
from collections.abc import Iterator

from tokenloupe_server.formatting import amount
from tokenloupe_server.rules.base import Edit, Passage, Problem
from tokenloupe_server.rules.rule import Example, PassageRule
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


RULE = PassageRule(
    name="indented-string",
    severity="information",
    finds="The indentation of source code inside a multi-line string.",
    why="The model is sent that indentation with every line. It costs about a token a line, and in Markdown "
    "it turns text into a code block.",
    example=Example(
        'def system_prompt():\n    return """\n        You are a careful assistant.\n'
        '        Answer in one short paragraph.\n    """\n',
        "Both lines are sent with eight spaces before them.",
        file_name="prompts.py",
    ),
    fix_safety="Only offered in the editor, because it changes the string's value and moves its lines to the left "
    "margin. Python's `textwrap.dedent` saves the same tokens and keeps the layout.",
    find=find,
    fix_title="Remove the indentation from the string",
)

"""The indented-string rule finds source indentation that is sent with a multi-line string."""

import os
from bisect import bisect_left
from collections.abc import Iterator

from tokenloupe_server.formatting import amount
from tokenloupe_server.rules.base import Edit, Problem
from tokenloupe_server.rules.passages import Passage
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.syntax.strings.pieces import INDENT


def find(passage: Passage) -> Iterator[Problem]:
    literal, text = passage.literal, passage.text
    if literal is None or not literal.runs_over_lines or not passage.is_markdown:
        return
    indentations = []
    of_filled_lines = []
    for line in INDENT.finditer(text):
        start, end = line.span()
        if end == 0:
            continue  # the first line starts at the quote
        # A placeholder is the line's text too, and ends its indentation.
        number = bisect_left(literal.placeholders, start)
        has_placeholder = number < len(literal.placeholders) and literal.placeholders[number] <= end
        if has_placeholder:
            end = literal.placeholders[number]
        indentations.append((start, end))
        if has_placeholder or line["first_character"]:
            of_filled_lines.append(text[start:end])
    margin = os.path.commonprefix(of_filled_lines)  # noqa: RUF071 - not paths
    if len(margin.expandtabs(4)) < 2:
        return
    edits = [Edit(start, min(end, start + len(margin)), "") for start, end in indentations if end > start]
    message = f"The source's indentation is sent with {amount(len(of_filled_lines), 'line')} of this string."
    yield Problem(edits[0].start, edits[0].end, message, edits)


RULE = PassageRule(
    name="indented-string",
    severity="information",
    finds="The indentation of source code inside a multi-line string.",
    why="The model is sent that indentation with every line. It costs about a token a line, and in Markdown "
    "it turns text into a code block.",
    example=Example(
        'def ask():\n    prompt = """\n        You are a careful assistant.\n'
        '        Answer in one short paragraph.\n    """\n',
        "Both lines are sent with eight spaces before them.",
        file_name="prompts.py",
    ),
    fix_safety="Only offered in the editor, because it changes the string's value and moves its lines to the left "
    "margin. Python's `textwrap.dedent` saves the same tokens and keeps the layout.",
    find=find,
    fix_title="Remove the indentation from the string",
)

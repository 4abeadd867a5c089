"""Applies the safe fixes to files, or prints them as patches."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tokenloupe import TokenloupeError
from tokenloupe_server.analysis import Analysis, Input, Messages
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.inputs import read_input
from tokenloupe_server.cli.output import say
from tokenloupe_server.cli.patch import unified_patch
from tokenloupe_server.cli.workers import each_result
from tokenloupe_server.project.reading import Decoded
from tokenloupe_server.project.writing import rewrite_text
from tokenloupe_server.render.escaping import printable
from tokenloupe_server.render.findings import fixed_line
from tokenloupe_server.syntax.edits import apply_edits


class _Fixed(NamedTuple):
    original: Decoded
    text: str
    report: str


def fix(context: CliContext, inputs: Sequence[Input], writes: bool, prints_patch: bool) -> None:
    """Work out the fixes of all inputs, and then write them. No worker writes, so none leaves a file half fixed."""
    written: set[Path | None] = set()
    for input, found in each_result(context, "Fixing", _fixed, inputs):
        with context.attempt() as messages:
            # Under another name, this file may have been written since it was read.
            fixed = _fixed(context.analysis, input, messages) if input.real_path in written else found
            if fixed and writes:
                _write(input, fixed)
                written.add(input.real_path)
            if fixed and prints_patch:
                _print_patch(input, fixed)
    context.analysis.notice_changes()


def _fixed(analysis: Analysis, input: Input, messages: Messages) -> _Fixed | None:
    content = read_input(analysis, input, messages)
    fixes = content and analysis.safe_fixes(input, content.text)
    if not content or not fixes or not fixes.edits:
        return None
    if content.guessed:
        messages.notes.append(f"{input.name} was not fixed, as its encoding is a guess; name it with --encoding")
        return None
    return _Fixed(content, apply_edits(content.text, fixes.edits), fixed_line(input.name, fixes))


def _write(input: Input, fixed: _Fixed) -> None:
    if input.content is not None:
        raise TokenloupeError("--fix needs a file to write to; --diff shows the fixes")
    rewrite_text(Path(input.name), fixed.original, fixed.text)
    say(fixed.report)


def _print_patch(input: Input, fixed: _Fixed) -> None:
    """Give a pipe the file's own bytes, so that the patch applies, and a terminal only what is safe to show."""
    if sys.stdout.isatty():
        patch = unified_patch(input.name, Decoded(fixed.original.text), fixed.text)
        sys.stdout.write(printable(patch.decode(errors="replace"), keep="\n\t"))
    else:
        sys.stdout.buffer.write(unified_patch(input.name, fixed.original, fixed.text))

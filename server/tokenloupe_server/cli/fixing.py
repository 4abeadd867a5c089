"""Checks files with their fixes applied, and writes those or makes patches of them."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tokenloupe import TokenloupeError
from tokenloupe_server.analysis import Analysis, Input, Messages
from tokenloupe_server.cli.inputs import read_input
from tokenloupe_server.cli.workers import Outcome, run_all, run_one
from tokenloupe_server.project.listing import real_path
from tokenloupe_server.project.reading import Decoded
from tokenloupe_server.project.writing import rewrite_text

if TYPE_CHECKING:
    from tokenloupe_server.analysis import FileCheck, FixedText


@dataclass(frozen=True)
class CheckOptions:
    fix: bool
    diff: bool
    since: str | None


@dataclass(frozen=True)
class Checked:
    """With --fix, the findings are those that are left."""

    file: FileCheck
    original: Decoded | None = None
    fixed: FixedText | None = None


def check_inputs(
    analysis: Analysis, inputs: Sequence[Input], options: CheckOptions
) -> Generator[Outcome[Checked], None, None]:
    """Yield what is found in each input, in order. Only this process writes, so no worker leaves a file half fixed."""
    work = partial(_check_input, options)
    written: set[Path] = set()
    with closing(run_all(work, analysis, inputs)) as outcomes:
        for input, outcome in zip(inputs, outcomes, strict=True):
            if written and input.path and real_path(input.path) in written:
                # Under another name, this file was fixed since a worker may have read it.
                outcome = run_one(work, analysis, input)
            checked = outcome.result
            if options.fix and checked and checked.original and checked.fixed:
                try:
                    written.add(_write(input, checked.original, checked.fixed.text))
                except TokenloupeError as error:
                    # The file is as it was, so its findings are too.
                    outcome = run_one(partial(_check_input, replace(options, fix=False, diff=False)), analysis, input)
                    outcome.messages.errors.append(str(error))
            yield outcome


def _check_input(options: CheckOptions, analysis: Analysis, input: Input, messages: Messages) -> Checked | None:
    content = Decoded("") if input.outside_link else read_input(analysis, input, messages)
    if content is None:
        return None
    fixed = analysis.fixed(input, content.text) if options.fix or options.diff else None
    if fixed and content.guessed:
        messages.notes.append(f"{input.name} was not fixed, as its encoding is a guess; name it with --encoding")
        fixed = None
    file = analysis.check(input, fixed.text if fixed and options.fix else content.text, options.since, messages)
    if content.guessed:
        file = replace(file, findings=[replace(finding, is_fixable=False) for finding in file.findings])
    return Checked(file, content, fixed) if fixed else Checked(file)


def _write(input: Input, original: Decoded, text: str) -> Path:
    """Write a file's fixed text, and return its real path."""
    if input.path is None:
        raise TokenloupeError("--fix needs a file to write to; --diff shows the fixes")
    rewrite_text(Path(input.name), original, text)
    return real_path(input.path)

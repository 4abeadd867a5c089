"""Results go to standard output; messages and progress go to standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tokenloupe_server.render.escaping import printable

FINE, FINDINGS, FAILED = 0, 1, 2

Progress = Callable[[int, int | None], None]
"""Is told how much is done, and of how much."""

_SECONDS_BEFORE_PROGRESS = 0.5


def say(message: str) -> None:
    """Print a message that is not part of the result."""
    print(f"tokenloupe: {printable(message)}", file=sys.stderr)


def print_json(record: object) -> None:
    """Print a result as JSON, indented for a person and compact for a pipe."""
    print(json.dumps(record, indent=2 if sys.stdout.isatty() else None))


@contextmanager
def progress(title: str) -> Iterator[Progress]:
    """Show a progress bar on a terminal, and give the function that moves it."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, TaskProgressColumn, TextColumn
    from rich.progress import Progress as ProgressBar

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with ProgressBar(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(title), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def progress_if_long(title: str) -> Iterator[Progress]:
    """Like `progress`, but the bar appears only once the work has taken a while."""
    shown_from = time.monotonic() + _SECONDS_BEFORE_PROGRESS
    move_bar: Progress | None = None

    def report(done: int, total: int | None) -> None:
        nonlocal move_bar
        if move_bar is None and time.monotonic() >= shown_from:
            move_bar = stack.enter_context(progress(title))
        if move_bar:
            move_bar(done, total)

    with ExitStack() as stack:
        yield report


def report_written(output: Path, output_format: str) -> None:
    """Say which file a command has written."""
    if output_format == "json":
        print_json({"output": str(output)})
    else:
        say(f"wrote {output}")

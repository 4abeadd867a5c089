"""Results go to standard output; messages and progress go to standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tokenloupe.cancellation import at_each_checkpoint
from tokenloupe_server.render.escaping import printable

if TYPE_CHECKING:
    import rich.progress

FINE, FINDINGS, FAILED = 0, 1, 2

Progress = Callable[[int, int | None], None]
"""Is told how much is done, and of how much."""

_SECONDS_BEFORE_PROGRESS = 0.5
_SECONDS_BETWEEN_DRAWINGS = 0.1


def say(message: str) -> None:
    """Print a message that is not part of the result."""
    print(f"tokenloupe: {printable(message)}", file=sys.stderr)


def print_json(record: object) -> None:
    """Print a result as JSON, indented for a person and compact for a pipe."""
    print(json.dumps(record, indent=2 if sys.stdout.isatty() else None))


@contextmanager
def progress(title: str, at_once: bool = False) -> Iterator[Progress]:
    """Show a progress bar on a terminal once the work has taken a while, and give the function that moves it.

    It is drawn at the work's checkpoints, and not by a thread, because workers may be forked meanwhile.
    """
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    next_drawing = time.monotonic() + (0 if at_once else _SECONDS_BEFORE_PROGRESS)
    bar = None
    reported: dict[str, int | None] = {}

    def draw() -> None:
        nonlocal bar, next_drawing
        if time.monotonic() >= next_drawing:
            bar = bar or stack.enter_context(_progress_bar(title))
            bar.update(bar.task_ids[0], completed=reported.get("done"), total=reported.get("total"), refresh=True)
            next_drawing = time.monotonic() + _SECONDS_BETWEEN_DRAWINGS

    def report(done: int, total: int | None) -> None:
        reported.update(done=done, total=total)
        draw()

    with ExitStack() as stack, at_each_checkpoint(draw):
        yield report


def _progress_bar(title: str) -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task(printable(title), total=None)
    return bar


def report_written(output: Path, output_format: str) -> None:
    """Say which file a command has written."""
    if output_format == "json":
        print_json({"output": str(output)})
    else:
        say(f"wrote {output}")

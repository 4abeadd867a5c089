"""Results go to standard output; messages and progress go to standard error."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tokenloupe_server.render.escaping import printable

FINE, FINDINGS, FAILED = 0, 1, 2


def say(message: str) -> None:
    print(f"tokenloupe: {printable(message)}", file=sys.stderr)


def print_json(record: object) -> None:
    print(json.dumps(record, indent=2 if sys.stdout.isatty() else None))


@contextmanager
def progress(title: str, is_long: bool = True) -> Iterator[Callable[[int, int | None], None]]:
    """Gives a function to tell how much is done, of how much. Only a terminal is shown anything."""
    if not (is_long and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(title), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def report_written(output: Path, output_format: str) -> None:
    if output_format == "json":
        print_json({"output": str(output)})
    else:
        say(f"wrote {output}")

"""Collects the results for many inputs, with their messages and a progress bar."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import TypeVar

from tokenloupe.cancellation import at_each_checkpoint
from tokenloupe_server.analysis import Input
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import progress_if_long
from tokenloupe_server.cli.workers import Outcome

T = TypeVar("T")


def each_result(
    context: CliContext, title: str, inputs: Sequence[Input], outcomes: Generator[Outcome[T], None, None]
) -> Iterator[tuple[Input, T]]:
    """Yield each input that has a result, with that result."""
    # One large file has no measure of how much is done, so its bar only shows that work goes on.
    total = len(inputs) if len(inputs) > 1 else None
    with closing(outcomes), progress_if_long(title) as report:
        for done, input in enumerate(inputs):
            with at_each_checkpoint(partial(report, done, total)):
                outcome = next(outcomes)
            context.report(outcome.messages)
            if outcome.result is not None:
                yield input, outcome.result

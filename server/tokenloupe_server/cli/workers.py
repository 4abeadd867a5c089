"""Does one piece of work for each input, on every core when there is enough of it."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from tokenloupe.cores import usable_cores
from tokenloupe.errors import TokenloupeError
from tokenloupe_server.analysis import Analysis, Input, Messages
from tokenloupe_server.cli.inputs import read_input

T = TypeVar("T")

Work = Callable[[Analysis, Input, Messages], T | None]
"""It is sent to other processes, so it is a function of a module, or a `partial` of one."""

_FEWEST_FILES = 8
_FEWEST_BYTES = 500_000
"""For less than this, starting workers costs more than it saves."""


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """What came of one input. `result` is None if the work failed, or if the input was passed over."""

    result: T | None
    messages: Messages


def run_one(work: Work[T], analysis: Analysis, input: Input) -> Outcome[T]:
    """Do the work for one input in this process."""
    messages = Messages()
    result = None
    with messages.attempt():
        result = work(analysis, input, messages)
    return Outcome(result, messages)


def run_all(work: Work[T], analysis: Analysis, inputs: Sequence[Input]) -> Generator[Outcome[T], None, None]:
    """Yield the outcome of each input, in order. Closing the iterator ends any workers."""
    is_much_work = len(inputs) >= _FEWEST_FILES and _is_much_text(inputs) and not any(map(_is_stream, inputs))
    if is_much_work:
        _load_ahead(analysis, inputs[0])
    cores = usable_cores() if is_much_work else 1
    if cores == 1:
        yield from (run_one(work, analysis, input) for input in inputs)
        return

    from tokenloupe_server.cli.worker_pool import WorkerPool

    os.environ["TOKENIZERS_PARALLELISM"] = "false"

    def died(number: int, reason: str) -> Outcome[T]:
        return Outcome(None, Messages(errors=[f"{inputs[number].name}: the process that worked on it {reason}"]))

    tasks = [(work, analysis, input) for input in inputs]
    with WorkerPool(run_one, tasks, cores) as pool:
        yield from pool.results(died)


def _load_ahead(analysis: Analysis, input: Input) -> None:
    """Load the whole tokenizer and what decoding needs, which forked workers then share."""
    with suppress(TokenloupeError):  # the input's own outcome says so
        analysis.workspace.engine(analysis.settings.settings_for(input.path)).prepare_for_much_text()
        read_input(analysis, input, Messages())


def _is_stream(input: Input) -> bool:
    """Return whether a pipe or device was named, as in `<(command)`. It can be read once, and only by this process."""
    if input.path is None or input.folder is not None:
        return False
    return os.path.exists(input.path) and not os.path.isfile(input.path)


def _is_much_text(inputs: Sequence[Input]) -> bool:
    total = 0
    for input in inputs:
        with suppress(OSError):
            total += input.path.stat().st_size if input.path else 0
        if total >= _FEWEST_BYTES:
            return True
    return False

"""Slow work runs in threads that stand aside while the editor is talking to us, and stop once it is not wanted."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from tokenloupe.cancellation import checkpoint_hook

T = TypeVar("T")

_PAUSE_SECONDS = 0.004
"""Time enough to answer a keystroke."""
_SLICE_SECONDS = 0.001
"""What work gets between pauses, so that a talkative editor cannot starve it."""


class _Abandoned(BaseException):
    """Not an Exception, so that no handler on the way out can take it for a failure."""


class Background:
    def __init__(self) -> None:
        # Threads are started only when all others are busy; the many are so that no job waits behind long ones.
        self._threads = ThreadPoolExecutor(max_workers=32)
        self._quiet_until = 0.0

    def make_way(self) -> None:
        self._quiet_until = time.monotonic() + _PAUSE_SECONDS

    def run(self, work: Callable[[], T]) -> "asyncio.Future[T]":
        """Once the future is cancelled or settled from outside, the work ends at its next checkpoint."""
        loop = asyncio.get_running_loop()
        future: asyncio.Future[T] = loop.create_future()
        slice_ends = time.monotonic() + _SLICE_SECONDS

        def at_checkpoint() -> None:
            nonlocal slice_ends
            if future.done():
                raise _Abandoned
            if slice_ends < time.monotonic() < self._quiet_until:
                time.sleep(_PAUSE_SECONDS)
                slice_ends = time.monotonic() + _SLICE_SECONDS

        def settle(outcome: Callable[[T], None] | Callable[[Exception], None], value: object) -> None:
            if not future.done():
                outcome(value)  # type: ignore[arg-type]

        def paced() -> None:
            checkpoint_hook.set(at_checkpoint)
            try:
                at_checkpoint()
                loop.call_soon_threadsafe(settle, future.set_result, work())
            except _Abandoned:
                pass
            except Exception as error:
                loop.call_soon_threadsafe(settle, future.set_exception, error)
            except BaseException:  # a panic in a library
                loop.call_soon_threadsafe(settle, future.set_exception, RuntimeError("panic"))

        self._threads.submit(copy_context().run, paced)
        return future

"""Slow work runs in threads that pause while the editor is talking to us, and stop once it is not wanted."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from tokenloupe.cancellation import at_each_checkpoint

T = TypeVar("T")

_PAUSE_SECONDS = 0.004
"""Time enough to answer a keystroke."""
_SLICE_SECONDS = 0.001
"""What work gets between pauses, so that a talkative editor cannot starve it."""


class _Abandoned(BaseException):
    """The work is no longer wanted. It is no Exception, so that nothing on the way out takes it for a failure."""


class Background:
    """The threads that do slow work."""

    def __init__(self) -> None:
        # Threads are started only when all others are busy; the many are so that no job waits behind long ones.
        self._threads = ThreadPoolExecutor(max_workers=32)
        self._paused_until = 0.0

    def pause_briefly(self) -> None:
        """Have all work pause at its next checkpoint, so that the event loop gets the GIL."""
        self._paused_until = time.monotonic() + _PAUSE_SECONDS

    def run(self, work: Callable[[], T]) -> "asyncio.Future[T]":
        """Start some work. Once its future is cancelled or settled from outside, it ends at its next checkpoint."""
        loop = asyncio.get_running_loop()
        future: asyncio.Future[T] = loop.create_future()
        slice_ends = time.monotonic() + _SLICE_SECONDS

        def at_checkpoint() -> None:
            nonlocal slice_ends
            if future.done():
                raise _Abandoned
            if slice_ends < time.monotonic() < self._paused_until:
                time.sleep(_PAUSE_SECONDS)
                slice_ends = time.monotonic() + _SLICE_SECONDS

        def settle(set_outcome: Callable[[Any], None], outcome: object) -> None:
            if not future.done():
                set_outcome(outcome)

        def in_thread() -> None:
            try:
                with at_each_checkpoint(at_checkpoint):
                    loop.call_soon_threadsafe(settle, future.set_result, work())
            except _Abandoned:
                pass
            except Exception as error:
                loop.call_soon_threadsafe(settle, future.set_exception, error)
            except BaseException:  # a panic in a library
                loop.call_soon_threadsafe(settle, future.set_exception, RuntimeError("panic"))

        self._threads.submit(in_thread)
        return future

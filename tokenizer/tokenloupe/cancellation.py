"""Lets the caller of slow work pause or abandon it, without the work knowing who called."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock, RLock

checkpoint_hook: ContextVar[Callable[[], None] | None] = ContextVar("checkpoint_hook", default=None)
_long_calls = RLock()


def checkpoint() -> None:
    """Call this about once a millisecond in any long loop. It may sleep, or raise to abandon the work."""
    if (hook := checkpoint_hook.get()) is not None:
        hook()


@contextmanager
def at_each_checkpoint(hook: Callable[[], None]) -> Iterator[None]:
    """Call `hook` at each checkpoint of the work inside the block. It may sleep, or raise to abandon the work."""
    token = checkpoint_hook.set(hook)
    try:
        hook()
        yield
    finally:
        checkpoint_hook.reset(token)


@contextmanager
def holding(lock: "Lock | RLock") -> Iterator[None]:
    """Hold a lock. Unlike `with lock`, the wait for it can be cancelled."""
    while not lock.acquire(timeout=0.01):
        checkpoint()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def long_call() -> Iterator[None]:
    """Wrap a call that cannot be stopped. They run one at a time, or each keystroke would leave another running."""
    with holding(_long_calls):
        checkpoint()
        yield

"""Lets the caller of slow work pause or abandon it, without the work knowing who called."""

from collections.abc import Callable
from contextvars import ContextVar

pace: ContextVar[Callable[[], None] | None] = ContextVar("pace", default=None)


def checkpoint() -> None:
    """Call this about once a millisecond in any long loop. It may sleep, or raise to abandon the work."""
    if (hook := pace.get()) is not None:
        hook()

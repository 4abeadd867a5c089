"""Lets a front end pause or abandon slow work."""

from collections.abc import Callable
from typing import TypeVar

from tokenloupe.cancellation import checkpoint_hook

T = TypeVar("T")


def run_with_checkpoints(work: Callable[[], T], at_checkpoint: Callable[[], None]) -> T:
    """Do the work, calling `at_checkpoint` about once a millisecond. It may sleep, or raise to abandon the work."""
    token = checkpoint_hook.set(at_checkpoint)
    try:
        at_checkpoint()
        return work()
    finally:
        checkpoint_hook.reset(token)

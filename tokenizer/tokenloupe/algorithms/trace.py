"""The record of steps that every algorithm returns."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    pieces: tuple[str, ...]
    """The state after this step."""


@dataclass(frozen=True)
class Trace:
    start: tuple[str, ...]
    """The state before the first step."""
    steps: Sequence[Step]
    ids: list[int]


def fallback_bytes(text: str) -> list[str]:
    """Return the entries that stand for raw bytes in a vocabulary with byte fallback."""
    return [f"<0x{byte:02X}>" for byte in text.encode()]

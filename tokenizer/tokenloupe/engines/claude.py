"""Estimates counts for Claude through the unofficial ctok package. Its pieces are not Claude's, so none are given."""

import sys
from collections.abc import Callable, Iterable
from functools import lru_cache, partial

from tokenloupe.cancellation import checkpoint
from tokenloupe.engines.base import LEAD_IN, Engine, TokenSpans, TraceInput
from tokenloupe.errors import NoPiecesError, TokenloupeError
from tokenloupe.text.cuts import SPACES, Cuts

_LONGEST_CACHED_TEXT = 2000


def missing_requirement() -> str:
    """Return what to install when ctok is absent. It comes with Tokenloupe wherever it can run."""
    return "the ctok package" if sys.version_info >= (3, 12) else "Python 3.12 or newer"


class ClaudeEngine(Engine):
    family = "estimate"
    cuts = Cuts(SPACES)
    longest_stretch = 1_000_000

    def __init__(self, generation: str) -> None:
        try:
            import ctok
        except ImportError:
            raise TokenloupeError(
                f"Claude estimates need {missing_requirement()}: install Tokenloupe again with it"
            ) from None
        self.name = f"claude-{generation}"
        self._count_message: Callable[[str], int] = partial(ctok.token_count, version=generation)
        # Hints ask for the same lines again at every keystroke.
        self._count_short_message = lru_cache(maxsize=2048)(self._count_message)
        self.message_frame = self._count_message(LEAD_IN) - 1
        """The tokens that ctok adds for the message around a text. The lead-in is one token."""

    def size(self, text: str, continued: bool = False) -> int:
        if not text:
            return 0
        checkpoint()
        count_message = self._count_short_message if len(text) < _LONGEST_CACHED_TEXT else self._count_message
        total = count_message(LEAD_IN + text) - 1 if continued else count_message(text)
        return max(0, total - self.message_frame)

    def token_spans(self, text: str, continued: bool = False) -> TokenSpans:
        raise NoPiecesError(self.name)

    def piece_and_entry(self, token_id: int, covered: bytes) -> tuple[str, str]:
        raise NoPiecesError(self.name)

    def decode(self, ids: Iterable[int]) -> str:
        raise NoPiecesError(self.name)

    def trace_input(self, text: str) -> TraceInput:
        raise NoPiecesError(self.name)

"""Estimated counts for Claude, through the unofficial ctok package. Its pieces are not Claude's, so none are given."""

import sys
from collections.abc import Callable, Iterable
from functools import lru_cache, partial

from tokenloupe.cancellation import checkpoint
from tokenloupe.engines.base import Engine, Scan, Stepper
from tokenloupe.errors import NoPiecesError, TokenloupeError
from tokenloupe.text.cuts import SPACES, Cuts

_GUARD = "a"
_SHORT = 2000


class ClaudeEngine(Engine):
    family = "estimate"
    cuts = Cuts(SPACES)
    longest_stretch = 1_000_000

    def __init__(self, generation: str) -> None:
        try:
            import ctok
        except ImportError:
            newer = "" if sys.version_info >= (3, 12) else " under Python 3.12 or newer"
            raise TokenloupeError(
                f'Claude estimates need the claude extra: run pip install ".[claude]" in the Tokenloupe folder{newer}'
            ) from None
        self.name = f"claude-{generation}"
        self._framed: Callable[[str], int] = partial(ctok.token_count, version=generation)
        # Hints ask for the same lines again at every key.
        self._framed_short = lru_cache(maxsize=2048)(self._framed)
        self.message_frame = self._framed(_GUARD) - 1
        """What ctok adds for the message around a text. The guard is one token."""

    def size(self, text: str, continued: bool = False) -> int:
        if not text:
            return 0
        checkpoint()
        framed = self._framed_short if len(text) < _SHORT else self._framed
        return max(0, framed(_GUARD * continued + text) - self.message_frame - continued)

    def scan(self, text: str, continued: bool = False) -> Scan:
        raise NoPiecesError(self.name)

    def spell(self, token_id: int, covered: bytes) -> tuple[str, str]:
        raise NoPiecesError(self.name)

    def decode(self, ids: Iterable[int]) -> str:
        raise NoPiecesError(self.name)

    def stepper(self, text: str) -> Stepper:
        raise NoPiecesError(self.name)

"""Tokenizers that give only estimated counts. Their pieces are not the model's, so none are given."""

import sys
from collections.abc import Callable
from functools import lru_cache, partial

from tokenloupe.cancellation import checkpoint
from tokenloupe.engines.base import LEAD_IN, Engine, EngineWithoutPieces
from tokenloupe.errors import NoPiecesError, TokenloupeError
from tokenloupe.text.cuts import Cuts

_LONGEST_CACHED_TEXT = 2000
_WORDS_AT_A_TIME = 1000


class Estimate(EngineWithoutPieces):
    family = "estimate"
    error_type = NoPiecesError


class StandIn(Estimate):
    """Counts with a bundled vocabulary, for a model whose own is not on this machine."""

    def __init__(self, bundled: Engine, note: str) -> None:
        self._bundled = bundled
        self.name = bundled.name
        self.cuts = bundled.cuts
        self.stand_in_note = note
        self.reason = f"there are no pieces to show, as {note}"

    def size(self, text: str, continued: bool = False) -> int:
        return self._bundled.size(text, continued)

    def prepare_for_much_text(self) -> None:
        self._bundled.prepare_for_much_text()


def missing_requirement() -> str:
    """Return what to install when ctok is absent. It comes with Tokenloupe wherever it can run."""
    return "the ctok package" if sys.version_info >= (3, 12) else "Python 3.12 or newer"


class _ClaudeCuts(Cuts):
    """ctok joins a space to the letter before it, but not to a digit, nor to a Han or Hangul character."""

    def _is_safe(self, text: str, at: int) -> bool:
        before = text[at - 1]
        takes_space = before < "\u3000" or "ぁ" <= before <= "ヿ"
        return before.isalpha() and (takes_space or text[at] == "\n") and super()._is_safe(text, at)


class ClaudeEngine(Estimate):
    """Counts through the unofficial ctok package."""

    cuts = _ClaudeCuts(" \t\n")
    longest_stretch = 1_000_000

    def __init__(self, generation: str) -> None:
        try:
            import ctok
        except ImportError:
            raise TokenloupeError(
                f"Claude estimates need {missing_requirement()}: install Tokenloupe again with it"
            ) from None
        self.name = f"claude-{generation}"
        self.reason = f"the pieces of {self.name} are not public, so it gives only estimated counts"
        self._count_message: Callable[[str], int] = partial(ctok.token_count, version=generation)
        self.message_frame = self._count_message(LEAD_IN) - 1
        """The tokens that ctok adds for the message around a text. The lead-in is one token."""
        # ctok is slow, and texts repeat their words. Hints also ask for the same lines again at every keystroke.
        self._size_of_word = lru_cache(maxsize=50_000)(self._size_of_whole)
        self._size_of_short_text = lru_cache(maxsize=2048)(self._size_by_words)

    def size(self, text: str, continued: bool = False) -> int:
        is_short = len(text) < _LONGEST_CACHED_TEXT
        return self._size_of_short_text(text, continued) if is_short else self._size_by_words(text, continued)

    def _size_by_words(self, text: str, continued: bool) -> int:
        tokens = 0
        for number, word in enumerate(self.cuts.split_everywhere(text)):
            if number % _WORDS_AT_A_TIME == 0:
                checkpoint()
            size = self._size_of_word if len(word) < _LONGEST_CACHED_TEXT else self._size_of_whole
            tokens += size(word, continued or number > 0)
        return tokens

    def _size_of_whole(self, text: str, continued: bool) -> int:
        if not text:
            return 0
        total = self._count_message(LEAD_IN + text) - 1 if continued else self._count_message(text)
        return max(0, total - self.message_frame)

"""WordPiece: from the left, take the longest entry that matches. If none does, the whole word is lost."""

from collections.abc import Mapping
from dataclasses import dataclass

from tokenloupe.algorithms.trace import Step, Trace


@dataclass(frozen=True)
class Match(Step):
    """The longest entry at the cursor is taken."""

    cursor: int
    rest: str
    """The word from the cursor on."""
    misses: int
    """How many longer candidates were not in the vocabulary."""


@dataclass(frozen=True)
class GiveUp(Step):
    """The whole word becomes the unknown token."""

    cursor: int
    reason: str


@dataclass(frozen=True)
class WordPiece:
    vocabulary: Mapping[str, int]
    unknown: str
    prefix: str
    longest_word: int

    def trace(self, word: str) -> Trace:
        steps: list[Step] = []
        pieces: tuple[str, ...] = ()
        cursor = 0
        if len(word) > self.longest_word:
            return self._give_up(word, steps, cursor, f"the word is longer than {self.longest_word} characters")
        while cursor < len(word):
            prefix = self.prefix if cursor else ""
            ends = range(len(word), cursor, -1)
            end = next((end for end in ends if prefix + word[cursor:end] in self.vocabulary), None)
            if end is None:
                return self._give_up(word, steps, cursor, f"no entry matches at {prefix}{word[cursor]}")
            pieces += (prefix + word[cursor:end],)
            steps.append(Match(pieces, cursor, word[cursor:], misses=len(word) - end))
            cursor = end
        return Trace((word,), steps, [self.vocabulary[piece] for piece in pieces])

    def _give_up(self, word: str, steps: list[Step], cursor: int, reason: str) -> Trace:
        last_step = GiveUp((self.unknown,), cursor, reason)
        return Trace((word,), [*steps, last_step], [self.vocabulary[self.unknown]])

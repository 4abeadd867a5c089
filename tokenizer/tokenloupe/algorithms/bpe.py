"""Byte-pair encoding: join the neighbours whose merge was learned earliest, until no merge applies."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from tokenloupe.algorithms.trace import Step, Trace, fallback_bytes


@dataclass(frozen=True)
class Merge(Step):
    pair: tuple[str, str]
    at: int
    """The joined piece's place in `pieces`."""
    rank: int


@dataclass(frozen=True)
class WholeWord(Step):
    """Some engines take a word that is an entry as it is, even if no merges lead to it."""

    rank: int


@dataclass(frozen=True)
class Bpe:
    id_of: Callable[[str], int | None]
    rank_of: Callable[[str, str], int | None]
    whole_word_rank: Callable[[str], int | None]
    show: Callable[[str], str]
    first_rank: int = 0
    """The rank of the first merge: rank files number the 256 bytes first."""
    prefix: str = ""
    suffix: str = ""
    unknown: str | None = None
    fuse_unknown: bool = False
    byte_fallback: bool = False

    def trace(self, word: str) -> Trace:
        symbols = list(self._symbols(word))
        start = self._shown(symbols)
        steps: list[Step] = []
        while ranked := [
            (rank, at) for at, pair in enumerate(pairwise(symbols)) if (rank := self.rank_of(*pair)) is not None
        ]:
            rank, at = min(ranked)  # of equal pairs, the leftmost
            left, right = symbols[at : at + 2]
            symbols[at : at + 2] = [left + right.removeprefix(self.prefix)]
            steps.append(Merge(self._shown(symbols), (self.show(left), self.show(right)), at, rank))
        if symbols != [word] and (rank := self.whole_word_rank(word)) is not None:
            symbols = [word]
            steps.append(WholeWord(self._shown(symbols), rank))
        return Trace(start, steps, [token_id for token_id in map(self.id_of, symbols) if token_id is not None])

    def _symbols(self, word: str) -> Iterator[str]:
        """One for each character, unless the vocabulary lacks it."""
        after_unknown = False
        for at, character in enumerate(word):
            symbol = self.prefix * (at > 0) + character + self.suffix * (at == len(word) - 1)
            spellings = [[symbol], fallback_bytes(symbol)] if self.byte_fallback else [[symbol]]
            known = next((parts for parts in spellings if None not in map(self.id_of, parts)), None)
            if known:
                yield from known
            elif self.unknown and not (self.fuse_unknown and after_unknown):
                yield self.unknown
            after_unknown = not known

    def _shown(self, symbols: list[str]) -> tuple[str, ...]:
        return tuple(map(self.show, symbols))

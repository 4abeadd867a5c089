"""Byte-pair encoding: join the neighbours whose merge was learned earliest, until no merge applies."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from tokenloupe.algorithms.trace import Step, Trace, fallback_bytes


@dataclass(frozen=True)
class Merge(Step):
    """Two neighbours are joined."""

    pair: tuple[str, str]
    at: int
    """The joined piece's place in `pieces`."""
    rank: int


@dataclass(frozen=True)
class WholeWord(Step):
    """The word is in the vocabulary, so it is taken whole even though no merges lead to it. Some engines do this."""

    rank: int


@dataclass(frozen=True)
class Bpe:
    id_of: Callable[[str], int | None]
    rank_of: Callable[[str, str], int | None]
    whole_word_rank: Callable[[str], int | None]
    """Gives None, unless the engine takes this word from the vocabulary without merging."""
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
        while possible := list(self._possible_merges(symbols)):
            rank, at = min(possible)  # of equal pairs, the leftmost
            left, right = symbols[at : at + 2]
            symbols[at : at + 2] = [left + right.removeprefix(self.prefix)]
            steps.append(Merge(self._shown(symbols), (self.show(left), self.show(right)), at, rank))
        whole_rank = self.whole_word_rank(word)
        if symbols != [word] and whole_rank is not None:
            symbols = [word]
            steps.append(WholeWord(self._shown(symbols), whole_rank))
        ids = [token_id for token_id in map(self.id_of, symbols) if token_id is not None]
        return Trace(start, steps, ids)

    def _possible_merges(self, symbols: list[str]) -> Iterator[tuple[int, int]]:
        """Yield the rank and the place of each pair of neighbours that has a merge."""
        for at, (left, right) in enumerate(pairwise(symbols)):
            rank = self.rank_of(left, right)
            if rank is not None:
                yield rank, at

    def _symbols(self, word: str) -> Iterator[str]:
        """Yield the symbols that merging starts from: one for each character, unless the vocabulary lacks it."""
        after_unknown = False
        for at, character in enumerate(word):
            prefix = self.prefix if at > 0 else ""
            suffix = self.suffix if at == len(word) - 1 else ""
            known = self._entries_for(prefix + character + suffix)
            if known:
                yield from known
            elif self.unknown and not (self.fuse_unknown and after_unknown):
                yield self.unknown
            after_unknown = not known

    def _entries_for(self, symbol: str) -> list[str]:
        """Return the symbol if the vocabulary has it, else its bytes if it has those, else nothing."""
        if self.id_of(symbol) is not None:
            return [symbol]
        as_bytes = fallback_bytes(symbol)
        if self.byte_fallback and all(self.id_of(byte) is not None for byte in as_bytes):
            return as_bytes
        return []

    def _shown(self, symbols: list[str]) -> tuple[str, ...]:
        return tuple(map(self.show, symbols))

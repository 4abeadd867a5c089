"""Counts a text's tokens, characters, bytes and words."""

from dataclasses import dataclass

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.tokenized import IndexedText


@dataclass(frozen=True)
class TextStatistics:
    """The sizes of a text. `distinct` and `unknown` are None for an estimate, and a ratio for an empty text."""

    tokens: int
    characters: int
    bytes: int
    words: int
    distinct: int | None
    unknown: int | None
    """The unknown tokens, or for a vocabulary that has none, the characters that it drops."""

    @property
    def characters_per_token(self) -> float | None:
        return ratio(self.characters, self.tokens)

    @property
    def tokens_per_word(self) -> float | None:
        return ratio(self.tokens, self.words)

    @property
    def compression(self) -> float | None:
        """How many times shorter the sequence is than a byte-level model's."""
        return ratio(self.bytes, self.tokens)

    @property
    def attention(self) -> float | None:
        """How many times less work that is for attention, which grows with the square of the length."""
        return ratio(self.bytes**2, self.tokens**2)


def ratio(amount: int, per: int) -> float | None:
    return amount / per if per else None


def text_statistics(text: IndexedText) -> TextStatistics:
    words = 0
    unknown = 0
    distinct: set[int] = set()
    for page in text.index.parts:
        checkpoint()
        of_page = page.statistics()
        words += of_page.words
        unknown += of_page.unknown
        distinct.update(of_page.distinct_ids)
    extent = text.index.extent
    if text.engine.estimate:
        return TextStatistics(text.count(), extent.characters, extent.bytes, words, distinct=None, unknown=None)
    return TextStatistics(text.count(), extent.characters, extent.bytes, words, len(distinct), unknown)

"""How much of everything a text has."""

from dataclasses import dataclass

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.tokenized import IndexedText


@dataclass(frozen=True)
class TextStatistics:
    """`distinct` and `unknown` are None where the model's pieces are not public; a ratio is None for an empty text."""

    tokens: int
    characters: int
    bytes: int
    words: int
    distinct: int | None
    unknown: int | None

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
    words, unknown, distinct = 0, 0, set[int]()
    for page in text.index.parts:
        checkpoint()
        census = page.census()
        words, unknown = words + census.words, unknown + census.unknown
        distinct.update(census.distinct_ids)
    extent = text.index.extent
    pieces = (None, None) if text.engine.estimate else (len(distinct), unknown)
    return TextStatistics(text.count(), extent.characters, extent.bytes, words, *pieces)

"""One text under several tokenizers."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokenloupe.reports.statistics import tally
from tokenloupe.text.tokenized import IndexedText


@dataclass(frozen=True)
class Comparison:
    tokenizer: str
    family: str
    tokens: int
    unknown: int | None
    delta: int | None
    """Against the smallest count that lost no text; None if all of them lost some."""
    estimate: bool

    @property
    def wins(self) -> bool:
        return self.delta == 0 and not self.unknown


def compare(texts: Sequence[IndexedText]) -> list[Comparison]:
    tallies = [(text.engine, tally(text)) for text in texts]
    best = min((counted.tokens for _, counted in tallies if not counted.unknown), default=None)
    return [
        Comparison(
            engine.name,
            engine.family,
            counted.tokens,
            counted.unknown,
            None if best is None else counted.tokens - best,
            engine.estimate,
        )
        for engine, counted in tallies
    ]

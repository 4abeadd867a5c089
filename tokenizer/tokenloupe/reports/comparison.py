"""Compares the counts of one text under several tokenizers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tokenloupe.reports.statistics import text_statistics
from tokenloupe.text.tokenized import IndexedText


@dataclass(frozen=True)
class Comparison:
    tokenizer: str
    family: str
    tokens: int
    unknown: int | None
    delta: int | None
    """The difference from the smallest count that lost no text, or None if all of them lost some."""
    estimate: bool

    @property
    def wins(self) -> bool:
        return self.delta == 0 and not self.unknown


def compare(versions: Sequence[Sequence[IndexedText]]) -> list[Comparison]:
    """Return a row for each tokenizer. Each item of `versions` holds the same texts, under another tokenizer."""
    rows = [_added_up(texts) for texts in versions]
    best = min((row.tokens for row in rows if not row.unknown), default=None)
    return rows if best is None else [replace(row, delta=row.tokens - best) for row in rows]


def _added_up(texts: Sequence[IndexedText]) -> Comparison:
    engine = texts[0].engine
    statistics = [text_statistics(text) for text in texts]
    unknown = None if engine.estimate else sum(each.unknown or 0 for each in statistics)
    tokens = sum(each.tokens for each in statistics)
    return Comparison(engine.name, engine.family, tokens, unknown, None, engine.estimate)

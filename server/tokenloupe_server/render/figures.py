"""Figures with their labels, the same in the terminal, the editor and the explorer."""

from bisect import bisect_right
from typing import NamedTuple

from tokenloupe.engines.base import Engine
from tokenloupe.reports.comparison import Comparison
from tokenloupe.reports.languages import LanguageCost
from tokenloupe.reports.statistics import TextStatistics
from tokenloupe_server.chat.cost import ChatCost
from tokenloupe_server.formatting import amount, figure, share

HEAT_STEPS = (1.25, 1.75, 2.5, 4.0)


class Figure(NamedTuple):
    label: str
    value: str
    meaning: str = ""


def statistics(counted: TextStatistics, engine: Engine) -> list[Figure]:
    about = "≈" * engine.estimate

    def whole(value: int | None) -> str:
        return "–" if value is None else figure(value)

    def fraction(value: float | None, unit: str = "", digits: int = 2) -> str:
        return "–" if value is None else f"{about}{value:,.{digits}f}{unit}"

    return [
        Figure("Tokens", figure(counted.tokens, engine.estimate)),
        Figure("Characters", whole(counted.characters)),
        Figure("Bytes", whole(counted.bytes), "in UTF-8"),
        Figure("Words", whole(counted.words)),
        Figure("Distinct tokens", whole(counted.distinct)),
        Figure("Unknown tokens", whole(counted.unknown), "text that the model never sees"),
        Figure("Characters per token", fraction(counted.characters_per_token)),
        Figure("Tokens per word", fraction(counted.tokens_per_word)),
        Figure("Shorter than bytes", fraction(counted.compression, "×"), "against a byte-level model"),
        Figure("Less attention", fraction(counted.attention, "×", 0), "the square of that"),
        Figure("Vocabulary size", whole(engine.vocabulary_size)),
        Figure("Merges in use", whole(engine.merges)),
        Figure("Added tokens", whole(None if engine.estimate else engine.added), "such as BOS; not in the count"),
    ]


def verdict(row: Comparison) -> str:
    if row.unknown:
        return f"loses text in {amount(row.unknown, 'unknown token')}"
    if row.wins or row.delta is None:
        return "most efficient"
    best = row.tokens - row.delta
    return f"+{figure(row.delta, row.estimate)}" + (f" ({share(row.delta, best)} more)" if best else "")


def heat(cost: LanguageCost) -> int:
    """From 0, about as cheap as the first language, to 4."""
    return bisect_right(HEAT_STEPS, cost.relative or 0)


def language_cell(cost: LanguageCost) -> tuple[str, str, str]:
    """The relative cost, the counts behind it, and any warnings."""
    about = "≈" * cost.estimate
    relative = "–" if cost.relative is None else f"{about}{cost.relative:.2f}×"
    rate = "" if cost.tokens_per_word is None else f", {about}{cost.tokens_per_word:.1f} a word"
    warnings = [f"loses text ({cost.unknown:,} unknown)" if cost.unknown else None, cost.label]
    return relative, amount(cost.tokens, estimate=cost.estimate) + rate, "; ".join(filter(None, warnings))


def chat_summary(cost: ChatCost, engine: Engine) -> str:
    parts = f"{figure(cost.content, engine.estimate)} content + {figure(cost.framing, cost.estimate)} framing"
    left_out = f"; not counted: {', '.join(cost.not_counted)}" if cost.not_counted else ""
    return f"As a chat: {amount(cost.total, estimate=cost.estimate)} ({parts}){left_out}"


def placeholders(count: int) -> str:
    return f" + {amount(count, 'placeholder')}" if count else ""

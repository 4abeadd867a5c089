"""The data for each view of the explorer. A view of a long text covers a window of it, from a given character."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from tokenloupe.algorithms.bpe import Merge
from tokenloupe.algorithms.trace import Step
from tokenloupe.algorithms.unigram import Choice
from tokenloupe.algorithms.wordpiece import Match
from tokenloupe.catalog.names import FAMILIES
from tokenloupe.engines.base import Engine
from tokenloupe.errors import TokenloupeError
from tokenloupe.reports.comparison import compare
from tokenloupe.reports.languages import SENTENCE, language_costs
from tokenloupe.reports.statistics import text_statistics
from tokenloupe.reports.tracing import WordTrace, growth, trace
from tokenloupe.text.block import Unit
from tokenloupe.text.cuts import WORD_ENDS
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import LINE_END
from tokenloupe_server.formatting import amount, clipped, figure
from tokenloupe_server.render import figures
from tokenloupe_server.render.escaping import printable, visible
from tokenloupe_server.render.records import Record
from tokenloupe_server.render.steps import METHODS, explain
from tokenloupe_server.render.words import grouped, spaced_word_at

WINDOW_TOKENS = 2000
_COMPARED_CHARACTERS, _COMPARED_TOKENS = 100_000, 300
_STEPPED_CHARACTERS, _GROWN_CHARACTERS = 300, 700


@dataclass(frozen=True)
class Subject:
    text: IndexedText
    start: int
    load: Callable[[str], Engine]
    """Gives a tokenizer by name."""

    def excerpt(self, characters: int) -> str:
        """About this many characters from the word at the start, ending with a whole word."""
        start = (spaced_word_at(self.text, self.start) or (self.start, 0))[0]
        text = self.text.index.slice(start, start + 2 * characters)
        return text[: WORD_ENDS.find(text, characters, len(text))]

    def families(self) -> list[Engine]:
        """One tokenizer of each family, and the active one."""
        engines = {engine.name: engine for engine in map(self.load, FAMILIES)}
        return list((engines | {self.text.engine.name: self.text.engine}).values())


def view_data(view: str, subject: Subject) -> Record:
    """A view that cannot be shown has an `error` in place of its data."""
    try:
        data = VIEWS[view](subject)
    except TokenloupeError as error:
        data = {"error": str(error)}
    return {"tokenizer": subject.text.engine.name, **data}


def _tokens(subject: Subject) -> Record:
    text = subject.text
    chips, following = _chips(text, subject.start, WINDOW_TOKENS)
    line = text.index.line_of(subject.start) + 1
    return {"groups": chips, "total": text.count(), "start": subject.start, "line": line, "next": following}


def _chips(text: IndexedText, start: int, most: int) -> tuple[list[Record], int | None]:
    """Tokens from a character on, and the character at which more follow."""
    tokens = list(islice(text.tokens(start), most + 1))
    end = text.index.offset_at(Unit.BYTES, tokens[-1].start) if tokens else start
    groups, line, chips = grouped(text, tokens[:most], start, end), text.index.line_of(start), []
    for whole, parts in groups:
        first = text.index.offset_at(Unit.BYTES, parts[0].start) if not text.engine.byte_level else None
        # Only byte-level tokens hold their line ends; for the others, look at where each one stands.
        breaks = 0 if first is None else text.index.line_of(first) - line
        line += breaks
        chips.append(
            {
                "text": clipped(visible(whole), 200),
                "breaksBefore": min(breaks, 2),
                "breaksAfter": min(len(LINE_END.findall(whole)), 2) if first is None and whole != "\r" else 0,
                "tokens": [
                    {
                        "id": token.id,
                        "piece": clipped(visible(token.piece), 200),
                        "entry": clipped(visible(token.entry), 200),
                        "start": token.start,
                        "end": token.end,
                        "unknown": token.unknown,
                    }
                    for token in parts
                ],
            }
        )
    return chips, end if len(tokens) > most else None


def _statistics(subject: Subject) -> Record:
    return {
        "figures": [each._asdict() for each in figures.statistics(text_statistics(subject.text), subject.text.engine)]
    }


def _compare(subject: Subject) -> Record:
    is_whole = len(subject.text) <= _COMPARED_CHARACTERS
    excerpt = str(subject.text) if is_whole else subject.excerpt(_COMPARED_CHARACTERS // 2)
    texts = [IndexedText(excerpt, engine) for engine in subject.families()]
    results = []
    for text, row in zip(texts, compare([[text] for text in texts]), strict=True):
        groups, following = ([], None) if row.estimate else _chips(text, 0, _COMPARED_TOKENS)
        results.append(
            {
                "tokenizer": row.tokenizer,
                "family": row.family,
                "tokens": row.tokens,
                "figure": figure(row.tokens, row.estimate),
                "verdict": figures.verdict(row),
                "state": "lossy" if row.unknown else "best" if row.wins else "",
                "groups": groups,
                "note": "Its pieces are not public." if row.estimate else following and "The first pieces are shown.",
            }
        )
    return {"results": results, "note": None if is_whole else f"Compared on {amount(len(excerpt), 'character')}."}


def _languages(subject: Subject) -> Record:
    engines = subject.families()
    rows = [
        {
            "title": sample.title,
            "language": sample.language,
            "text": sample.text,
            "words": costs[0].words,
            "cells": [{"lines": figures.language_cell(cost), "heat": figures.heat(cost)} for cost in costs],
        }
        for sample, costs in zip(SENTENCE, language_costs(SENTENCE, engines), strict=True)
    ]
    return {"tokenizers": [engine.name for engine in engines], "rows": rows, "steps": figures.HEAT_STEPS}


def _steps(subject: Subject) -> Record:
    excerpt = subject.excerpt(_STEPPED_CHARACTERS)
    traced = trace(subject.text.engine, excerpt)
    return {
        "method": METHODS[traced.family],
        "text": printable(excerpt),
        "normalized": None if traced.normalized == excerpt else printable(traced.normalized),
        "words": [_word(word) for word in traced.words],
    }


def _word(word: WordTrace) -> Record:
    start = {"pieces": list(map(visible, word.start or [word.text])), "explanation": word.note or "start"}
    return {"text": visible(word.text), "ids": word.ids, "steps": [start, *(_step(step) for step in word.steps)]}


def _step(step: Step) -> Record:
    record: Record = {"pieces": list(map(visible, step.pieces)), "explanation": explain(step)}
    record["changed"] = step.at if isinstance(step, Merge) else len(step.pieces) - 1
    if isinstance(step, Match) and step.misses:
        record["rest"] = visible(step.rest[-step.misses :])
    if isinstance(step, Choice):
        record["onPath"] = step.on_path
        record["candidates"] = [
            [visible(each.piece), f"{each.log_probability:.2f}", f"{each.total:.2f}"] for each in step.candidates
        ]
    return record


def _vocabulary(subject: Subject) -> Record:
    engine = subject.text.engine if subject.text.engine.family == "bpe" else subject.load("bpe")
    words = growth(engine, subject.excerpt(_GROWN_CHARACTERS))
    shown = [[(merges, list(map(visible, pieces))) for merges, pieces in states] for states in words]
    return {"tokenizer": engine.name, "merges": engine.merges, "words": shown}


VIEWS: dict[str, Callable[[Subject], Record]] = {
    "tokens": _tokens,
    "statistics": _statistics,
    "compare": _compare,
    "languages": _languages,
    "steps": _steps,
    "vocabulary": _vocabulary,
}

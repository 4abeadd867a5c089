"""Retraces the steps that tokenize a text, and checks them against the engine before they are shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokenloupe.algorithms.bpe import Bpe, Merge, WholeWord
from tokenloupe.algorithms.trace import Step
from tokenloupe.cancellation import checkpoint
from tokenloupe.engines import byte_level
from tokenloupe.engines.base import Algorithm, Engine, TraceInput, Word
from tokenloupe.errors import TokenloupeError
from tokenloupe.text.unicode import clean

LONGEST_TEXT = 20_000
LONGEST_WORD = 320
"""In bytes. The steps of a word take room in proportion to the square of its length."""


@dataclass(frozen=True)
class WordTrace:
    text: str
    ids: list[int]
    start: tuple[str, ...] = ()
    steps: Sequence[Step] = ()
    note: str | None = None
    """Why there are no steps. The IDs are the engine's in any case."""

    @property
    def pieces(self) -> tuple[str, ...]:
        return self.steps[-1].pieces if self.steps else self.start


@dataclass(frozen=True)
class TextTrace:
    tokenizer: str
    family: str
    normalized: str
    words: list[WordTrace]


Growth = list[tuple[int, tuple[str, ...]]]
"""A word's pieces as a BPE grows: each state, with the number of merges from which it holds."""


def trace(engine: Engine, text: str) -> TextTrace:
    normalized, words, algorithm = _checked_trace_input(engine, text)
    traces = [_trace_word(engine, algorithm, word) for word in words]
    return TextTrace(engine.name, engine.family, normalized, traces)


def growth(engine: Engine, text: str) -> tuple[list[Growth], bool]:
    """Return each word's pieces at every size of a BPE, and whether any word was cut to LONGEST_WORD.

    Cutting a BPE stops a word's merges at the first one that was cut, so one trace gives every size.
    """
    _, words, algorithm = _checked_trace_input(engine, text)
    if not isinstance(algorithm, Bpe):
        raise TokenloupeError(f"only a BPE has merges to cut, and {engine.name} is not one")
    grown = []
    shortened = [_shortened(engine, algorithm, word) for word in words]
    for word in shortened:
        traced = _trace_word(engine, algorithm, word)
        if traced.note and not word.added:
            raise TokenloupeError(f"the sizes cannot be shown for this text: {traced.note}")
        states: Growth = [(0, traced.start or (traced.text,))]
        for step in traced.steps:
            assert isinstance(step, Merge | WholeWord)
            needed = step.rank - algorithm.first_rank + 1
            needed_so_far = states[-1][0]
            states.append((max(needed_so_far, needed), step.pieces))
        if (rank := algorithm.whole_word_rank(word.text)) is not None:
            needed = max(0, rank - algorithm.first_rank + 1)
            states = [(merges, pieces) for merges, pieces in states if merges < needed]
            states.append((needed, (traced.text,)))
        grown.append(states)
    return grown, shortened != words


def _shortened(engine: Engine, algorithm: Algorithm, word: Word) -> Word:
    data = byte_level.raw(word.text) if engine.byte_level else word.text.encode()
    if len(data) <= LONGEST_WORD:
        return word
    start = data[:LONGEST_WORD].decode(errors="ignore")
    text = byte_level.spelling(start.encode()) if engine.byte_level else start
    return Word(text, algorithm.trace(text).ids)


def _checked_trace_input(engine: Engine, text: str) -> TraceInput:
    if len(text) > LONGEST_TEXT:
        raise TokenloupeError(f"steps are shown for at most {LONGEST_TEXT:,} characters, and this is {len(text):,}")
    text = clean(text)
    trace_input = engine.trace_input(text)
    if [token_id for word in trace_input.words for token_id in word.ids] != list(engine.ids(text)):
        raise TokenloupeError(
            f"no steps are shown: {engine.name} splits this text into words in a way we cannot retrace"
        )
    return trace_input


def _trace_word(engine: Engine, algorithm: Algorithm, word: Word) -> WordTrace:
    checkpoint()
    if word.added:
        return WordTrace(word.text, word.ids, note="an added token is matched whole, before the algorithm runs")
    data = byte_level.raw(word.text) if engine.byte_level else word.text.encode()
    text = byte_level.readable(data)
    if len(data) > LONGEST_WORD:
        return WordTrace(text, word.ids, note=f"steps are shown for words of at most {LONGEST_WORD} bytes")
    traced = algorithm.trace(word.text)
    if traced.ids != word.ids:
        return WordTrace(text, word.ids, note="our steps do not end in the engine's tokens, so they are not shown")
    return WordTrace(text, word.ids, traced.start, traced.steps)

"""The high-tokens-per-word rule finds text that is far more expensive than the text around it.

A fixed threshold would flag a third of all lines, and every line of Finnish. So each line is judged against its own
document, and a document that is expensive throughout gets a single note.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from tokenloupe.engines.base import Engine
from tokenloupe.text.unicode import line_spans, pattern
from tokenloupe_server.formatting import amount, clipped, short_name
from tokenloupe_server.rules.base import Problem
from tokenloupe_server.rules.passages import Passage
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.rules.word_costs import (
    WordCost,
    composed,
    cost_of,
    fragmented_lines,
    median_rate,
    total_cost,
    word_count,
    word_spans,
    words_of,
)
from tokenloupe_server.syntax.prose import mask_inline_markup

_EXPENSIVE_RATE = 2
_FEWEST_PASSAGE_WORDS = 5
_PASSAGE_FACTOR = 1.5
_LEAST_PASSAGE_EXCESS = 7  # tokens above the usual; nobody would reword a line for fewer
_FEWEST_WORD_TOKENS = 7
_WORD_FACTOR = 6
_ENOUGH_WORDS = 20
_ENGLISH_RATE = 1.15
_TECHNICAL_ENGLISH = "Review the changed files and explain which functions need additional tests before the release"
_NON_ASCII_LETTER = r"[^\P{L}\x00-\x7f]"


class _Line(NamedTuple):
    start: int
    prose: str
    cost: WordCost
    most_word_tokens: int | None
    """About the most that one of its words takes, or None if the line was ruled out."""

    def span(self) -> tuple[int, int]:
        """Return the span from its first word to its last."""
        spans = word_spans(self.prose)
        return self.start + spans[0][0], self.start + spans[-1][1]


class _Word(NamedTuple):
    start: int
    end: int
    tokens: int


class _Verdict(NamedTuple):
    line: _Line
    is_expensive: bool
    expensive_words: list[_Word]


def find(passage: Passage) -> Iterator[Problem]:
    engine = passage.engine
    if engine.family == "baseline":
        return
    candidates = _candidates(engine, passage.unfenced_text)
    if not candidates or not _may_be_expensive(engine, passage.unfenced_text, candidates):
        return
    lines = []
    for start, end in line_spans(passage.prose):
        prose = passage.prose[start:end]
        if words := words_of(prose):
            lines.append(_Line(start, prose, cost_of(engine, words), candidates.get((start, end))))
    whole = total_cost([line.cost for line in lines])
    usual = median_rate([line.cost for line in lines])
    scale = _scale(engine)
    if whole.words < _ENOUGH_WORDS:  # too few words to tell what is usual in this text
        usual = min(usual, _ENGLISH_RATE * scale)
        comparison = f"{usual:.1f} is usual in English"
    else:
        comparison = f"{usual:.1f} is usual here"

    if usual <= _EXPENSIVE_RATE * scale:
        verdicts = [_judge(engine, line, usual, scale) for line in lines]
        yield from _problems(passage, verdicts, comparison)
    elif passage.base == 0:
        start, end = word_spans(lines[0].prose)[0]
        message = (
            f"This text is expensive throughout for {short_name(engine.name)}: {_figures(whole, engine)}. "
            "Another tokenizer may suit it better."
        )
        yield Problem(lines[0].start + start, lines[0].start + end, message, is_about_whole_file=True)


def _candidates(engine: Engine, text: str) -> dict[tuple[int, int], int]:
    """Return the spans of the lines to judge, each with about the most tokens that one of its words takes."""
    if engine.estimate:
        # An estimate is too rough to tell one word, or one line of English, from the next.
        letters = pattern(_NON_ASCII_LETTER)
        return {span: 0 for span in line_spans(text) if letters.search(text, *span)}
    lines = fragmented_lines(engine, text)
    spans = list(line_spans(text)) if lines else []
    return {spans[number]: tokens for number, tokens in lines.items()}


def _may_be_expensive(engine: Engine, text: str, candidates: dict[tuple[int, int], int]) -> bool:
    """Return whether a candidate would be reported if one token a word were usual. If not, no parse is needed."""
    scale = _scale(engine)
    for (start, end), most_word_tokens in candidates.items():
        prose = mask_inline_markup(text[start:end])
        line = _Line(start, prose, cost_of(engine, words_of(prose)), most_word_tokens)
        verdict = _judge(engine, line, usual=1, scale=scale)
        if verdict.is_expensive or verdict.expensive_words:
            return True
    return False


def _scale(engine: Engine) -> float:
    """Return how far the thresholds are raised, as Claude's tokenizers are expensive even for English."""
    return max(1, cost_of(engine, _TECHNICAL_ENGLISH.split()).rate) if engine.estimate else 1


def _judge(engine: Engine, line: _Line, usual: float, scale: float) -> _Verdict:
    """Return a line's expensive words, and whether the line is expensive even without them."""
    if line.most_word_tokens is None:
        return _Verdict(line, False, [])
    words = _expensive_words(engine, line, max(_FEWEST_WORD_TOKENS, _WORD_FACTOR * usual))
    threshold = max(_EXPENSIVE_RATE * scale, _PASSAGE_FACTOR * usual)
    cost = line.cost
    excess = cost.tokens - usual * cost.words
    if cost.words < _FEWEST_PASSAGE_WORDS or cost.rate <= threshold or excess < _LEAST_PASSAGE_EXCESS * scale:
        return _Verdict(line, False, words)
    other_words = WordCost(cost.tokens - sum(word.tokens for word in words), cost.words - len(words))
    return _Verdict(line, other_words.rate > threshold or len(words) > 2, words)


def _expensive_words(engine: Engine, line: _Line, fewest_tokens: float) -> list[_Word]:
    if (line.most_word_tokens or 0) < fewest_tokens:
        return []
    expensive = []
    for start, end in word_spans(line.prose):
        word = composed(line.prose[start:end])
        if len(word.encode()) >= fewest_tokens and word_count(word) == 1:
            tokens = cost_of(engine, [word]).tokens
            if tokens >= fewest_tokens:
                expensive.append(_Word(line.start + start, line.start + end, tokens))
    return expensive


def _problems(passage: Passage, verdicts: list[_Verdict], comparison: str) -> Iterator[Problem]:
    for is_expensive, neighbours in groupby(verdicts, key=lambda verdict: verdict.is_expensive):
        if is_expensive:
            lines = [verdict.line for verdict in neighbours]
            figures = _figures(total_cost([line.cost for line in lines]), passage.engine)
            yield Problem(lines[0].span()[0], lines[-1].span()[1], f"Expensive passage: {figures}; {comparison}.")
            continue
        for verdict in neighbours:
            for start, end, tokens in verdict.expensive_words:
                word = clipped(passage.text[start:end])
                yield Problem(start, end, f"“{word}” takes {amount(tokens)} for one word; {comparison}.")


def _figures(cost: WordCost, engine: Engine) -> str:
    words = amount(round(cost.words), "word", estimate=cost.words % 1 > 0)
    return f"{amount(cost.tokens, estimate=engine.estimate)} for {words}, {cost.rate:.1f} a word"


RULE = PassageRule(
    name="high-tokens-per-word",
    severity="information",
    finds="A passage or a word that takes far more tokens than the text around it. Only words are counted, "
    "without punctuation, identifiers or numbers. A document's usual rate is its median tokens a word; under 20 "
    "words, it is at most English's, 1.15.\n\n"
    "A passage is a line of 5 words or more that is above both 2 tokens a word and 1.5 times the usual rate, and 7 "
    "tokens or more above that rate in all. A word is reported from 7 tokens and 6 times the usual rate. A document "
    "whose usual rate is above 2 gets one note, and nothing else.\n\n"
    "With a Claude estimate, the thresholds rise with what English costs there, and only lines with letters outside "
    "ASCII are judged. In a script without spaces, a word is as many characters as say one English word in the "
    "Universal Declaration of Human Rights: from 1.5 for Chinese to 8 for Burmese.",
    why="A tokenizer splits rare words, and languages that it saw little of, into many small tokens. Another "
    "wording or another tokenizer may cost much less.",
    example=Example(
        "Answer in plain words, and keep it as short as you can.\n"
        "Vastaa kysymykseen ystävällisesti käyttämättä monimutkaisia erikoissanoja.\n",
        "The Finnish line takes more than three tokens a word, and the English line one.",
    ),
    find=find,
)

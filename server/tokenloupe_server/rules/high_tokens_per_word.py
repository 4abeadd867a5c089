"""The high-tokens-per-word rule finds text that is far more expensive than the text around it."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from tokenloupe.cancellation import checkpoint
from tokenloupe.engines.base import Engine
from tokenloupe.text.unicode import line_spans, pattern
from tokenloupe_server.formatting import amount, clipped
from tokenloupe_server.rules.base import Passage, Problem
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.syntax.prose import mask

_DEAR_RATE = 2
_PASSAGE_WORDS, _PASSAGE_FACTOR = 5, 1.5
_PASSAGE_EXCESS = 7  # tokens above the usual; nobody would reword a line for fewer
_WORD_TOKENS, _WORD_FACTOR = 7, 5
_ENOUGH_WORDS, _ENGLISH_RATE = 20, 1.15

# Identifiers, paths, numbers and heaps of marks are not prose, though they stand in it.
_CODE_LIKE = r"(?<![!-~])(?=[!-~]*?(?:[0-9@=\\]|[A-Za-z][_/.:]++[A-Za-z]|[a-z][A-Z]))[!-~]+|\p{M}{30,}"
_WORD = r"\p{L}[\p{L}\p{M}\u200c\u200d]*+(?:['’]\p{L}++)?"
# Scripts without spaces: how many characters say as much as one English word, in the Declaration of Human Rights.
_CHARACTERS_A_WORD = {
    r"\p{Han}": 1.5,
    r"[\p{Hiragana}\p{Katakana}ー]": 4.0,
    r"[\p{Thai}\p{Lao}]": 5.1,
    r"\p{Khmer}": 5.7,
    r"[\p{Myanmar}\p{Tibetan}]": 8.0,
}


@dataclass(frozen=True)
class _Words:
    spans: list[tuple[int, int]]
    tokens: int
    words: float

    @property
    def rate(self) -> float:
        return self.tokens / self.words if self.words else 0


def find(passage: Passage) -> Iterator[Problem]:
    engine = passage.engine
    if engine.family == "baseline":
        return
    prose = mask(passage.prose, (found.span() for found in pattern(_CODE_LIKE).finditer(passage.prose)))
    by_line = ([word.span() for word in pattern(_WORD).finditer(prose, *line)] for line in line_spans(prose))
    lines = [_measure(engine, prose, spans) for spans in by_line if spans]
    whole, usual = _together(lines), _median_rate(lines)
    if whole.words < _ENOUGH_WORDS:
        usual = min(usual, _ENGLISH_RATE)  # too little text to be its own yardstick
    if usual > _DEAR_RATE:
        if passage.base == 0:
            message = f"This text is dear throughout for {engine.name}: {_figures(whole, engine)}."
            yield Problem(*whole.spans[0], f"{message} Another tokenizer may suit it better.", once=True)
        return

    threshold = max(_DEAR_RATE, _PASSAGE_FACTOR * usual)
    judged = [(line, *_judge(engine, prose, line, usual, threshold)) for line in lines]
    around = f"; {usual:.1f} is usual {'here' if whole.words >= _ENOUGH_WORDS else 'in English'}."
    for is_dear, run in groupby(judged, key=lambda verdict: verdict[1]):
        verdicts = list(run)
        if is_dear:
            dear = _together([line for line, _, _ in verdicts])
            yield Problem(dear.spans[0][0], dear.spans[-1][1], f"Dear passage: {_figures(dear, engine)}{around}")
            continue
        for word in (word for _, _, words in verdicts for word in words):
            start, end = word.spans[0]
            cost = amount(word.tokens, estimate=engine.estimate)
            yield Problem(start, end, f"“{clipped(prose[start:end])}” takes {cost} for one word{around}")


def _judge(engine: Engine, prose: str, line: _Words, usual: float, threshold: float) -> tuple[bool, list[_Words]]:
    """Whether the line is dear even without its dear words, and those words."""
    dear_words = []
    if line.tokens - len(line.spans) + 1 >= _WORD_TOKENS:
        long_enough = (span for span in line.spans if len(prose[span[0] : span[1]].encode()) >= _WORD_TOKENS)
        words = (_measure(engine, prose, [span]) for span in long_enough)
        dear_words = [
            word for word in words if word.words == 1 and word.tokens >= max(_WORD_TOKENS, _WORD_FACTOR * usual)
        ]
    rest = _Words([], line.tokens - sum(word.tokens for word in dear_words), line.words - len(dear_words))
    is_passage = line.words >= _PASSAGE_WORDS and line.rate > threshold
    is_passage = is_passage and line.tokens - usual * line.words >= _PASSAGE_EXCESS
    return is_passage and (rest.rate > threshold or len(dear_words) > 2), dear_words


def _measure(engine: Engine, prose: str, spans: list[tuple[int, int]]) -> _Words:
    checkpoint()
    # Composed, so that text which decomposed-text reports is not reported twice.
    text = unicodedata.normalize("NFC", "".join(f" {prose[start:end]}" for start, end in spans))
    words, spaced = 0.0, text
    for script, characters_a_word in () if text.isascii() else _CHARACTERS_A_WORD.items():
        spaced, characters = pattern(script).subn(" ", spaced)
        words += characters / characters_a_word
    return _Words(spans, engine.size(text, continued=True), words + len(spaced.split()))


def _together(lines: list[_Words]) -> _Words:
    spans = [lines[0].spans[0], lines[-1].spans[-1]] if lines else []
    return _Words(spans, sum(line.tokens for line in lines), sum(line.words for line in lines))


def _median_rate(lines: list[_Words]) -> float:
    """Of the line that holds the middle word, so that one dear passage does not move the yardstick."""
    remaining = sum(line.words for line in lines) / 2
    for line in sorted(lines, key=lambda line: line.rate):
        remaining -= line.words
        if remaining <= 0:
            return line.rate
    return 0


def _figures(words: _Words, engine: Engine) -> str:
    count = amount(round(words.words), "word", estimate=words.words % 1 > 0)
    return f"{amount(words.tokens, estimate=engine.estimate)} for {count}, {words.rate:.1f} a word"


RULE = PassageRule(
    name="high-tokens-per-word",
    severity="information",
    finds="A passage or a word that takes far more tokens than the text around it.",
    why="A tokenizer splits rare words, and languages that it saw little of, into many small tokens. Another "
    "wording or another tokenizer may cost much less.",
    example=Example(
        "Answer in plain words, and keep it as short as you can.\n"
        "Vastaa kysymykseen ystävällisesti käyttämättä monimutkaisia erikoissanoja.\n",
        "The Finnish line takes more than three tokens a word, and the English line one.",
    ),
    find=find,
)

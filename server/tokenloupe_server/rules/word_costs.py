"""Measures the tokens of words alone, without punctuation, identifiers or numbers."""

import re
import string
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import sub
from typing import NamedTuple

from tokenloupe.cancellation import checkpoint
from tokenloupe.engines.base import Engine
from tokenloupe.text.unicode import pattern

# Identifiers, paths, numbers and long runs of combining marks are not counted as words.
_SIGN_OF_CODE = re.compile(r"[0-9@=\\]|[A-Z](?<=[a-z].)|[_/.:](?<=[A-Za-z].)[_/.:]*+[A-Za-z]")
_ASCII_RUN = re.compile(r"[!-~]+")
_WORD = r"\p{L}(?:\p{L}++|[\p{M}\u200c\u200d]{1,30}+(?!\p{M}))*+(?:['’]\p{L}++)?"
# Scripts without spaces: how many characters say as much as one English word, in the Declaration of Human Rights.
_CHARACTERS_A_WORD = {
    r"\p{Han}+": 1.5,
    r"[\p{Hiragana}\p{Katakana}ー]+": 4.0,
    r"[\p{Thai}\p{Lao}]+": 5.1,
    r"\p{Khmer}+": 5.7,
    r"[\p{Myanmar}\p{Tibetan}]+": 8.0,
}
_MAY_LACK_SPACES = re.compile(
    "[\u0e00-\u109f\u1780-\u19ff\u2e80-\uaaff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
)
_SEPARATORS = (string.punctuation + "\0").encode()
_SEPARATORS_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
_FEWEST_EXTRA_TOKENS = 3
_SHORTEST_WORD = 7  # in bytes
_WORDS_AT_ONCE = 2000


class WordCost(NamedTuple):
    """The cost of some words."""

    tokens: int
    words: float
    """It is a fraction in a script without spaces."""

    @property
    def rate(self) -> float:
        """Tokens a word."""
        return self.tokens / self.words if self.words else 0


def words_of(line: str) -> list[str]:
    """Return the words of one line."""
    return pattern(_WORD).findall(_without_code(line))


def word_spans(line: str) -> list[tuple[int, int]]:
    """Return where each word of one line starts and ends."""
    return [word.span() for word in pattern(_WORD).finditer(_without_code(line))]


def _without_code(line: str) -> str:
    if not _SIGN_OF_CODE.search(line):
        return line
    return _ASCII_RUN.sub(lambda run: " " * len(run[0]) if _SIGN_OF_CODE.search(run[0]) else run[0], line)


def cost_of(engine: Engine, words: list[str]) -> WordCost:
    """Return the cost of these words, each after one space."""
    checkpoint()
    text = composed(" ".join(["", *words]))
    return WordCost(engine.size(text, continued=True), word_count(text))


def composed(text: str) -> str:
    """Return the text in NFC, so that what decomposed-text reports is not reported twice."""
    return unicodedata.normalize("NFC", text)


def word_count(text: str) -> float:
    """Return how many words the text holds, or is worth in a script without spaces."""
    words = 0.0
    for script, characters_a_word in _CHARACTERS_A_WORD.items():
        if not _MAY_LACK_SPACES.search(text):
            break
        runs = pattern(script).findall(text)
        if runs:
            words += sum(map(len, runs)) / characters_a_word
            text = pattern(script).sub(" ", text)
    return words + len(text.split())


def total_cost(costs: Sequence[WordCost]) -> WordCost:
    return WordCost(sum(cost.tokens for cost in costs), sum(cost.words for cost in costs))


def median_rate(lines: Sequence[WordCost]) -> float:
    """Return the rate of the line that holds the middle word, which one expensive passage does not move."""
    remaining = sum(line.words for line in lines) / 2
    for line in sorted(lines, key=lambda line: line.rate):
        remaining -= line.words
        if remaining <= 0:
            return line.rate
    return 0


def fragmented_lines(engine: Engine, text: str) -> dict[int, int]:
    """Find the lines whose words take three tokens or more, in all, beyond two a word.

    Return the tokens of the most expensive word of each, by the line's number. This is rough but fast, as each
    distinct word is tokenized only once, and short words not at all.
    """
    spaced = text.encode().translate(_SEPARATORS_TO_SPACES)
    words = sorted(word for word in set(spaced.split()) if len(word) >= _SHORTEST_WORD)
    fragmented = {word: tokens for word, tokens in _tokens_of_each(engine, words) if tokens > 2 and _is_word(word)}
    lines = {}
    for number, line in enumerate(spaced.splitlines()):
        line_words = line.split()
        if fragmented.keys().isdisjoint(line_words):
            continue
        checkpoint()
        costs = [fragmented[word] for word in line_words if word in fragmented]
        if sum(costs) - 2 * len(costs) >= _FEWEST_EXTRA_TOKENS:
            lines[number] = max(costs)
    return lines


def _is_word(word: bytes) -> bool:
    """Return whether this could be a word, and is not plainly an identifier."""
    has_one_case = word.islower() or word.istitle() or word.isupper()
    return not word.isascii() or (word.isalpha() and has_one_case)


def _tokens_of_each(engine: Engine, words: list[bytes]) -> Iterator[tuple[bytes, int]]:
    for first in range(0, len(words), _WORDS_AT_ONCE):
        checkpoint()
        batch = words[first : first + _WORDS_AT_ONCE]
        token_starts = engine.token_spans(b" ".join([b"", *batch]).decode(), continued=True).starts
        word_edges = accumulate((len(word) + 1 for word in batch), initial=0)
        token_edges = [bisect_left(token_starts, edge) for edge in word_edges]
        yield from zip(batch, map(sub, token_edges[1:], token_edges[:-1]), strict=True)

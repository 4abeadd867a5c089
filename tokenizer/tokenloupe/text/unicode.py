"""Defines what counts as a line, a character and a word."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, filterfalse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

LINE_END = re.compile(r"\r\n|\r|\n")
BYTE_ORDER_MARK = "\ufeff"
WORD_START = r"(?w)\b_*+[\p{L}\p{N}]"
_SEPARATORS = rb"!#$%&()*+-/<=>?@[\]^`{|}~"
_SEPARATORS_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
_SURROGATE = re.compile("[\ud800-\udfff]")


def clean(text: str) -> str:
    """Replace lone surrogates, which have no UTF-8 form, with U+FFFD. Offsets do not move."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def byte_offsets(text: str) -> list[int]:
    """Return the UTF-8 offset of each character, and of the end of the text."""
    lengths = map(len, map(str.encode, text))
    return list(accumulate(lengths, initial=0))


def line_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each line, without its line end."""
    start = 0
    for line_end in LINE_END.finditer(text):
        yield start, line_end.start()
        start = line_end.end()
    yield start, len(text)


@cache
def pattern(source: str) -> "regex.Pattern[str]":
    """Compile a pattern that needs Unicode properties. Doing so on first use keeps start-up short."""
    import regex

    return regex.compile(source)


def count_words(text: str) -> int:
    """Count the stretches between Unicode word boundaries that hold a letter or a digit."""
    # The pattern costs half as much as tokenizing, so plain ASCII words are counted without it.
    parts = text.encode().translate(_SEPARATORS_TO_SPACES).split()
    others = list(filterfalse(bytes.isalnum, parts))
    ascii_words = len(parts) - len(others)
    other_words = pattern(WORD_START).findall(b" ".join(others).decode())
    return ascii_words + len(other_words)


def segments(text: str) -> Iterator[tuple[int, int]]:
    """Yield every stretch between two Unicode word boundaries: words, punctuation and spaces alike."""
    return (found.span() for found in pattern(r"(?sw).+?(?:\b|\Z)").finditer(text))

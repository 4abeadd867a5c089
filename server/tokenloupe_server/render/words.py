"""The word at a place in a text, and tokens gathered into whole characters."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tokenloupe.text.block import Unit
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import segments
from tokenloupe.tokenizer import Token

LONGEST_WORD = 400


class Group(NamedTuple):
    """One token, or several that split a character between them."""

    text: str
    tokens: list[Token]


def word_at(text: IndexedText, offset: int) -> tuple[int, int] | None:
    """By Unicode word boundaries, so punctuation and emoji count too. None at the end of a line."""
    before, following = text.index.slice(offset - 1, offset), text.index.slice(offset, offset + 2)
    if before != " " and re.fullmatch(r" \S", following):
        offset += 1  # a single space belongs to the next word
    line = text.index.line_of(offset)
    start = max(text.index.line_start(line), offset - LONGEST_WORD)
    end = min(text.index.line_end(line), offset + LONGEST_WORD)
    spans = ((start + first, start + last) for first, last in segments(text.index.slice(start, end)))
    return next((span for span in spans if span[0] <= offset < span[1]), None)


def spaced_word_at(text: IndexedText, offset: int) -> tuple[int, int] | None:
    """With the space before it, as a tokenizer sees it."""
    if (word := word_at(text, offset)) is None:
        return None
    return word[0] - (text.index.slice(word[0] - 1, word[0]) == " "), word[1]


def grouped(text: IndexedText, tokens: Iterable[Token], start: int, end: int) -> Iterator[Group]:
    """`start` and `end` are about where the tokens are, in characters."""
    first = max(0, start - LONGEST_WORD)
    data, base = text.index.slice(first, end + LONGEST_WORD).encode(), text.index.extent_to(first).bytes
    parts: list[Token] = []
    for token in tokens:
        parts.append(token)
        if not b"\x80" <= data[token.end - base : token.end - base + 1] < b"\xc0":
            whole = data[parts[0].start - base : token.end - base].decode(errors="replace")
            yield Group(whole if len(parts) > 1 else token.piece, parts)
            parts = []
    yield from (Group(token.piece, [token]) for token in parts)


def characters_of(text: IndexedText, start_byte: int, end_byte: int) -> tuple[int, int]:
    """The whole characters that hold these bytes."""
    start = text.index.offset_at(Unit.BYTES, start_byte)
    return start, text.index.offset_at(Unit.BYTES, end_byte - 1) + 1 if end_byte > start_byte else start

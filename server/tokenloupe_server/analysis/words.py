"""The word at a place in a text, and tokens gathered into whole characters."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from tokenloupe.text.block import Unit
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import LINE_END, segments
from tokenloupe.tokenizer import Token

LONGEST_WORD = 400


class Group(NamedTuple):
    """One token, or several that split a character between them."""

    text: str
    tokens: list[Token]


class PlacedGroup(NamedTuple):
    """A group of tokens, with the line ends before and after it."""

    group: Group
    breaks_before: int
    breaks_after: int


@dataclass(frozen=True)
class TokenWindow:
    """Some tokens in a row. `start`, `following` and `previous` are characters at which windows start."""

    groups: list[PlacedGroup]
    total: int
    start: int
    line: int
    following: int | None
    previous: int | None = None


def word_at(text: IndexedText, offset: int) -> tuple[int, int] | None:
    """Return the span between Unicode word boundaries that holds a character, or None at the end of a line."""
    index = text.index
    is_single_space = index.slice(offset - 1, offset) != " " and re.fullmatch(r" \S", index.slice(offset, offset + 2))
    if is_single_space:
        offset += 1  # it belongs to the next word
    line = index.line_of(offset)
    start = max(index.line_start(line), offset - LONGEST_WORD)
    end = min(index.line_end(line), offset + LONGEST_WORD)
    for first, last in segments(index.slice(start, end)):
        if start + first <= offset < start + last:
            return start + first, start + last
    return None


def spaced_word_at(text: IndexedText, offset: int) -> tuple[int, int] | None:
    """Return the word at a character with the space before it, as a tokenizer sees it."""
    word = word_at(text, offset)
    if word is None:
        return None
    start, end = word
    return (start - 1, end) if text.index.slice(start - 1, start) == " " else word


def grouped(text: IndexedText, tokens: Iterable[Token], start: int, end: int) -> Iterator[Group]:
    """Gather the tokens that split one character. `start` and `end` are about where the tokens are, in characters."""
    first = max(0, start - LONGEST_WORD)
    data = text.index.slice(first, end + LONGEST_WORD).encode()
    base = text.index.extent_to(first).bytes
    parts: list[Token] = []
    for token in tokens:
        parts.append(token)
        next_byte = data[token.end - base : token.end - base + 1]
        character_goes_on = b"\x80" <= next_byte < b"\xc0"
        if not character_goes_on:
            whole = data[parts[0].start - base : token.end - base].decode(errors="replace")
            yield Group(whole if len(parts) > 1 else token.piece, parts)
            parts = []
    yield from (Group(token.piece, [token]) for token in parts)


def characters_of(text: IndexedText, start_byte: int, end_byte: int) -> tuple[int, int]:
    """Return the span of the whole characters that hold some bytes."""
    start = text.index.offset_at(Unit.BYTES, start_byte)
    if end_byte <= start_byte:
        return start, start
    return start, text.index.offset_at(Unit.BYTES, end_byte - 1) + 1


def token_window(text: IndexedText, start: int, most: int) -> TokenWindow:
    """Return at most so many tokens from a character on."""
    index = text.index
    tokens = list(islice(text.tokens(start), most + 1))
    end = index.offset_at(Unit.BYTES, tokens[-1].start) if tokens else start
    first_line = line = index.line_of(start)
    groups = []
    for group in grouped(text, tokens[:most], start, end):
        if text.engine.byte_level:
            line_ends = 0 if group.text == "\r" else len(LINE_END.findall(group.text))
            groups.append(PlacedGroup(group, 0, line_ends))
            continue
        # Other tokens do not hold their line ends, so look at where each one stands.
        own_line = index.line_of(index.offset_at(Unit.BYTES, group.tokens[0].start))
        groups.append(PlacedGroup(group, own_line - line, 0))
        line = own_line
    return TokenWindow(groups, text.count(), start, first_line, end if len(tokens) > most else None)

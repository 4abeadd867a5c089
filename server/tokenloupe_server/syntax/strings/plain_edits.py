"""Edits that mean the same in a string's source and in its value, in every language, and so need no parse."""

import re

from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.syntax.strings.literal import Literal

_NEAR = 60
_PLAIN = re.compile(r"(?:[^\W_]|[ .])*+")
# The text before an edit is matched backwards.
_AFTER_A_WORD = re.compile(r"[ .,;]*+[^\W_]")
_AFTER_AN_ESCAPE = re.compile(r"\S{0,9}[\\%&]|\s%|[^}]*\{N\\")
_BEFORE_MORE_TEXT = re.compile(r" *+[\w.,\n]")


def plain_edit_offset(literal: Literal, source: IndexedText, start: int, end: int, new: str) -> int | None:
    """Return where an edit of the source falls in a string's value, or None unless it surely does the same there.

    It must swap only letters, digits, spaces and full stops, after a word, in text that stands as it was written.
    So it cannot touch an escape, a quote, indentation, or white space that is stripped.
    """
    previous = literal.decoded_offset(start - 1)
    if previous is None or not _PLAIN.fullmatch(new):
        return None
    offset = previous + 1
    offset_end = offset + end - start
    if offset_end > len(literal.text) or not _PLAIN.fullmatch(literal.text, offset, offset_end):
        return None

    before = source.index.slice(max(literal.start, start - _NEAR), start)[::-1]
    word = _AFTER_A_WORD.match(before)
    if word is None or word.end() > offset or _AFTER_AN_ESCAPE.match(before):
        return None
    if not literal.is_as_written(offset - word.end(), offset_end):
        return None

    old_last_character = literal.text[offset_end - 1]
    new_last_character = new[-1] if new else before[0]
    if " " not in (old_last_character, new_last_character):
        return offset
    # A space at the end of a line or a string may be stripped, so more text must follow, in value and source alike.
    more = _BEFORE_MORE_TEXT.match(literal.text, offset_end, offset_end + _NEAR)
    if more is None:
        return None
    more_end = end + len(more[0])
    is_as_written = literal.source_span(*more.span()) == (end, more_end)
    return offset if is_as_written and source.index.slice(end, more_end) == more[0] else None

"""The invisible-character rule finds zero-width spaces, no-break spaces and the like."""

import re
import unicodedata
from collections.abc import Iterator

from tokenloupe.text.unicode import pattern
from tokenloupe_server.rules.base import Edit, Problem
from tokenloupe_server.rules.passages import Passage
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.syntax.prose import MASK

_SPACES = "\u00a0\u2000-\u200a\u202f\u205f"
_DIRECTION_MARKS = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_TAGS = "\U000e0001\U000e0020-\U000e007f"
_INVISIBLE = f"[{_SPACES}{_DIRECTION_MARKS}{_TAGS}\u00ad\u200b-\u200d\u2060-\u2064\ufeff]"
_RUN = re.compile(f"{_INVISIBLE}{_INVISIBLE}*")  # this is searched for faster than with "+"
_SPACE = re.compile(f"[{_SPACES}]")
_ONLY_DIRECTION_MARKS = re.compile(f"[{_DIRECTION_MARKS}\u200c]+")
_RIGHT_TO_LEFT_LETTER = r"[\p{bc=R}\p{bc=AL}](?<=\p{L})"

_JOINING = r"[^\p{Latin}\p{Greek}\p{Cyrillic}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Common}]"
_EMOJI = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0f]"
_NO_BREAK = r"[\u00a0\u2007\u2009\u202f]"
_UNIT = r"[\d%‰°\p{Sc}]|\p{L}{1,3}\b"
_NEEDED = (
    rf"(?<={_JOINING})[\u200c\u200d]+|[\u200c\u200d]+(?={_JOINING})|(?<={_EMOJI})\u200d(?={_EMOJI})"  # joiners
    r"|(?<=\p{Line_Break=SA})[\u200b\u2060]|[\u200b\u2060](?=\p{Line_Break=SA})"  # in scripts without spaces
    r"|(?<=\U0001f3f4)[\U000e0061-\U000e007a\U000e0030-\U000e0039]{2,7}\U000e007f"  # a flag
    rf"|(?<=\d){_NO_BREAK}(?={_UNIT})"
    rf"|{_NO_BREAK}(?=[;:!?»])|(?<=«){_NO_BREAK}|\u202f(?=\p{{Mongolian}})"
)
_NEARBY = 200
_MARKUP = frozenset("*_~`[]()<>!&#\\|{}$%")


def find(passage: Passage) -> Iterator[Problem]:
    if passage.text.isascii():
        return
    for run in _RUN.finditer(passage.text):
        if _is_needed(passage.text, run):
            continue
        first = run[0][0]
        more = f", and {len(run[0]) - 1} more" if len(run[0]) > 1 else ""
        message = f"Invisible character U+{ord(first):04X} ({unicodedata.name(first).lower()}){more}."
        yield Problem(run.start(), run.end(), message, _edits(passage.plain_prose, run))


def _is_needed(text: str, run: re.Match[str]) -> bool:
    """Return whether spelling or typography needs these characters."""
    start, end = run.span()
    if _ONLY_DIRECTION_MARKS.fullmatch(run[0]):
        nearby = text[max(0, start - _NEARBY) : end + _NEARBY]
        if pattern(_RIGHT_TO_LEFT_LETTER).search(nearby):
            return True
    needed = pattern(_NEEDED).match(text, start)
    return needed is not None and needed.end() == end


def _edits(plain_prose: str, run: re.Match[str]) -> list[Edit]:
    """Return the fix. There is none outside plain prose, or where Markdown might read the result differently."""
    start, end = run.span()
    if MASK in plain_prose[start:end]:
        return []
    line_before = re.split(r"[\r\n]", plain_prose[max(0, start - _NEARBY) : start])[-1]
    previous = line_before[-1:]
    following = plain_prose[end : end + 1].strip("\r\n")
    # Before the first word of a line, a change could make a list, a heading or an indented block.
    follows_a_word = any(character.isalpha() for character in line_before)

    if _SPACE.search(run[0]):
        is_between_words = follows_a_word and previous.strip() and following.strip()
        # A no-break space beside a number keeps it with its unit or its label.
        is_beside_number = previous.isnumeric() or following.isnumeric()
        return [Edit(start, end, " ")] if is_between_words and not is_beside_number else []

    if previous in _MARKUP or following in _MARKUP or following == MASK:
        return []
    if follows_a_word and previous != MASK:
        touches_a_word = bool(previous.strip() or following.strip())
    else:
        touches_a_word = following.isalpha()
    return [Edit(start, end, "")] if touches_a_word else []


RULE = PassageRule(
    name="invisible-character",
    severity="warning",
    finds="Zero-width spaces, no-break spaces, direction marks and hidden Unicode tags. Those that spelling "
    "needs are left alone: joiners in Persian, Indic scripts and emoji; word breaks in scripts without "
    "spaces; direction marks near right-to-left text; the tags of a flag; and no-break spaces in French "
    "punctuation, in numbers and before units.",
    why="They split words into more tokens, and they can hide instructions from a person who reviews the prompt.",
    example=Example(
        "Keep it sh\u200bort.\n",
        "A zero-width space splits “short” into three tokens.",
    ),
    fix_safety="Safe. It removes the character, or turns an unusual space into a plain one. Outside plain prose the "
    "character is reported without a fix.",
    find=find,
    fix_title="Remove the invisible character",
    fix_is_safe=True,
)

"""The invisible-character rule finds zero-width spaces, no-break spaces and the like."""

import re
import unicodedata
from collections.abc import Iterator

from tokenloupe.text.unicode import pattern
from tokenloupe_server.rules.base import Edit, Passage, Problem
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.syntax.prose import MASK

_SPACES = "\u00a0\u2000-\u200a\u202f\u205f"
_DIRECTION = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_TAGS = "\U000e0001\U000e0020-\U000e007f"
_RUN = re.compile(f"[{_SPACES}{_DIRECTION}{_TAGS}\u00ad\u200b-\u200d\u2060-\u2064\ufeff]+")
_JOINING = r"[^\p{Latin}\p{Greek}\p{Cyrillic}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Common}]"
_EMOJI = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0f]"
_NO_BREAK = r"[\u00a0\u2007\u2009\u202f]"
_NEEDED = (
    rf"(?<={_JOINING})[\u200c\u200d]+|[\u200c\u200d]+(?={_JOINING})|(?<={_EMOJI})\u200d(?={_EMOJI})"
    r"|(?<=\p{Line_Break=SA})[\u200b\u2060]|[\u200b\u2060](?=\p{Line_Break=SA})"
    r"|(?<=\U0001f3f4)[\U000e0061-\U000e007a\U000e0030-\U000e0039]{2,7}\U000e007f"
    rf"|(?<=\d){_NO_BREAK}(?=[\d%€])|{_NO_BREAK}(?=[;:!?»])|(?<=«){_NO_BREAK}|\u202f(?=\p{{Mongolian}})"
)
_NEARBY = 200
_MARKUP = frozenset("*_~`[]()<>!&#\\|{}$%" + MASK)


def find(passage: Passage) -> Iterator[Problem]:
    text = passage.text
    for run in _RUN.finditer(text):
        if _is_needed(text, run):
            continue
        first = run[0][0]
        more = f", and {len(run[0]) - 1} more" if len(run[0]) > 1 else ""
        message = f"Invisible character U+{ord(first):04X} ({unicodedata.name(first).lower()}){more}."
        yield Problem(*run.span(), message, _fix(passage.prose, run))


def _is_needed(text: str, run: re.Match[str]) -> bool:
    start, end = run.span()
    if re.fullmatch(f"[{_DIRECTION}\u200c]+", run[0]) and pattern(r"[\p{bc=R}\p{bc=AL}](?<=\p{L})").search(
        text, max(0, start - _NEARBY), end + _NEARBY
    ):
        return True
    needed = pattern(_NEEDED).match(text, start)
    return needed is not None and needed.end() == end


def _fix(prose: str, run: re.Match[str]) -> list[Edit]:
    """None in code, or where Markdown might read the result differently."""
    start, end = run.span()
    before = re.split("[\r\n]", prose[max(0, start - _NEARBY) : start])[-1]
    previous, following = before[-1:], prose[end : end + 1].strip("\r\n")
    is_space = re.search(f"[{_SPACES}]", run[0]) is not None
    if is_space:
        is_inert = previous.strip() and following.strip() and previous != "\\"
        is_inert = is_inert and (pattern(r"\p{L}").search(before) or previous.isdigit())
    else:
        follows_a_word = pattern(r"\p{L}").search(before) and previous not in _MARKUP
        is_inert = following.isalpha() if not follows_a_word else previous.strip() or following.strip()
        is_inert = is_inert and not (previous in _MARKUP - {MASK} or following in _MARKUP)
    return [Edit(start, end, " " * is_space)] if is_inert and MASK not in prose[start:end] else []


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

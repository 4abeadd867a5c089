"""Finds where a text can be cut so that tokenizing the parts equals tokenizing the whole.

A line break is not such a place: BPE joins punctuation with the line ends after it. The end of a word is, because no
pre-tokenizer here lets a letter or digit run on into white space.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator

SPACES = " \t\r\n"
PUNCTUATION = ',;"。，'


class Cuts:
    """Allows a cut between a letter or digit and one of `separators`, away from any of `added_tokens`."""

    def __init__(self, separators: str, added_tokens: Iterable[str] = ()) -> None:
        # Digits and Hebrew letters join across punctuation into one word, and words are counted by block too.
        joins_a_word = rf"(?<![{SPACES}])[\dא-ת]"
        after_a_letter = r"(?<=[^\W_].)"
        self._candidates: re.Pattern[str] | None = None
        if separators:
            self._candidates = re.compile(f"[{separators}]{after_a_letter}(?!{joins_a_word})", re.DOTALL)
        self._added = [token for token in added_tokens if self.could_touch(token)]
        self.reach = max(map(len, self._added), default=0) + 2
        """How many characters on each side of a cut decide whether it is safe."""

    def could_touch(self, token: str) -> bool:
        """Return whether a cut could fall inside `token` or at either end of it."""
        return self._candidates is not None and self._candidates.search(f"a{token} ") is not None

    def find(self, text: str, start: int, end: int) -> int | None:
        """Return the first cut at or after `start` and before `end`."""
        while self._candidates and (candidate := self._candidates.search(text, start, end + 1)):
            at = candidate.start()
            if at < end and self._is_safe(text, at):
                return at
            start = at + 1
        return None

    def split(self, text: str, size: int) -> Iterator[str]:
        """Yield parts of about `size` characters, or longer where there is no cut. An empty text is one part."""
        shortest_part = max(size, self.reach)
        shortest_last_part = max(size // 4, self.reach)
        start = 0
        while (cut := self.find(text, start + shortest_part, len(text) - shortest_last_part)) is not None:
            yield text[start:cut]
            start = cut
        yield text[start:]

    def split_everywhere(self, text: str) -> Iterator[str]:
        """Yield the parts between all the cuts, which in prose are its words."""
        start = 0
        for candidate in self._candidates.finditer(text) if self._candidates else ():
            if self._is_safe(text, candidate.start()):
                yield text[start : candidate.start()]
                start = candidate.start()
        yield text[start:]

    def _is_safe(self, text: str, at: int) -> bool:
        return _stays_a_letter(text[at - 1]) and not (self._added and self._touches_added_token(text, at))

    def _touches_added_token(self, text: str, at: int) -> bool:
        return any(token in text[max(0, at - len(token)) : at + len(token)] for token in self._added)


def _stays_a_letter(character: str) -> bool:
    """Return whether every engine sees a letter or digit here, whatever its Unicode version and its normalizer."""
    if character.isascii():
        return True
    is_in_every_version = unicodedata.ucd_3_2_0.category(character).startswith(("L", "N"))
    normalized = unicodedata.normalize("NFKD", character.lower())
    return is_in_every_version and normalized[-1].isalnum()


NO_CUTS = Cuts("")
WORD_ENDS = Cuts(SPACES + PUNCTUATION)

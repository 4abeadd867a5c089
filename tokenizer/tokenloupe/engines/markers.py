"""Splits a text at its markers, for a library that does not do so itself."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from tokenloupe.engines.base import Marker

_SPACES = " \t\n\v\f\r"


class MarkerSplitter:
    def __init__(self, markers: Iterable[Marker]) -> None:
        self._by_text = {marker.text: marker for marker in markers}
        # Gemma has thousands of markers. Grouped by their first character, most of them need not be tried.
        endings: dict[str, list[str]] = defaultdict(list)
        for text in sorted(self._by_text, key=len, reverse=True):
            endings[text[0]].append(re.escape(text[1:]))
        groups = [f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in endings.items()]
        self._pattern = re.compile("|".join(groups)) if groups else None

    def split(self, text: str) -> Iterator[tuple[str, Marker | None]]:
        """Yield consecutive parts of the text, each with the marker that it is, or with None if it is plain text."""
        done = 0
        while self._pattern and (found := self._pattern.search(text, done)):
            marker = self._by_text[found[0]]
            start, end = found.span()
            while marker.takes_space_before and start > done and text[start - 1] in _SPACES:
                start -= 1
            while marker.takes_space_after and end < len(text) and text[end] in _SPACES:
                end += 1
            if start > done:
                yield text[done:start], None
            yield text[start:end], marker
            done = end
        if done < len(text):
            yield text[done:], None

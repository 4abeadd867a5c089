"""Naive ways to split text, to compare real vocabularies with."""

import sys
from abc import abstractmethod
from collections.abc import Iterable, Iterator

from tokenloupe.engines.base import Engine, TokenSpans
from tokenloupe.engines.byte_level import readable, spelling
from tokenloupe.errors import TokenloupeError
from tokenloupe.text.cuts import NO_CUTS
from tokenloupe.text.unicode import byte_offsets, segments


class _Baseline(Engine):
    family = "baseline"
    longest_stretch = None


class Bytes(_Baseline):
    name = "bytes"
    vocabulary_size = 256
    byte_level = True

    def token_spans(self, text: str, continued: bool = False) -> TokenSpans:
        data = text.encode()
        return TokenSpans(list(data), range(len(data)), range(1, len(data) + 1))

    def piece_and_entry(self, token_id: int, covered: bytes) -> tuple[str, str]:
        return readable(covered), spelling(covered)

    def decode(self, ids: Iterable[int]) -> str:
        data = bytearray()
        for token_id in ids:
            if not 0 <= token_id < 256:
                raise self.no_such_id(token_id)
            data.append(token_id)
        return data.decode(errors="replace")


class Characters(_Baseline):
    name = "characters"
    vocabulary_size = sys.maxunicode + 1

    def token_spans(self, text: str, continued: bool = False) -> TokenSpans:
        edges = byte_offsets(text)
        return TokenSpans(list(map(ord, text)), edges[:-1], edges[1:])

    def decode(self, ids: Iterable[int]) -> str:
        ids = list(ids)
        for token_id in ids:
            if not 0 <= token_id <= sys.maxunicode or 0xD800 <= token_id <= 0xDFFF:
                raise self.no_such_id(token_id)
        return "".join(map(chr, ids))


class _NumberedAsSeen(_Baseline):
    """Numbers tokens in order of first appearance. An ID depends on all the text before it, so there are no cuts."""

    cuts = NO_CUTS

    @abstractmethod
    def _parts(self, text: str) -> Iterator[tuple[str, str | None]]:
        """Yield consecutive parts of the text, each with its token, or with None if it only separates tokens."""

    def token_spans(self, text: str, continued: bool = False) -> TokenSpans:
        seen: dict[str, int] = {}
        ids, starts, ends = [], [], []
        end = 0
        for part, token in self._parts(text):
            start = end
            end += len(part.encode())
            if token is not None:
                ids.append(seen.setdefault(token, len(seen)))
                starts.append(start)
                ends.append(end)
        return TokenSpans(ids, starts, ends)

    def decode(self, ids: Iterable[int]) -> str:
        raise TokenloupeError(f"{self.name} numbers the tokens of each text afresh, so its IDs cannot be decoded")


class Whitespace(_NumberedAsSeen):
    name = "whitespace"

    def _parts(self, text: str) -> Iterator[tuple[str, str | None]]:
        if not text:
            return
        for part in text.split(" "):
            yield part, part
            yield " ", None


class Words(_NumberedAsSeen):
    name = "words"

    def _parts(self, text: str) -> Iterator[tuple[str, str | None]]:
        for start, end in segments(text):
            part = text[start:end]
            yield part, None if part.isspace() else part.lower()

    def piece_and_entry(self, token_id: int, covered: bytes) -> tuple[str, str]:
        return readable(covered).lower(), readable(covered).lower()


BASELINES: dict[str, type[Engine]] = {kind.name: kind for kind in (Bytes, Characters, Whitespace, Words)}

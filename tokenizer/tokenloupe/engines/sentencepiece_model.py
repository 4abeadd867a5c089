"""BPE and Unigram through the sentencepiece library."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import sentencepiece

from tokenloupe.engines import byte_level
from tokenloupe.engines.base import LEAD_IN, Algorithm, Engine, Marker, TokenSpans, TraceInput, Word
from tokenloupe.engines.cut_finding import find_safe_cuts
from tokenloupe.engines.markers import MarkerSplitter
from tokenloupe.errors import TokenloupeError
from tokenloupe.text.cuts import NO_CUTS

_SPACE = "▁".encode()


class _Part(NamedTuple):
    text: str
    marker: Marker | None
    continued: bool


class SentencePieceEngine(Engine):
    cuts = NO_CUTS

    def __init__(
        self,
        name: str,
        model_file: bytes,
        family: str,
        markers: Sequence[Marker],
        special: bool,
        marker_pieces: Mapping[int, bool] | None = None,
    ) -> None:
        """`markers` are split off before the library sees the text, and all have IDs.

        `marker_pieces` are the IDs of pieces that are markers too, each with whether it is a control token.
        """
        self.name = name
        self.family = family
        try:
            self._library: Any = sentencepiece.SentencePieceProcessor(model_proto=model_file)
        except (RuntimeError, ValueError) as error:
            raise TokenloupeError(f"{name} is not a usable SentencePiece model: {str(error)[:200]}") from error

        self._markers = markers = list(markers)
        for token_id, is_control in (marker_pieces or {}).items():
            markers.append(Marker(self._library.id_to_piece(token_id), token_id, is_control))
        self._marker_texts = {marker.id: marker.text for marker in markers}
        self._piece_count: int = self._library.get_piece_size()
        self.vocabulary_size = self._piece_count + sum(token_id >= self._piece_count for token_id in self._marker_texts)
        self.unknown_id = self._library.unk_id()
        self.control_tokens = tuple(marker.text for marker in markers if marker.is_control)
        self.reads_control_tokens = special
        self._splitter = MarkerSplitter(marker for marker in markers if special or not marker.is_control)
        self._lead_in_size = len(self._library.encode(LEAD_IN))

        byte_ids = (self._library.piece_to_id(f"<0x{byte:02X}>") for byte in range(256))
        self._byte_ids = frozenset(filter(self._library.is_byte, byte_ids))
        self.user_defined_ids: frozenset[int] = frozenset()
        """The library matches these whole, in the normalized text."""
        self.is_word_by_word = False

    @property
    def can_lose_text(self) -> bool:
        return not self._byte_ids

    @cached_property
    def merges(self) -> int | None:
        # This reads the whole model, so it waits until someone asks.
        from tokenloupe.engines.sentencepiece_schema import merge_ranks

        return len(merge_ranks(self._model(), self._markers)) if self.family == "bpe" else None

    @cached_property
    def _algorithm(self) -> Algorithm:
        from tokenloupe.engines.sentencepiece_schema import algorithm

        return algorithm(self._model(), self._markers, self._library.unk_id())

    def ids(self, text: str, continued: bool = False) -> list[int]:
        ids: list[int] = []
        for part in self._parts(text, continued):
            if part.marker:
                ids.append(part.marker.id)
            elif part.continued:
                ids += self._library.encode(LEAD_IN + part.text)[self._lead_in_size :]
            else:
                ids += self._library.encode(part.text)
        return ids

    def token_spans(self, text: str, continued: bool = False) -> TokenSpans:
        ids: list[int] = []
        offsets: list[tuple[int, int]] = []
        base = 0
        for part in self._parts(text, continued):
            data = part.text.encode()
            if part.marker:
                ids.append(part.marker.id)
                offsets.append((base, base + len(data)))
            else:
                lead_in, skipped = (LEAD_IN.encode(), self._lead_in_size) if part.continued else (b"", 0)
                encoded = self._library.encode(lead_in + data, return_type="offset_mapping")
                shift = base - len(lead_in)
                ids += encoded["ids"][skipped:]
                offsets += [(start + shift, end + shift) for start, end in encoded["offsets"][skipped:]]
            base += len(data)
        if not self._byte_ids.isdisjoint(ids):
            self._give_bytes_their_own_offsets(ids, offsets)
        return TokenSpans(ids, [start for start, _ in offsets], [end for _, end in offsets])

    def piece_and_entry(self, token_id: int, covered: bytes) -> tuple[str, str]:
        entry = self._marker_texts.get(token_id) or self._library.id_to_piece(token_id)
        if token_id == self.unknown_id:
            return byte_level.readable(covered), entry
        if token_id in self._marker_texts:
            return entry, entry
        if token_id in self._byte_ids:
            return byte_level.readable(bytes.fromhex(entry[3:5])), entry
        return entry.replace("▁", " "), entry

    def size_as_text(self, control_token: str) -> int:
        return len(self._library.encode(control_token))

    def decode(self, ids: Iterable[int]) -> str:
        ids = list(ids)
        for token_id in ids:
            if not 0 <= token_id < self._piece_count and token_id not in self._marker_texts:
                raise self.no_such_id(token_id)
        parts: list[str] = []
        for is_left_out, run in groupby(ids, key=self._is_left_out_by_library):
            if is_left_out:
                parts += [self.piece_and_entry(token_id, b"")[0] for token_id in run]
            else:
                parts.append(self._library.decode(list(run)))
        return "".join(parts)

    def _is_left_out_by_library(self, token_id: int) -> bool:
        return token_id in self._marker_texts or bool(self._library.is_control(token_id))

    def trace_input(self, text: str) -> TraceInput:
        if self.family == "wordlevel":
            return super().trace_input(text)
        normalized = [part if marker else self._library.normalize(part) for part, marker in self._splitter.split(text)]
        words = [word for part in self._parts(text, continued=False) for word in self._words(part)]
        return TraceInput("".join(normalized), words, self._algorithm)

    def _parts(self, text: str, continued: bool) -> Iterator[_Part]:
        """Yield the markers in a text, and between them what the library is to take in one call."""
        for part, marker in self._splitter.split(text):
            goes_by_word = self.is_word_by_word and not marker
            for stretch in self.cuts.split_everywhere(part) if goes_by_word else [part]:
                yield _Part(stretch, marker, continued)
                continued = True
            continued = False

    def _words(self, part: _Part) -> Iterator[Word]:
        """Group the tokens of a part into words. The library has no words, but no merge crosses a token's edge."""
        if part.marker:
            yield Word(part.text, [part.marker.id], added=True)
            return
        lead_in, skipped = (LEAD_IN, self._lead_in_size) if part.continued else ("", 0)
        encoded = self._library.encode(lead_in + part.text, return_type="offset_mapping")
        word = b""
        word_ids: list[int] = []
        for token_id, piece in zip(encoded["ids"][skipped:], encoded["pieces"][skipped:], strict=True):
            is_added = token_id in self.user_defined_ids
            data = bytes.fromhex(piece[3:5]) if token_id in self._byte_ids else piece.encode()
            starts_word = data.startswith((_SPACE, b"\n")) and not word.endswith(_SPACE)
            if word and (is_added or starts_word):
                yield Word(word.decode(), word_ids)
                word, word_ids = b"", []
            if is_added:
                yield Word(piece, [token_id], added=True)
            else:
                word += data
                word_ids.append(token_id)
        if word:
            yield Word(word.decode(), word_ids)

    def _model(self) -> Any:
        from tokenloupe.engines.sentencepiece_schema import schema

        return schema.ModelProto.FromString(self._library.serialized_model_proto())

    def _give_bytes_their_own_offsets(self, ids: list[int], offsets: list[tuple[int, int]]) -> None:
        """The library gives a whole character to its last byte, and nothing to the bytes before it."""
        for last, (start, end) in enumerate(offsets):
            first = last + 1 - (end - start)
            if ids[last] not in self._byte_ids or first < 0:
                continue
            if all(ids[at] in self._byte_ids and offsets[at] == (start, start) for at in range(first, last)):
                offsets[first : last + 1] = [(at, at + 1) for at in range(start, end)]


def open_sentencepiece(
    name: str, model: Any, markers: Sequence[Marker], special: bool, merges: int | None, word_by_word: bool = False
) -> SentencePieceEngine:
    """Open a ModelProto, and find where its text can be cut.

    The library's Unigram adds up scores in single precision, so which of two close splits wins depends on all the
    text before them. To give the library's own IDs, such a text is never cut. `word_by_word` starts the sum afresh
    at each word instead, which gives the IDs of llama.cpp, whose sums are in double precision.
    """
    from tokenloupe.engines.sentencepiece_schema import PieceType, family_of, ids_of_type, keep_first_merges

    family = family_of(model)
    if family == "bpe" and merges is not None:
        keep_first_merges(model, markers, merges)
    engine = SentencePieceEngine(name, model.SerializeToString(), family, markers, special)
    engine.user_defined_ids = frozenset(ids_of_type(model, PieceType.USER_DEFINED))
    engine.is_word_by_word = word_by_word
    if family != "unigram" or word_by_word:
        user_defined = [model.pieces[token_id].piece.replace("▁", " ") for token_id in engine.user_defined_ids]
        entries = [piece.piece.replace("▁", " ") for piece in model.pieces if piece.type == PieceType.NORMAL]
        engine.cuts = find_safe_cuts(engine, entries, [*(marker.text for marker in markers), *user_defined])
    return engine

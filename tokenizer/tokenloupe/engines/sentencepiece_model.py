"""BPE and Unigram through the sentencepiece library."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import sentencepiece
from sentencepiece import sentencepiece_model_pb2

from tokenloupe.algorithms.bpe import Bpe
from tokenloupe.algorithms.unigram import Unigram
from tokenloupe.engines import byte_level
from tokenloupe.engines.base import LEAD_IN, Algorithm, Engine, Marker, TokenSpans, TraceInput, Word
from tokenloupe.engines.cut_finding import find_safe_cuts
from tokenloupe.engines.markers import MarkerSplitter
from tokenloupe.errors import TokenloupeError
from tokenloupe.text.cuts import NO_CUTS

schema: Any = sentencepiece_model_pb2
"""The messages of a model file. Their classes are built at import, and have no types."""
PieceType = schema.ModelProto.SentencePiece
_FAMILIES = {schema.TrainerSpec.BPE: "bpe", schema.TrainerSpec.UNIGRAM: "unigram"}
_SPACE = "▁".encode()


class _Part(NamedTuple):
    text: str
    marker: Marker | None
    continued: bool


class SentencePieceEngine(Engine):
    def __init__(
        self,
        name: str,
        model: Any,
        markers: Sequence[Marker],
        special: bool,
        merges: int | None,
        word_by_word: bool = False,
    ) -> None:
        """`model` is a ModelProto. `markers` are split off before the library sees the text, and all have IDs.

        The library's Unigram adds up scores in single precision, so which of two close splits wins depends on all the
        text before them. To give the library's own IDs, such a text is never cut. `word_by_word` starts the sum afresh
        at each word instead, which gives the IDs of llama.cpp, whose sums are in double precision.
        """
        self.name = name
        self.family = _FAMILIES.get(model.trainer_spec.model_type, "wordlevel")
        self._marker_texts = {marker.id: marker.text for marker in markers}
        self._merge_count = self._cut_merges(model, merges) if self.family == "bpe" else None
        try:
            self._library: Any = sentencepiece.SentencePieceProcessor(model_proto=model.SerializeToString())
        except (RuntimeError, ValueError) as error:
            raise TokenloupeError(f"{name} is not a usable SentencePiece model: {str(error)[:200]}") from error

        self._piece_count = len(model.pieces)
        self.vocabulary_size = self._piece_count + len(self._marker_texts.keys() - set(range(self._piece_count)))
        self.unknown_id = self._library.unk_id()
        self.control_tokens = tuple(marker.text for marker in markers if marker.is_control)
        self.reads_control_tokens = special
        self._splitter = MarkerSplitter(marker for marker in markers if special or not marker.is_control)
        self._lead_in_size = len(self._library.encode(LEAD_IN))
        self._algorithm: Algorithm | None = None

        self._byte_ids = frozenset(_ids_of_type(model, PieceType.BYTE))
        # The library matches these whole, in the normalized text.
        self._user_defined_ids = frozenset(_ids_of_type(model, PieceType.USER_DEFINED))
        self._is_word_by_word = word_by_word
        self.cuts = NO_CUTS
        if self.family != "unigram" or word_by_word:
            user_defined = [model.pieces[token_id].piece.replace("▁", " ") for token_id in self._user_defined_ids]
            entries = [piece.piece.replace("▁", " ") for piece in model.pieces if piece.type == PieceType.NORMAL]
            self.cuts = find_safe_cuts(self, entries, [*self._marker_texts.values(), *user_defined])

    @property
    def merges(self) -> int | None:
        return self._merge_count

    def ids(self, text: str, continued: bool = False) -> list[int]:
        ids: list[int] = []
        for part in self._parts(text, continued):
            if part.marker:
                ids.append(_id_of(part.marker))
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
                ids.append(_id_of(part.marker))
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
        for are_markers, run in groupby(ids, key=self._marker_texts.__contains__):
            if are_markers:
                parts += [self._marker_texts[token_id] for token_id in run]
            else:
                parts.append(self._library.decode(list(run)))
        return "".join(parts)

    def trace_input(self, text: str) -> TraceInput:
        if self.family not in _FAMILIES.values():
            return super().trace_input(text)
        if self._algorithm is None:
            self._algorithm = self._build_algorithm()
        normalized = [part if marker else self._library.normalize(part) for part, marker in self._splitter.split(text)]
        words = [word for part in self._parts(text, continued=False) for word in self._words(part)]
        return TraceInput("".join(normalized), words, self._algorithm)

    def _parts(self, text: str, continued: bool) -> Iterator[_Part]:
        """Yield the markers in a text, and between them what the library is to take in one call."""
        for part, marker in self._splitter.split(text):
            start = 0
            if self._is_word_by_word and not marker:
                while (cut := self.cuts.find(part, start + 1, len(part))) is not None:
                    yield _Part(part[start:cut], None, continued)
                    start = cut
                    continued = True
            yield _Part(part[start:], marker, continued)
            continued = False

    def _words(self, part: _Part) -> Iterator[Word]:
        """Group the tokens of a part into words. The library takes a text whole, but no step crosses a token's edge."""
        if part.marker:
            yield Word(part.text, [_id_of(part.marker)], added=True)
            return
        lead_in, skipped = (LEAD_IN, self._lead_in_size) if part.continued else ("", 0)
        encoded = self._library.encode(lead_in + part.text, return_type="offset_mapping")
        word = b""
        word_ids: list[int] = []
        for token_id, piece in zip(encoded["ids"][skipped:], encoded["pieces"][skipped:], strict=True):
            is_added = token_id in self._user_defined_ids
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

    def _build_algorithm(self) -> Algorithm:
        model = schema.ModelProto.FromString(self._library.serialized_model_proto())
        unknown = model.pieces[self.unknown_id].piece
        if self.family == "unigram":
            entries = [(piece.piece, piece.score) for piece in model.pieces]
            unmatched = {token_id for token_id, piece in enumerate(model.pieces) if piece.type != PieceType.NORMAL}
            return Unigram(entries, self.unknown_id, bool(self._byte_ids), unmatched)
        ids = {piece.piece: token_id for token_id, piece in enumerate(model.pieces)}
        ranks = self._merge_ranks(model)
        return Bpe(
            id_of=ids.get,
            rank_of=lambda left, right: ranks.get(left + right),
            whole_word_rank=lambda word: None,
            show=str,
            unknown=unknown,
            fuse_unknown=True,
            byte_fallback=bool(self._byte_ids),
        )

    def _merge_ranks(self, model: Any) -> dict[str, int]:
        """Return the rank of each piece that a merge makes. The best score is first, and equal scores share a rank."""
        scores = {
            piece.piece: piece.score
            for token_id, piece in enumerate(model.pieces)
            if piece.type == PieceType.NORMAL and len(piece.piece) > 1 and token_id not in self._marker_texts
        }
        rank_of_score: dict[float, int] = {}
        for rank, score in enumerate(sorted(scores.values(), reverse=True)):
            rank_of_score.setdefault(score, rank)
        return {piece: rank_of_score[score] for piece, score in scores.items()}

    def _cut_merges(self, model: Any, merges: int | None) -> int:
        """Switch off all but the first `merges` merges of a model, and return how many are left."""
        ranks = self._merge_ranks(model)
        if merges is None:
            return len(ranks)
        for piece in model.pieces:
            if ranks.get(piece.piece, -1) >= merges:
                piece.type = PieceType.CONTROL  # it keeps its ID, and no text can make it
        return min(merges, len(ranks))

    def _give_bytes_their_own_offsets(self, ids: list[int], offsets: list[tuple[int, int]]) -> None:
        """The library gives a whole character to its last byte, and nothing to the bytes before it."""
        for last, (start, end) in enumerate(offsets):
            first = last + 1 - (end - start)
            if ids[last] not in self._byte_ids or first < 0:
                continue
            if all(ids[at] in self._byte_ids and offsets[at] == (start, start) for at in range(first, last)):
                offsets[first : last + 1] = [(at, at + 1) for at in range(start, end)]


def markers_of_model(model: Any, listed: Iterable[Marker]) -> list[Marker]:
    """Return a model's control tokens, and those of the `listed` markers that it would not match, each with an ID."""
    markers = [
        Marker(model.pieces[token_id].piece, token_id, is_control=True)
        for token_id in _ids_of_type(model, PieceType.CONTROL)
    ]
    known_ids = {piece.piece: token_id for token_id, piece in enumerate(model.pieces)}
    # A fine-tuned model may give its markers the IDs of pieces that were kept spare.
    spare_ids = {*_ids_of_type(model, PieceType.USER_DEFINED), *_ids_of_type(model, PieceType.UNUSED)}
    next_id = len(model.pieces)
    for marker in listed:
        if marker.text in known_ids:
            token_id = known_ids[marker.text]
            if marker.is_control and model.pieces[token_id].type in (PieceType.NORMAL, PieceType.UNUSED):
                markers.append(replace(marker, id=token_id))
        elif marker.id in spare_ids:
            markers.append(marker)
        else:
            token_id = max(next_id, marker.id or 0)
            markers.append(replace(marker, id=token_id))
            next_id = token_id + 1
    return markers


def _ids_of_type(model: Any, piece_type: int) -> list[int]:
    return [token_id for token_id, piece in enumerate(model.pieces) if piece.type == piece_type]


def _id_of(marker: Marker) -> int:
    assert marker.id is not None
    return marker.id

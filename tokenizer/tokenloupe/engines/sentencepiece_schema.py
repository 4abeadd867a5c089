"""Reads and changes a SentencePiece model as a whole, which is slow. Counting with one needs none of this."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from sentencepiece import sentencepiece_model_pb2

from tokenloupe.algorithms.bpe import Bpe
from tokenloupe.algorithms.unigram import Unigram
from tokenloupe.engines.base import Algorithm, Marker

schema: Any = sentencepiece_model_pb2
"""The messages of a model file. Their classes are built at import, and have no types."""
PieceType = schema.ModelProto.SentencePiece
_FAMILIES = {schema.TrainerSpec.BPE: "bpe", schema.TrainerSpec.UNIGRAM: "unigram"}


def family_of(model: Any) -> str:
    return _FAMILIES.get(model.trainer_spec.model_type, "wordlevel")


def algorithm(model: Any, markers: Sequence[Marker], unknown_id: int) -> Algorithm:
    """Return our own implementation of a model's algorithm, to retrace its steps."""
    has_bytes = bool(ids_of_type(model, PieceType.BYTE))
    if family_of(model) == "unigram":
        entries = [(piece.piece, piece.score) for piece in model.pieces]
        unmatched = {token_id for token_id, piece in enumerate(model.pieces) if piece.type != PieceType.NORMAL}
        return Unigram(entries, unknown_id, has_bytes, unmatched)
    ids = {piece.piece: token_id for token_id, piece in enumerate(model.pieces)}
    ranks = merge_ranks(model, markers)
    return Bpe(
        id_of=ids.get,
        rank_of=lambda left, right: ranks.get(left + right),
        whole_word_rank=lambda word: None,
        show=str,
        unknown=model.pieces[unknown_id].piece,
        fuse_unknown=True,
        byte_fallback=has_bytes,
    )


def merge_ranks(model: Any, markers: Sequence[Marker]) -> dict[str, int]:
    """Return the rank of each piece that a merge makes. The best score is first, and equal scores share a rank."""
    marker_ids = {marker.id for marker in markers}
    scores = {
        piece.piece: piece.score
        for token_id, piece in enumerate(model.pieces)
        if piece.type == PieceType.NORMAL and len(piece.piece) > 1 and token_id not in marker_ids
    }
    rank_of_score: dict[float, int] = {}
    for rank, score in enumerate(sorted(scores.values(), reverse=True)):
        rank_of_score.setdefault(score, rank)
    return {piece: rank_of_score[score] for piece, score in scores.items()}


def keep_first_merges(model: Any, markers: Sequence[Marker], merges: int) -> None:
    ranks = merge_ranks(model, markers)
    for piece in model.pieces:
        if ranks.get(piece.piece, -1) >= merges:
            piece.type = PieceType.CONTROL  # it keeps its ID, and no text can make it


def markers_of_model(model: Any, listed: Iterable[Marker]) -> list[Marker]:
    """Return a model's control tokens, and those of the `listed` markers that it would not match, each with an ID."""
    markers = [
        Marker(model.pieces[token_id].piece, token_id, is_control=True)
        for token_id in ids_of_type(model, PieceType.CONTROL)
    ]
    known_ids = {piece.piece: token_id for token_id, piece in enumerate(model.pieces)}
    # A fine-tuned model may give its markers the IDs of pieces that were kept spare.
    spare_ids = {*ids_of_type(model, PieceType.USER_DEFINED), *ids_of_type(model, PieceType.UNUSED)}
    next_id = len(model.pieces)
    for marker in listed:
        if marker.text in known_ids:
            token_id = known_ids[marker.text]
            if marker.is_control and model.pieces[token_id].type in (PieceType.NORMAL, PieceType.UNUSED):
                markers.append(replace(marker, id=token_id))
        elif marker.id in spare_ids:
            markers.append(marker)
        else:
            token_id = max(next_id, marker.id)
            markers.append(replace(marker, id=token_id))
            next_id = token_id + 1
    return markers


def ids_of_type(model: Any, piece_type: int) -> list[int]:
    return [token_id for token_id, piece in enumerate(model.pieces) if piece.type == piece_type]

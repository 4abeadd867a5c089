"""Describes a GGUF's SentencePiece vocabulary as a SentencePiece model that gives llama.cpp's IDs."""

from collections.abc import Sequence
from typing import Any

from tokenloupe.engines.sentencepiece_schema import schema
from tokenloupe.formats.gguf_metadata import Metadata
from tokenloupe.formats.gguf_vocabulary import EntryType, Vocabulary

_SCORE_STEP = 2**-16
"""Multiples of this add up exactly within a word, so `i ii` and `ii i` tie, and the same one wins as in llama.cpp."""


def bpe(metadata: Metadata, vocabulary: Vocabulary) -> Any:
    # llama.cpp lets a merge make any entry, whatever its type.
    types = [EntryType.NORMAL] * len(vocabulary.entries)
    has_every_byte = _mark_bytes(vocabulary, types)
    model = _model(metadata, vocabulary, types, _scores(metadata, vocabulary), default_unknown_id=0)
    return _as_bpe(model, has_every_byte, adds_space=metadata.get("tokenizer.ggml.add_space_prefix", bool, True))


def gemma4(metadata: Metadata, vocabulary: Vocabulary) -> Any:
    """Gemma 4 lists its merges in place of scores, and spells the characters that it lacks as bytes."""
    made_pieces = dict.fromkeys(merge.replace(" ", "", 1) for merge in metadata.get_merges())
    ranks = {piece: rank for rank, piece in enumerate(made_pieces)}
    # No text can make a control piece.
    types = [
        EntryType.NORMAL if entry in ranks or len(entry) == 1 else EntryType.CONTROL for entry in vocabulary.entries
    ]
    has_every_byte = _mark_bytes(vocabulary, types)
    scores = [-float(ranks.get(entry, 0)) for entry in vocabulary.entries]
    model = _model(metadata, vocabulary, types, scores, default_unknown_id=vocabulary.ids.get("<unk>", 3))
    return _as_bpe(model, has_every_byte, adds_space=False)


def unigram(metadata: Metadata, vocabulary: Vocabulary) -> Any:
    # llama.cpp's Unigram has no byte fallback, and the markers are split off before the library sees the text.
    types = [entry_type if entry_type == EntryType.NORMAL else EntryType.CONTROL for entry_type in vocabulary.types]
    model = _model(metadata, vocabulary, types, _scores(metadata, vocabulary), default_unknown_id=2)
    model.trainer_spec.model_type = schema.TrainerSpec.UNIGRAM
    for piece in model.pieces:
        piece.score -= piece.score % _SCORE_STEP
    joins_spaces = metadata.get("tokenizer.ggml.remove_extra_whitespaces", bool, False)
    adds_space = metadata.get("tokenizer.ggml.add_space_prefix", bool, False)
    model.normalizer_spec.remove_extra_whitespaces = joins_spaces
    model.normalizer_spec.add_dummy_prefix = adds_space or joins_spaces
    table = metadata.get_list("tokenizer.ggml.precompiled_charsmap", int)
    model.normalizer_spec.precompiled_charsmap = bytes(byte % 256 for byte in table)  # it may be stored signed
    return model


def _mark_bytes(vocabulary: Vocabulary, types: list[EntryType]) -> bool:
    """Give the entries for bytes their type, if the vocabulary has all of them, and return whether it has."""
    entries = [f"<0x{byte:02X}>" for byte in range(256)]
    if not all(entry in vocabulary.ids for entry in entries):
        return False
    for entry in entries:
        types[vocabulary.ids[entry]] = EntryType.BYTE
    return True


def _as_bpe(model: Any, has_every_byte: bool, adds_space: bool) -> Any:
    model.trainer_spec.model_type = schema.TrainerSpec.BPE
    model.trainer_spec.byte_fallback = has_every_byte
    model.normalizer_spec.add_dummy_prefix = adds_space
    model.normalizer_spec.remove_extra_whitespaces = False
    return model


def _scores(metadata: Metadata, vocabulary: Vocabulary) -> list[float]:
    scores = metadata.get_list("tokenizer.ggml.scores", float) or [0.0] * len(vocabulary.entries)
    if len(scores) < len(vocabulary.entries):
        raise metadata.damaged("it has fewer scores than tokens")
    return scores


def _model(
    metadata: Metadata, vocabulary: Vocabulary, types: Sequence[int], scores: list[float], default_unknown_id: int
) -> Any:
    entries = vocabulary.entries
    unknown_id = metadata.get("tokenizer.ggml.unknown_token_id", int, default_unknown_id)
    if not 0 <= unknown_id < len(entries):
        raise metadata.damaged("it has no unknown token")
    model = schema.ModelProto()
    for token_id, entry in enumerate(entries):
        if "\0" in entry:  # sentencepiece refuses it, and llama.cpp never matches it
            entry = f"[EMPTY_{token_id}]"
        model.pieces.add(piece=entry, score=scores[token_id], type=types[token_id])
    model.pieces[unknown_id].type = EntryType.UNKNOWN
    return model

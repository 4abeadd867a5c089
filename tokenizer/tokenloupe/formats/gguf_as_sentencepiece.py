"""Describes a GGUF's SentencePiece vocabulary as a SentencePiece model that gives llama.cpp's IDs."""

from typing import Any

from tokenloupe.engines.sentencepiece_model import schema
from tokenloupe.formats.gguf_metadata import Metadata
from tokenloupe.formats.gguf_vocabulary import EntryType, Vocabulary

_SCORE_STEP = 2**-16
"""Multiples of this add up exactly within a word, so `i ii` and `ii i` tie, and the same one wins as in llama.cpp."""


def bpe(metadata: Metadata, vocabulary: Vocabulary) -> Any:
    # llama.cpp lets a merge make any entry, whatever its type.
    byte_ids = {vocabulary.ids.get(f"<0x{byte:02X}>") for byte in range(256)}
    has_every_byte = None not in byte_ids
    types: list[int] = [
        EntryType.BYTE if has_every_byte and token_id in byte_ids else EntryType.NORMAL
        for token_id in range(len(vocabulary.entries))
    ]
    model = _model(metadata, vocabulary, types, default_unknown_id=0)
    model.trainer_spec.model_type = schema.TrainerSpec.BPE
    model.trainer_spec.byte_fallback = has_every_byte
    model.normalizer_spec.add_dummy_prefix = metadata.get("tokenizer.ggml.add_space_prefix", bool, True)
    model.normalizer_spec.remove_extra_whitespaces = False
    return model


def unigram(metadata: Metadata, vocabulary: Vocabulary) -> Any:
    # llama.cpp's Unigram has no byte fallback, and the markers are split off before the library sees the text.
    types = [entry_type if entry_type == EntryType.NORMAL else EntryType.CONTROL for entry_type in vocabulary.types]
    model = _model(metadata, vocabulary, types, default_unknown_id=2)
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


def _model(metadata: Metadata, vocabulary: Vocabulary, types: list[int], default_unknown_id: int) -> Any:
    entries = vocabulary.entries
    scores = metadata.get_list("tokenizer.ggml.scores", float) or [0.0] * len(entries)
    if len(scores) < len(entries):
        raise metadata.damaged("it has fewer scores than tokens")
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

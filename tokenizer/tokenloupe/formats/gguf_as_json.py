"""Describes a GGUF's BPE or WordPiece vocabulary as a tokenizer.json that gives llama.cpp's IDs."""

import re
from typing import Any

from tokenloupe.engines import byte_level
from tokenloupe.formats.gguf_metadata import Metadata
from tokenloupe.formats.gguf_splits import Split
from tokenloupe.formats.gguf_vocabulary import Vocabulary

Json = dict[str, Any]

LONGEST_WORDPIECE_WORD = 1000
"""llama.cpp has no limit, but the library's time grows with the cube of a word's length."""
_BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
_FIRST_SYLLABLE = 0xAC00
_FIRST_CONSONANT = 0x1100
_SYLLABLES_FOR_EACH_CONSONANT = 588


def byte_level_bpe(metadata: Metadata, vocabulary: Vocabulary, split: Split) -> Json:
    splitters = [*map(_split_at, split.patterns), _BYTE_LEVEL]
    # A byte that the vocabulary lacks is dropped. The library would then merge its neighbours, and llama.cpp does not.
    missing = [symbol for symbol in byte_level.spelling(byte_level.UTF8_BYTES) if symbol not in vocabulary.ids]
    if missing:
        splitters.append(_split_at("|".join(map(re.escape, missing))))
    return {
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": splitters},
        "model": _bpe_model(metadata, vocabulary) | {"ignore_merges": split.takes_whole_words},
        "decoder": _BYTE_LEVEL,
    }


def wordpiece(metadata: Metadata, vocabulary: Vocabulary) -> Json:
    # A GGUF marks the start of a word with ▁, where BERT marks the rest of it with ##.
    markers = {marker.text for marker in vocabulary.markers}
    entries = []
    for entry in vocabulary.entries:
        if entry in markers:
            entries.append(entry)
        else:
            entries.append(entry[1:] if entry.startswith("▁") else f"##{entry}")
    unknown_id = metadata.get("tokenizer.ggml.unknown_token_id", int, 100)
    if not 0 <= unknown_id < len(entries):
        raise metadata.damaged("it has no unknown token")
    return {
        "normalizer": {"type": "Sequence", "normalizers": _wordpiece_normalizers(metadata)},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "vocab": {entry: token_id for token_id, entry in enumerate(entries)},
            "unk_token": entries[unknown_id],
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": LONGEST_WORDPIECE_WORD,
        },
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
    }


def _wordpiece_normalizers(metadata: Metadata) -> list[Json]:
    lowercase = metadata.get("tokenizer.ggml.normalizer.lowercase", bool, True)
    normalizers = [_replace("[\\p{Cc}\\p{Cf}\\p{Co}\ufffd&&\\S]", "")]
    if metadata.get("tokenizer.ggml.normalizer.strip_accents", bool, lowercase):
        # llama.cpp keeps only the first part of a decomposed character, so a Hangul syllable becomes its consonant.
        for number in range(19):
            first = _FIRST_SYLLABLE + number * _SYLLABLES_FOR_EACH_CONSONANT
            last = first + _SYLLABLES_FOR_EACH_CONSONANT - 1
            normalizers.append(_replace(f"[{chr(first)}-{chr(last)}]", chr(_FIRST_CONSONANT + number)))
        normalizers += [{"type": "NFD"}, _replace(r"\p{M}", "")]
    options = {"clean_text": False, "handle_chinese_chars": True, "strip_accents": False, "lowercase": lowercase}
    return [*normalizers, {"type": "BertNormalizer", **options}]


def _bpe_model(metadata: Metadata, vocabulary: Vocabulary) -> Json:
    ids = vocabulary.ids
    merges = []
    # If a merge is listed twice, llama.cpp takes the first rank, and the library would take the last.
    for merge in dict.fromkeys(metadata.get_merges()):
        left, _, right = merge.partition(" ")
        if left in ids and right in ids and left + right in ids and " " not in right:
            merges.append(merge)
    return {"type": "BPE", "vocab": ids, "merges": merges}


def _split_at(pattern: str) -> Json:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def _replace(pattern: str, content: str) -> Json:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}

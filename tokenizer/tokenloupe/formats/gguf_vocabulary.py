"""The entries of a GGUF's vocabulary, and which of them llama.cpp treats as markers."""

from dataclasses import dataclass
from enum import IntEnum

from tokenloupe.engines.base import Marker
from tokenloupe.formats.gguf_metadata import Metadata


class EntryType(IntEnum):
    """The values of `tokenizer.ggml.token_type`, which are also SentencePiece's."""

    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


# llama.cpp takes these for control tokens, whatever type the file gives them.
_END_MARKERS = (
    *("<|endoftext|>", "<|end_of_text|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|im_end|>", "<|end|>", "</s>"),
    *("<|return|>", "<|call|>", "<end_of_turn>", "<end_of_utterance>", "<EOT>", "[EOT]", "[EOS]"),
    *("<eos>", "<turn|>", "<|tool_response>", "<｜end▁of▁sentence｜>"),
)
# llama.cpp always matches these markers of gpt-oss, even when special tokens are not asked for.
_HARMONY_MARKERS = ("<|start|>", "<|channel|>", "<|constrain|>", "<|message|>")
_MARKER_TYPES = (EntryType.UNKNOWN, EntryType.CONTROL, EntryType.USER_DEFINED)


@dataclass(frozen=True)
class Vocabulary:
    entries: list[str]
    types: list[int]
    ids: dict[str, int]
    markers: list[Marker]


def read_vocabulary(metadata: Metadata) -> Vocabulary:
    entries = metadata.get_list("tokenizer.ggml.tokens", str)
    if not entries:
        raise metadata.damaged("its vocabulary is empty")
    types = metadata.get_list("tokenizer.ggml.token_type", int) or [EntryType.NORMAL] * len(entries)
    if len(types) < len(entries):
        raise metadata.damaged("it has fewer token types than tokens")
    types = types[: len(entries)]

    ids: dict[str, int] = {}
    for token_id, entry in enumerate(entries):
        # The libraries take no empty or repeated entry, and no text would give one.
        if not entry or entry in ids:
            entries[token_id] = entry = f"[EMPTY_{token_id}]"
            types[token_id] = EntryType.UNUSED
        ids[entry] = token_id
    return Vocabulary(entries, types, ids, _markers(metadata, entries, _types_in_use(ids, types)))


def _types_in_use(ids: dict[str, int], types: list[int]) -> list[int]:
    """Return the types as llama.cpp corrects them when it loads a file."""
    corrections = dict.fromkeys(_END_MARKERS, EntryType.CONTROL)
    corrections |= dict.fromkeys(_HARMONY_MARKERS, EntryType.USER_DEFINED)
    if "<|return|>" in ids and "<|call|>" in ids:
        corrections["<|end|>"] = EntryType.USER_DEFINED
    if "<|tool_response>" in ids:
        corrections["</s>"] = EntryType.NORMAL  # in Gemma 4 it is the HTML tag
    corrected = list(types)
    for entry, entry_type in corrections.items():
        if entry in ids:
            corrected[ids[entry]] = entry_type
    return corrected


def _markers(metadata: Metadata, entries: list[str], types: list[int]) -> list[Marker]:
    model_name = metadata.get("general.name", str, "").lower()
    is_phi3 = "phi-3" in model_name or "phi3" in model_name
    mask_takes_space = metadata.get("general.architecture", str, "") in ("nomic-bert-moe", "jina-bert-v3")
    return [
        Marker(
            entry,
            token_id,
            is_control=entry_type != EntryType.USER_DEFINED,
            takes_space_before=mask_takes_space and entry == "<mask>",
            takes_space_after=is_phi3 and entry not in ("<unk>", "<s>", "<|endoftext|>"),
        )
        for token_id, (entry, entry_type) in enumerate(zip(entries, types, strict=True))
        if entry_type in _MARKER_TYPES
    ]

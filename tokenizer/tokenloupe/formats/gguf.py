"""Opens the tokenizer in a GGUF file, the format of llama.cpp, Ollama and LM Studio."""

import json
from pathlib import Path

from tokenloupe.engines.base import ChatTemplate, Engine
from tokenloupe.errors import TokenloupeError
from tokenloupe.formats import gguf_as_json, gguf_corrections
from tokenloupe.formats.gguf_as_ranks import open_as_ranks
from tokenloupe.formats.gguf_metadata import Metadata, read_metadata
from tokenloupe.formats.gguf_splits import SPLITS, Split
from tokenloupe.formats.gguf_vocabulary import Vocabulary, read_vocabulary

# For each kind of vocabulary, whether a BOS and an EOS are put around an input, if the file does not say.
_ADDS_BOS_AND_EOS = {
    "gpt2": (False, False),
    "gemma4": (True, False),
    "llama": (True, False),
    "bert": (True, True),
    "t5": (False, True),
}
_TEMPLATE_VARIABLES = {"bos_token": "bos", "eos_token": "eos", "unk_token": "unknown", "pad_token": "padding"}


def open_gguf(path: Path, name: str, special: bool, merges: int | None) -> Engine:
    metadata = read_metadata(path, name)
    kind = gguf_corrections.vocabulary_kind(metadata)
    if not kind:
        advice = "; name the first part of this split model" if metadata.get("split.no", int, 0) else ""
        raise TokenloupeError(f"{name} holds no vocabulary{advice}")
    if kind not in _ADDS_BOS_AND_EOS:
        raise TokenloupeError(f"{name} has a kind of vocabulary that Tokenloupe does not know: {kind[:100]!r}")
    vocabulary = read_vocabulary(metadata)

    engine = _open_vocabulary(metadata, vocabulary, kind, special, merges)
    engine.added = _added_tokens(metadata, kind)
    architecture = metadata.get("general.architecture", str, "")
    window = metadata.get(f"{architecture}.context_length", int, 0)
    engine.context_window = window if window > 0 else None
    template = _chat_template(metadata, vocabulary)
    engine.chat_template = lambda: template
    return engine


def _open_vocabulary(
    metadata: Metadata, vocabulary: Vocabulary, kind: str, special: bool, merges: int | None
) -> Engine:
    name, markers = metadata.name, vocabulary.markers
    if kind in ("llama", "gemma4", "t5"):
        from tokenloupe.engines.sentencepiece_model import open_sentencepiece
        from tokenloupe.formats.gguf_as_sentencepiece import bpe, gemma4, unigram

        describe = {"llama": bpe, "gemma4": gemma4, "t5": unigram}[kind]
        model = describe(metadata, vocabulary)
        return open_sentencepiece(name, model, markers, special, merges, word_by_word=kind == "t5")
    if kind == "bert":
        described = gguf_as_json.wordpiece(metadata, vocabulary)
    elif merges is None and (engine := open_as_ranks(metadata, vocabulary, _split(metadata), special)):
        return engine
    else:
        described = gguf_as_json.byte_level_bpe(metadata, vocabulary, _split(metadata))

    from tokenloupe.engines.json_file import JsonEngine

    return JsonEngine(name, json.dumps(described, ensure_ascii=False, check_circular=False), special, merges, markers)


def _split(metadata: Metadata) -> Split:
    split_name = gguf_corrections.split_name(metadata)
    if split_name not in SPLITS:
        raise TokenloupeError(
            f"{metadata.name} uses the pre-tokenizer {split_name[:100]!r}, which Tokenloupe does not know; "
            "use the model's tokenizer.json instead"
        )
    return SPLITS[split_name]


def _added_tokens(metadata: Metadata, kind: str) -> int:
    """Return how many tokens llama.cpp puts around an input."""
    adds_bos, adds_eos = _ADDS_BOS_AND_EOS[kind]
    if kind == "gpt2":
        adds_bos = _split(metadata).adds_bos
    # For these two kinds, llama.cpp does not ask the file.
    if kind not in ("bert", "gemma4"):
        adds_bos = metadata.get("tokenizer.ggml.add_bos_token", bool, adds_bos)
        adds_eos = metadata.get("tokenizer.ggml.add_eos_token", bool, adds_eos)
    return [adds_bos, adds_eos].count(True)


def _chat_template(metadata: Metadata, vocabulary: Vocabulary) -> ChatTemplate | None:
    source = metadata.get("tokenizer.chat_template", str, "")
    if not source:
        return None
    variables = {}
    for variable, key in _TEMPLATE_VARIABLES.items():
        token_id = metadata.get(f"tokenizer.ggml.{key}_token_id", int, -1)
        if 0 <= token_id < len(vocabulary.entries):
            variables[variable] = vocabulary.entries[token_id]
    tool_source = metadata.get("tokenizer.chat_template.tool_use", str, "")
    return ChatTemplate(source, variables, tool_source or None)

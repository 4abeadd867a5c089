"""Small GGUF, SentencePiece and tekken files, and a store of them as Ollama keeps it."""

import base64
import hashlib
import io
import json
import struct
from functools import cache

import sentencepiece
from sentencepiece import sentencepiece_model_pb2

from tests.tokenizer import homemade
from tokenloupe.engines.byte_level import raw
from tokenloupe.engines.encodings import ENCODINGS

CONTROL, USER_DEFINED = 3, 4
_TYPES_AND_LAYOUTS = {bool: (7, "?"), int: (5, "i"), float: (6, "f")}


def gguf(values):
    """Return a GGUF with no weights. A key with no dot is one of `tokenizer.ggml`."""

    def type_of(value):
        return 8 if isinstance(value, str) else _TYPES_AND_LAYOUTS[type(value)][0]

    def packed(value):
        if isinstance(value, str):
            return struct.pack("<Q", len(value.encode())) + value.encode()
        return struct.pack("<" + _TYPES_AND_LAYOUTS[type(value)][1], value)

    data = b"GGUF" + struct.pack("<IQQ", 3, 0, len(values))
    for key, value in values.items():
        data += packed(key if "." in key else f"tokenizer.ggml.{key}")
        if isinstance(value, list):
            data += struct.pack("<IIQ", 9, type_of(value[0]), len(value)) + b"".join(map(packed, value))
        else:
            data += struct.pack("<I", type_of(value)) + packed(value)
    return data


def _bpe_values(tokenizer):
    model = json.loads(tokenizer.to_str())["model"]
    entries = sorted(model["vocab"], key=model["vocab"].get)
    return {
        "tokens": [*entries, "<|im_end|>", "//"],
        "token_type": [1] * len(entries) + [CONTROL, USER_DEFINED],
        "merges": [" ".join(pair) for pair in model["merges"]],
    }


def _piece_values(model_file):
    model = sentencepiece_model_pb2.ModelProto.FromString(model_file)
    return {
        "tokens": [piece.piece for piece in model.pieces],
        "scores": [piece.score for piece in model.pieces],
        "token_type": [piece.type for piece in model.pieces],
        "unknown_token_id": 0,
    }


def gguf_byte_level(**changes):
    return gguf({"model": "gpt2", "pre": "llama-bpe"} | _bpe_values(homemade.roberta_like()) | changes)


def gguf_gemma4(**changes):
    return gguf({"model": "gemma4"} | _bpe_values(homemade.llama_like()) | changes)


def gguf_sentencepiece():
    return gguf({"model": "llama", "general.name": "Phi-3"} | _piece_values(sentencepiece_bpe()))


def gguf_unigram():
    options = {"model": "t5", "add_space_prefix": True, "remove_extra_whitespaces": True}
    return gguf(options | _piece_values(sentencepiece_unigram()))


def gguf_wordpiece():
    entries = ["[UNK]", "[SEP]", "▁token", "▁lo", "upe", "▁a", "a", "▁u", "▁,", "▁7", "▁大", "▁ᄒ", "ᄀ"]
    types = [CONTROL, CONTROL] + [1] * (len(entries) - 2)
    return gguf({"model": "bert", "tokens": entries, "token_type": types, "unknown_token_id": 0})


def _trained(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(homemade.CORPUS), model_writer=model, hard_vocab_limit=False, minloglevel=2, **options
    )
    return model.getvalue()


@cache
def sentencepiece_bpe():
    """In the shape of Llama 2's: byte fallback, and every space kept."""
    keep_text = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False}
    return _trained(model_type="bpe", vocab_size=340, byte_fallback=True, user_defined_symbols=["//"], **keep_text)


@cache
def sentencepiece_unigram():
    """In the shape of T5's: normalized, with runs of spaces joined, and an unknown token."""
    return _trained(model_type="unigram", vocab_size=60)


def tekken():
    merged = [raw("".join(pair)) for pair in json.loads(homemade.roberta_like().to_str())["model"]["merges"]]
    entries = [bytes([byte]) for byte in range(256)] + merged
    config = {
        "pattern": ENCODINGS["o200k_base"].pattern,
        "default_vocab_size": 30 + len(entries) - 1,
        "default_num_special_tokens": 30,
    }
    vocabulary = [{"rank": rank, "token_bytes": base64.b64encode(entry).decode()} for rank, entry in enumerate(entries)]
    return json.dumps({"config": config, "vocab": vocabulary}).encode()


def add_to_ollama(store, path, **layers):
    """Put a model in a store. `path` is NAMESPACE/MODEL/TAG, and `layers` are bytes, by their kind."""
    (store / "blobs").mkdir(parents=True, exist_ok=True)
    listed = []
    for kind, data in layers.items():
        digest = hashlib.sha256(data).hexdigest()
        (store / "blobs" / f"sha256-{digest}").write_bytes(data)
        listed.append({"mediaType": f"application/vnd.ollama.image.{kind}", "digest": f"sha256:{digest}"})
    manifest = store / "manifests" / "registry.ollama.ai" / path
    manifest.parent.mkdir(parents=True, exist_ok=True)
    manifest.write_text(json.dumps({"layers": listed}))
    return manifest


_GGUFS = (gguf_byte_level, gguf_gemma4, gguf_sentencepiece, gguf_unigram, gguf_wordpiece)
MODEL_FILES = {maker.__name__: maker for maker in (*_GGUFS, sentencepiece_bpe, sentencepiece_unigram, tekken)}

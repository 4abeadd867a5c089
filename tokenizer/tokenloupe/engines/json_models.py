"""Reads and cuts the `model` part of a tokenizer.json, as the tokenizers library writes it."""

from typing import Any

from tokenloupe.algorithms.bpe import Bpe
from tokenloupe.algorithms.unigram import Unigram
from tokenloupe.algorithms.wordpiece import WordPiece
from tokenloupe.engines import byte_level
from tokenloupe.engines.base import Algorithm


def algorithm(model: dict[str, Any], is_byte_level: bool) -> Algorithm:
    """Return our own implementation of a model's algorithm, to retrace its steps."""
    if model["type"] == "WordPiece":
        return WordPiece(
            model["vocab"], model["unk_token"], model["continuing_subword_prefix"], model["max_input_chars_per_word"]
        )
    if model["type"] == "Unigram":
        return Unigram(model["vocab"], model["unk_id"], model["byte_fallback"])

    vocabulary = model["vocab"]
    ranks = {(left, right): rank for rank, (left, right) in enumerate(model["merges"])}
    made_at = _first_merge_making(model) if model["ignore_merges"] else None

    def whole_word_rank(word: str) -> int | None:
        if made_at is None or word not in vocabulary:
            return None
        return made_at.get(word, -1)

    return Bpe(
        id_of=vocabulary.get,
        rank_of=lambda left, right: ranks.get((left, right)),
        whole_word_rank=whole_word_rank,
        show=byte_level.readable_entry if is_byte_level else str,
        prefix=model["continuing_subword_prefix"] or "",
        suffix=model["end_of_word_suffix"] or "",
        unknown=model["unk_token"],
        fuse_unknown=model["fuse_unk"],
        byte_fallback=model["byte_fallback"],
    )


def keep_first_merges(tokenizer: dict[str, Any], merges: int) -> None:
    """Drop the later merges, and the entries that only they make. The other IDs stay as they are."""
    model = tokenizer["model"]
    kept = model["merges"][:merges]
    needed = {part for pair in kept for part in pair}
    made_at = _first_merge_making(model)
    model["merges"] = kept
    model["vocab"] = {
        entry: token_id
        for entry, token_id in model["vocab"].items()
        if made_at.get(entry, -1) < merges or entry in needed
    }
    for token in tokenizer["added_tokens"]:
        model["vocab"][token["content"]] = token["id"]


def _first_merge_making(model: dict[str, Any]) -> dict[str, int]:
    """Return, for each entry that merges make, the rank of the first merge that does."""
    prefix = model["continuing_subword_prefix"] or ""
    made_at: dict[str, int] = {}
    for rank, (left, right) in enumerate(model["merges"]):
        made_at.setdefault(left + right.removeprefix(prefix), rank)
    return made_at

"""Learns a byte-level BPE with the tokenizers library."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import tokenizers

from tokenloupe.engines.byte_level import readable_entry
from tokenloupe.errors import TokenloupeError
from tokenloupe.text.cuts import WORD_ENDS

_PART_SIZE = 10_000
MERGES_SHOWN = 10


@dataclass(frozen=True)
class LearnedMerge:
    left: str
    right: str
    frequency: int


@dataclass(frozen=True)
class Trained:
    tokenizer_json: str
    first_merges: list[LearnedMerge]


def train(texts: Iterable[str], merges: int, show_progress: bool = False) -> Trained:
    library: Any = tokenizers  # its classes are built at import, and have no types
    tokenizer = library.Tokenizer(library.models.BPE())
    tokenizer.pre_tokenizer = splitter = library.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = library.decoders.ByteLevel()

    parts = [part for text in texts for part in WORD_ENDS.split(text, _PART_SIZE)]
    words = Counter(word for part in parts for word, _ in splitter.pre_tokenize_str(part))
    # The trainer reserves room for the size it is given, so a wild one is brought down to what the text could fill.
    size = 256 + min(merges, sum(map(len, words)))
    trainer = library.trainers.BpeTrainer(
        vocab_size=size, initial_alphabet=splitter.alphabet(), show_progress=show_progress
    )
    tokenizer.train_from_iterator(parts, trainer, length=len(parts))

    learned = tokenizer.get_vocab_size() - 256
    if learned < merges:
        raise TokenloupeError(
            f"the corpus is too small for {merges:,} merges: after {learned:,}, every word is one token; "
            f"add text, or use --merges {learned}"
        )
    saved = tokenizer.to_str(pretty=True)
    return Trained(saved, _replay(words, json.loads(saved)["model"]["merges"][:MERGES_SHOWN]))


def _replay(words: Counter[str], merges: list[list[str]]) -> list[LearnedMerge]:
    """The library does not report how often each pair stood when it was merged, so count that again."""
    # No entry is spelled with a space, so spaces can fence in each symbol.
    fenced = [("".join(f" {symbol} " for symbol in word), times) for word, times in words.items()]
    replayed = []
    for left, right in merges:
        frequency = sum(times * _overlapping(word, f" {left} ", f" {right} ") for word, times in fenced)
        replayed.append(LearnedMerge(readable_entry(left), readable_entry(right), frequency))
        fenced = [(word.replace(f" {left}  {right} ", f" {left}{right} "), times) for word, times in fenced]
    return replayed


def _overlapping(word: str, left: str, right: str) -> int:
    found, at = 0, word.find(left + right)
    while at >= 0:
        found, at = found + 1, word.find(left + right, at + len(left))
    return found

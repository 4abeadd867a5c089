"""Learns a byte-level BPE with the tokenizers library."""

import json
import re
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
MOST_CHARACTERS = 50_000_000
LONGEST_WORD = 20_000
"""In bytes. The trainer goes through a whole word for each merge in it."""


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
    """Learn `merges` merges from the texts."""
    parts = _parts_within_limit(texts)
    library: Any = tokenizers  # its classes are built at import, and have no types
    tokenizer = library.Tokenizer(library.models.BPE())
    tokenizer.pre_tokenizer = splitter = library.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = library.decoders.ByteLevel()

    words = Counter(word for part in parts for word, _ in splitter.pre_tokenize_str(part))
    longest = max(map(len, words), default=0)
    if longest > LONGEST_WORD:
        raise TokenloupeError(f"the corpus has a word of {longest:,} bytes, and the limit is {LONGEST_WORD:,}")
    # The trainer reserves room for the size it is given, so a huge one is brought down to what the text could fill.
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
    first_merges = json.loads(saved)["model"]["merges"][:MERGES_SHOWN]
    return Trained(saved, _with_frequencies(first_merges, words))


def _parts_within_limit(texts: Iterable[str]) -> list[str]:
    """Cut the texts into parts, and stop reading them as soon as they pass a limit."""
    parts: list[str] = []
    characters = 0
    for text in texts:
        characters += len(text)
        if characters > MOST_CHARACTERS:
            raise TokenloupeError(f"the corpus is over the limit of {MOST_CHARACTERS:,} characters; train on a sample")
        parts += WORD_ENDS.split(text, _PART_SIZE)
    return parts


def _with_frequencies(merges: list[list[str]], words: Counter[str]) -> list[LearnedMerge]:
    """Count how often each pair stood in the corpus when it was merged, which the library does not report."""
    # No entry is spelled with a space, so a space on each side marks the edges of a symbol.
    spaced_words = {"".join(f" {symbol} " for symbol in word): times for word, times in words.items()}
    learned = []
    for left, right in merges:
        # The pattern only looks ahead at the right symbol, because pairs may overlap, as the two in `aaa` do.
        find_pairs = re.compile(f" {re.escape(left)} (?= {re.escape(right)} )").findall
        frequency = sum(times * len(find_pairs(word)) for word, times in spaced_words.items())
        learned.append(LearnedMerge(readable_entry(left), readable_entry(right), frequency))
        pair, merged = f" {left}  {right} ", f" {left}{right} "
        spaced_words = {word.replace(pair, merged): times for word, times in spaced_words.items()}
    return learned

"""Finds out where an unknown tokenizer's text can be cut. When in doubt, the answer is nowhere."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise, product

from tokenloupe.engines.base import Engine
from tokenloupe.errors import NotCountedError
from tokenloupe.text.cuts import NO_CUTS, PUNCTUATION, SPACES, Cuts

_WORDS = ["the", "The quick", "of", "12345", "7", "東京", "한글", "слово", "ᚠᚢ", "don't", "UPPER"]
_FOLLOWERS = ["the", " the", "\n", "\n\n# A", "  x", "// c", "🦩", ".", "'s", "\t}"]


def safe_cuts(
    engine: Engine,
    pre_tokenize: Callable[[str], list[str]],
    entries: Iterable[str],
    added_tokens: list[str],
    normalized_added_tokens: list[str],
) -> Cuts:
    """The most cuts that pass. `entries` are the vocabulary's pieces, as they read."""
    pieces = "\0".join(entries)

    def splits_at(separator: str) -> bool:
        return all(len(pre_tokenize(f"{word}{separator}b")) > 1 for word in "a7東")

    def never_merges_over(separator: str) -> bool:
        return engine.family == "bpe" and not re.search(rf"[^\W_]{separator}", pieces)

    spaces = "".join(space for space in SPACES if splits_at(space) or never_merges_over(space))
    punctuation = "".join(filter(splits_at, PUNCTUATION))
    for separators in [spaces + punctuation, spaces, " "] if " " in spaces else []:
        cuts = Cuts(separators, added_tokens)
        # A normalized token can be written in ways that the cuts would not recognise.
        if not any(map(cuts.could_touch, normalized_added_tokens)) and _parts_equal_whole(engine, cuts, separators):
            return cuts
    return NO_CUTS


def _parts_equal_whole(engine: Engine, cuts: Cuts, separators: str) -> bool:
    text = " ".join(map("".join, product(_WORDS, separators, _FOLLOWERS)))
    edges = [0]
    while (cut := cuts.find(text, edges[-1] + 1, len(text))) is not None:
        edges.append(cut)
    try:
        parts = [engine.ids(text[start:end], continued=start > 0) for start, end in pairwise([*edges, len(text)])]
        return [token_id for part in parts for token_id in part] == list(engine.ids(text))
    except NotCountedError:
        return False

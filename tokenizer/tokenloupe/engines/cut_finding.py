"""Finds where the text of an unfamiliar tokenizer can be cut. When in doubt, the answer is nowhere."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import product

from tokenloupe.engines.base import Engine
from tokenloupe.errors import NotCountedError
from tokenloupe.text.cuts import NO_CUTS, PUNCTUATION, SPACES, Cuts

_WORDS = ["the", "The quick", "of", "12345", "7", "東京", "한글", "слово", "ᚠᚢ", "don't", "UPPER"]
_FOLLOWERS = ["the", " the", "\n", "\n\n# A", "  x", "// c", "🦩", ".", "'s", "\t}"]


def find_safe_cuts(
    engine: Engine,
    entries: Iterable[str],
    added_tokens: Sequence[str],
    normalized_added_tokens: Sequence[str] = (),
    pre_tokenize: Callable[[str], list[str]] | None = None,
) -> Cuts:
    """Return the most cuts that leave the tokens of a sample text unchanged. `entries` are the pieces as text."""

    @cache
    def all_entries() -> str:
        return "\0".join(entries)

    def splits_at(separator: str) -> bool:
        if pre_tokenize is None:
            return False
        return all(len(pre_tokenize(f"{letter}{separator}b")) > 1 for letter in "a7東")

    def no_entry_crosses(separator: str) -> bool:
        # A Unigram in a tokenizer.json gives one span to a whole run of unknown characters, separators included.
        if engine.family != "bpe" and pre_tokenize is not None:
            return False
        return not re.search(rf"{separator}(?<=[^\W_].)", all_entries(), re.DOTALL)

    spaces = "".join(space for space in SPACES if splits_at(space) or no_entry_crosses(space))
    if " " not in spaces:
        return NO_CUTS
    punctuation = "".join(filter(splits_at, PUNCTUATION))
    for separators in (spaces + punctuation, spaces, " "):
        cuts = Cuts(separators, added_tokens)
        # A normalized token can be written in ways that the cuts would not recognise.
        if any(map(cuts.could_touch, normalized_added_tokens)):
            continue
        if _parts_equal_whole(engine, cuts, separators):
            return cuts
    return NO_CUTS


def _parts_equal_whole(engine: Engine, cuts: Cuts, separators: str) -> bool:
    """Return whether a sample text, cut at every place allowed, gives the same tokens as it does whole."""
    samples = product(_WORDS, separators, _FOLLOWERS)
    text = " ".join("".join(sample) for sample in samples)
    try:
        ids: list[int] = []
        for number, part in enumerate(cuts.split_everywhere(text)):
            ids += engine.ids(part, continued=number > 0)
        return ids == list(engine.ids(text))
    except NotCountedError:
        return False

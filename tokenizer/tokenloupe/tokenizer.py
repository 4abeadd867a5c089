"""The public types for a tokenizer and its tokens."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Token:
    """One token, and the UTF-8 bytes of the text that it covers (`end` is exclusive)."""

    id: int
    piece: str
    """What it reads as. A byte that is only part of a character is written as `\\xNN`."""
    entry: str
    """The vocabulary's own spelling, such as `Ġword`, `##word` or `▁word`."""
    start: int
    end: int
    unknown: bool = False
    """The vocabulary has no entry for the text, so the model never sees `piece`."""


class Tokenizer(ABC):
    """A loaded vocabulary; get one from `load`. It adds no BOS or the like, and never pads or truncates."""

    name: str
    family: str
    """One of `bpe`, `wordpiece`, `unigram`, `baseline` and `estimate`."""
    context_window: int | None = None
    """How many tokens a prompt to the model may have, if that is known."""

    @property
    def estimate(self) -> bool:
        """Whether counts are approximate. Such a tokenizer cannot encode or decode."""
        return self.family == "estimate"

    @abstractmethod
    def count(self, text: str) -> int:
        """Return the number of tokens in `text`."""

    @abstractmethod
    def truncate(self, text: str, limit: int) -> str:
        """Return the start of `text`, in whole characters, as long as fits in `limit` tokens."""

    @abstractmethod
    def encode(self, text: str) -> list[Token]:
        """Return the tokens of `text`. A lone surrogate is read as U+FFFD."""

    @abstractmethod
    def decode(self, ids: Iterable[int]) -> str:
        """Return the text for these token IDs."""

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name}>"

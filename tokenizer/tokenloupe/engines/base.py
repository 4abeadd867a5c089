"""What the rest of the project needs of a tokenizer, beyond its public face."""

from abc import abstractmethod
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from tokenloupe.algorithms.trace import Trace
from tokenloupe.errors import NotCountedError, TokenloupeError
from tokenloupe.text.cuts import WORD_ENDS, Cuts
from tokenloupe.text.unicode import clean
from tokenloupe.tokenizer import Token, Tokenizer


class Scan(NamedTuple):
    """Tokens as parallel columns, with offsets in UTF-8 bytes."""

    ids: Sequence[int]
    starts: Sequence[int]
    ends: Sequence[int]

    def packed(self) -> "Scan":
        return Scan(*(array("I", column) for column in self))


class Word(NamedTuple):
    """One piece of pre-tokenized text as the algorithm receives it, and what the engine makes of it."""

    text: str
    ids: list[int]
    added: bool = False


class Algorithm(Protocol):
    def trace(self, word: str) -> Trace: ...


class Stepper(NamedTuple):
    """All that it takes to retrace an engine's work on one text."""

    normalized: str
    words: list[Word]
    algorithm: Algorithm


@dataclass(frozen=True)
class ChatTemplate:
    """The Jinja template that turns a conversation into the text that a model reads."""

    source: str
    variables: dict[str, str]
    """The values that the template expects, such as `bos_token`."""
    tool_source: str | None = None
    """The template for a conversation with tools, if the model has a separate one."""


class Engine(Tokenizer):
    """Its methods take text with no lone surrogates. `continued` text follows a cut, so nothing is prefixed to it."""

    cuts: Cuts = WORD_ENDS
    longest_stretch: int | None = 4_000_000
    """The most text to take in one piece: the libraries need up to 200 bytes of memory for each character."""
    unknown_id: int | None = None
    vocabulary_size: int | None = None
    merges: int | None = None
    added: int = 0
    """How many tokens the model puts around an input."""
    byte_level: bool = False
    control_tokens: tuple[str, ...] = ()
    reads_control_tokens: bool = False
    context_window: int | None = None
    """The window that the model's own files give."""
    chat_template_reader: Callable[[], ChatTemplate | None] | None = None

    def chat_template(self) -> ChatTemplate | None:
        """Return the model's chat template, if it has one. Its files are read only now."""
        return self.chat_template_reader() if self.chat_template_reader else None

    @abstractmethod
    def scan(self, text: str, continued: bool = False) -> Scan: ...

    @abstractmethod
    def spell(self, token_id: int, covered: bytes) -> tuple[str, str]:
        """The piece and the vocabulary entry of a token that covers these bytes."""

    def ids(self, text: str, continued: bool = False) -> Sequence[int]:
        return self.scan(text, continued).ids

    def size(self, text: str, continued: bool = False) -> int:
        return len(self.ids(text, continued))

    def size_as_text(self, control_token: str) -> int:
        """What a control token costs when it is read as ordinary text."""
        return self.size(control_token)

    def stepper(self, text: str) -> Stepper:
        raise TokenloupeError(f"{self.name} has no steps to show: choose a BPE, WordPiece or Unigram tokenizer")

    def count(self, text: str) -> int:
        return self.size(clean(text))

    def encode(self, text: str) -> list[Token]:
        text = clean(text)
        scan, data = self.scan(text), text.encode()
        return [self.token(scan, number, data) for number in range(len(scan.ids))]

    def token(self, scan: Scan, number: int, data: bytes, base: int = 0) -> Token:
        token_id, start, end = scan.ids[number], scan.starts[number], scan.ends[number]
        piece, entry = self.spell(token_id, data[start:end])
        return Token(token_id, piece, entry, base + start, base + end, token_id == self.unknown_id)

    def no_such_id(self, token_id: int) -> TokenloupeError:
        return TokenloupeError(f"{self.name} has no token with the ID {token_id}")


class UnavailableEngine(Engine):
    """Stands in where nothing can be counted, so that a text can still be held and edited."""

    family = "none"
    longest_stretch = None

    def __init__(self, name: str, reason: str) -> None:
        self.name, self.reason = name, reason

    def scan(self, text: str, continued: bool = False) -> Scan:
        raise NotCountedError(self.reason)

    def spell(self, token_id: int, covered: bytes) -> tuple[str, str]:
        raise NotCountedError(self.reason)

    def decode(self, ids: Iterable[int]) -> str:
        raise NotCountedError(self.reason)

    def stepper(self, text: str) -> Stepper:
        raise NotCountedError(self.reason)

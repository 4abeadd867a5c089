"""Engine is what the rest of the project needs of a tokenizer, beyond the public Tokenizer."""

from abc import abstractmethod
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from tokenloupe.algorithms.trace import Trace
from tokenloupe.engines.byte_level import readable
from tokenloupe.errors import NotCountedError, TokenloupeError
from tokenloupe.text.cuts import WORD_ENDS, Cuts
from tokenloupe.text.unicode import clean
from tokenloupe.tokenizer import Token, Tokenizer

LEAD_IN = "a"
"""Text that follows a cut is encoded after this letter, so that a prefix such as `▁` goes to the letter, not to it."""
NO_ID = -1


class TokenSpans(NamedTuple):
    """The tokens of a text as parallel columns, with offsets in UTF-8 bytes."""

    ids: Sequence[int]
    starts: Sequence[int]
    ends: Sequence[int]

    def packed(self) -> "TokenSpans":
        """Return a copy that takes four bytes for each number."""
        return TokenSpans(array("I", self.ids), array("I", self.starts), array("I", self.ends))


class Word(NamedTuple):
    """One piece of pre-tokenized text as the algorithm receives it, and the IDs that the engine gives it."""

    text: str
    ids: list[int]
    added: bool = False
    """Whether it is an added token, which is matched whole."""


class Algorithm(Protocol):
    def trace(self, word: str) -> Trace: ...


class TraceInput(NamedTuple):
    """What is needed to retrace, step by step, an engine's work on one text."""

    normalized: str
    words: list[Word]
    algorithm: Algorithm


@dataclass(frozen=True)
class Marker:
    """A token that is matched whole, before the algorithm runs, such as `<|im_end|>` or `<think>`."""

    text: str
    id: int
    """NO_ID if the file that lists the marker does not number it. It gets an ID when the tokenizer is opened."""
    is_control: bool
    """A control token is matched only when special tokens are asked for. Any other marker always is."""
    takes_space_before: bool = False
    takes_space_after: bool = False


@dataclass(frozen=True)
class ChatTemplate:
    """The Jinja template that turns a conversation into the text that a model reads."""

    source: str | None
    """None if an Ollama model has no Jinja template. Ollama's own templates are in Go's syntax, and are not run."""
    variables: dict[str, str]
    """The values that the template expects, such as `bos_token`."""
    tool_source: str | None = None
    """The template for a conversation with tools, if the model has a separate one."""
    default_system_prompt: str = ""
    """What the server adds to a conversation that has no system prompt."""
    opening_messages: tuple[dict[str, str], ...] = ()
    """What the server puts before every conversation."""
    is_used_by_server: bool = True
    """Whether the model's server is known to use this same template."""


class Engine(Tokenizer):
    """A tokenizer that can work on a text in parts.

    Its own methods take text with no lone surrogates. Text that is `continued` follows a cut, so it does not get what
    the tokenizer puts at the start of a text.
    """

    cuts: Cuts = WORD_ENDS
    longest_stretch: int | None = 4_000_000
    """The most characters to take in one call. The libraries need up to 200 bytes of memory for each."""
    never_refuses_up_to: int = 0
    """A text of at most this many characters is sure to be counted."""
    unknown_id: int | None = None
    can_drop_text: bool = False
    """Whether some characters get no token at all, as in a BPE that has no unknown token."""
    vocabulary_size: int | None = None
    added: int = 0
    """How many tokens, such as BOS, the model puts around an input."""
    byte_level: bool = False
    control_tokens: tuple[str, ...] = ()
    reads_control_tokens: bool = False
    chat_template: Callable[[], ChatTemplate | None] = staticmethod(lambda: None)
    """Returns the model's chat template, if it has one. Its files are read only when this is called."""
    stand_in_note: str | None = None
    """What to tell the user, if this is a stand-in for the tokenizer that they named."""

    @property
    def merges(self) -> int | None:
        """The number of merges in use, if this is a BPE."""
        return None

    @property
    def can_lose_text(self) -> bool:
        """Whether some text becomes an unknown token or is dropped."""
        return self.unknown_id is not None or self.can_drop_text

    @abstractmethod
    def token_spans(self, text: str, continued: bool = False) -> TokenSpans:
        """Return the ID and the byte offsets of each token."""

    def piece_and_entry(self, token_id: int, covered: bytes) -> tuple[str, str]:
        """Return how a token that covers these bytes reads, and how the vocabulary spells it."""
        return readable(covered), readable(covered)

    def ids(self, text: str, continued: bool = False) -> Sequence[int]:
        return self.token_spans(text, continued).ids

    def size(self, text: str, continued: bool = False) -> int:
        """Return the number of tokens."""
        return len(self.ids(text, continued))

    def prepare_for_much_text(self) -> None:
        """Load now what would otherwise be loaded only when a large text comes."""

    def size_as_text(self, control_token: str) -> int:
        """Return what a control token costs when it is read as ordinary text."""
        return self.size(control_token)

    def dropped_characters(self, text: str) -> list[int]:
        """Return the offset of each character that the vocabulary lacks and no unknown token stands for."""
        return []

    def trace_input(self, text: str) -> TraceInput:
        raise TokenloupeError(f"{self.name} has no steps to show: choose a BPE, WordPiece or Unigram tokenizer")

    def count(self, text: str) -> int:
        return self.size(_checked(text))

    def truncate(self, text: str, limit: int) -> str:
        from tokenloupe.text.truncation import longest_start

        if type(limit) is not int:
            raise TypeError(f"the limit must be an int, not {type(limit).__name__}")
        if limit < 0:
            raise TokenloupeError(f"the limit cannot be negative, and {limit} is")
        return text[: longest_start(_checked(text), self, limit)]

    def encode(self, text: str) -> list[Token]:
        text = _checked(text)
        spans = self.token_spans(text)
        data = text.encode()
        return [self.token(spans, number, data) for number in range(len(spans.ids))]

    def token(self, spans: TokenSpans, number: int, data: bytes, base: int = 0) -> Token:
        """Return one of the tokens of `data`, with `base` added to its offsets."""
        token_id = spans.ids[number]
        start, end = spans.starts[number], spans.ends[number]
        piece, entry = self.piece_and_entry(token_id, data[start:end])
        return Token(token_id, piece, entry, base + start, base + end, unknown=token_id == self.unknown_id)

    def refuse_if_too_long(self, text: str) -> None:
        """Raise NotCountedError if the text is more than one call can take."""
        if self.longest_stretch is not None and len(text) > self.longest_stretch:
            raise NotCountedError(
                f"{len(text):,} characters in a row give {self.name} no safe place to cut the text, "
                f"and the limit is {self.longest_stretch:,}"
            )

    def no_such_id(self, token_id: int) -> TokenloupeError:
        return TokenloupeError(f"{self.name} has no token with the ID {token_id}")


def _checked(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"the text must be a str, not {type(text).__name__}")
    return clean(text)


class EngineWithoutPieces(Engine):
    """Answers each question about single tokens with an error that says why it has none."""

    error_type: type[TokenloupeError]
    reason: str

    def token_spans(self, text: str, continued: bool = False) -> TokenSpans:
        raise self.error_type(self.reason)

    def decode(self, ids: Iterable[int]) -> str:
        raise self.error_type(self.reason)

    def trace_input(self, text: str) -> TraceInput:
        raise self.error_type(self.reason)


class UnavailableEngine(EngineWithoutPieces):
    """Takes the place of a tokenizer that did not load, so that a text can still be held and edited."""

    family = "none"
    longest_stretch = None
    error_type = NotCountedError

    def __init__(self, name: str, reason: str) -> None:
        self.name = name
        self.reason = reason

"""Byte-level BPE through tiktoken, for OpenAI's vocabularies and Mistral's tekken."""

import re
from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate, count

import tiktoken

from tokenloupe.algorithms.bpe import Bpe
from tokenloupe.engines import byte_level
from tokenloupe.engines.base import Engine, TokenSpans, TraceInput, Word
from tokenloupe.engines.rank_table import RankTable
from tokenloupe.errors import NotCountedError
from tokenloupe.text.unicode import pattern

BYTE_COUNT = 256


def encoding_for_model(model: str) -> str | None:
    """Return the name of the vocabulary that tiktoken's own table gives for a model."""
    try:
        return tiktoken.encoding_name_for_model(model)
    except KeyError:
        return None


class TiktokenEngine(Engine):
    family = "bpe"
    byte_level = True
    never_refuses_up_to = 100_000  # its pattern gives up only at about a million

    def __init__(
        self,
        name: str,
        entries: Sequence[bytes] | RankTable,
        split_pattern: str,
        control_ids: dict[str, int],
        special: bool,
        merges: int | None,
        first_id: int = 0,
    ) -> None:
        """`entries` are in order of rank, the 256 bytes first, and are numbered from `first_id`."""
        entries = list(entries)
        if merges is not None:
            entries = entries[: BYTE_COUNT + merges]
            if not special:
                control_ids = {}
        self._control_ids = control_ids
        self._allowed = set(control_ids) if special else set()
        self._split_pattern = split_pattern
        self._entry_ids = range(first_id, first_id + len(entries))

        ranks = dict(zip(entries, count(first_id)))
        self._encoding = tiktoken.Encoding(
            name, pat_str=split_pattern, mergeable_ranks=ranks, special_tokens=control_ids
        )
        # tiktoken counts with its own copy, and keeps this table (30 MB for o200k_base) only for pickling.
        ranks.clear()

        # The length in bytes of each token, by ID. An ID that is not in use has 0.
        self._lengths = array("I", [0]) * self._encoding.n_vocab
        self._lengths[first_id : first_id + len(entries)] = array("I", map(len, entries))
        for text, token_id in control_ids.items():
            self._lengths[token_id] = len(text.encode())

        self.name = name
        self.vocabulary_size = len(entries) + len(set(control_ids.values()))
        self.control_tokens = tuple(control_ids)
        self.reads_control_tokens = special

    @property
    def merges(self) -> int:
        return len(self._entry_ids) - BYTE_COUNT

    def ids(self, text: str, continued: bool = False) -> list[int]:
        try:
            # Where this raises ValueError, encode_ordinary panics.
            return self._encoding.encode(text, allowed_special=self._allowed, disallowed_special=())
        except ValueError as error:
            raise NotCountedError("tiktoken gives up on a run of about a million white-space characters") from error

    def token_spans(self, text: str, continued: bool = False) -> TokenSpans:
        ids = self.ids(text)
        lengths = map(self._lengths.__getitem__, ids)
        edges = list(accumulate(lengths, initial=0))
        return TokenSpans(ids, edges[:-1], edges[1:])

    def piece_and_entry(self, token_id: int, covered: bytes) -> tuple[str, str]:
        return byte_level.readable(covered), byte_level.spelling(covered)

    def size_as_text(self, control_token: str) -> int:
        return len(self._encoding.encode_ordinary(control_token))

    def decode(self, ids: Iterable[int]) -> str:
        ids = list(ids)
        for token_id in ids:
            if not (0 <= token_id < len(self._lengths) and self._lengths[token_id]):
                raise self.no_such_id(token_id)
        return self._encoding.decode(ids)

    def pre_tokenize(self, text: str) -> list[str]:
        """Return the words that BPE works on, one at a time."""
        return [word[0] for word in pattern(self._split_pattern).finditer(text)]

    def trace_input(self, text: str) -> TraceInput:
        parts = [text]
        if self._allowed:
            any_control_token = "|".join(map(re.escape, self._allowed))
            parts = re.split(f"({any_control_token})", text)
        words = []
        for part in parts:
            if part in self._allowed:
                words.append(Word(part, [self._control_ids[part]], added=True))
                continue
            for word in self.pre_tokenize(part):
                words.append(Word(byte_level.spelling(word.encode()), self.ids(word)))
        algorithm = Bpe(
            id_of=self._id_of,
            rank_of=lambda left, right: self._id_of(left + right),
            whole_word_rank=self._id_of,
            first_rank=self._entry_ids.start + BYTE_COUNT,
            show=byte_level.readable_entry,
        )
        return TraceInput(text, words, algorithm)

    def _id_of(self, entry: str) -> int | None:
        """Return the ID of an entry, which is also its rank."""
        try:
            token_id = self._encoding.encode_single_token(byte_level.raw(entry))
        except KeyError:
            return None
        return token_id if token_id in self._entry_ids else None

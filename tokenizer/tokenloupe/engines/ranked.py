"""OpenAI's byte-level BPE, through tiktoken."""

import re
from binascii import a2b_base64
from collections.abc import Iterable
from itertools import accumulate, count, islice

import tiktoken

from tokenloupe.algorithms.bpe import Bpe
from tokenloupe.engines import byte_level
from tokenloupe.engines.base import Engine, Scan, Stepper, Word
from tokenloupe.engines.encodings import Definition
from tokenloupe.errors import NotCountedError
from tokenloupe.text.unicode import pattern

_BYTES = 256


def encoding_for_model(model: str) -> str | None:
    # tiktoken's table lacks some names of these families, and takes a fine-tuned GPT-4.1 for a GPT-4.
    if re.fullmatch(r"(ft:)?(gpt-4\.[15]|o[134]|chatgpt-4o|codex-mini|gpt-realtime|gpt-audio)([-:].+)?", model):
        return "o200k_base"
    try:
        return tiktoken.encoding_name_for_model(model)
    except KeyError:
        return None


class RankedEngine(Engine):
    family = "bpe"
    byte_level = True

    def __init__(self, name: str, definition: Definition, rank_file: bytes, special: bool, merges: int | None) -> None:
        # The bundled files list their entries in order of rank.
        entries = islice(rank_file.split()[::2], None if merges is None else _BYTES + merges)
        self._ranks = dict(zip(map(a2b_base64, entries), count()))
        self._special = definition.special if special or merges is None else {}
        self._pattern = definition.pattern
        self._allowed = set(self._special) if special else set()
        # Not get_encoding, which would download the file.
        self._encoding = tiktoken.Encoding(
            name, pat_str=definition.pattern, mergeable_ranks=self._ranks, special_tokens=self._special
        )
        self._lengths = list(map(len, self._ranks)) + [0] * (self._encoding.n_vocab - len(self._ranks))
        for text, token_id in self._special.items():
            self._lengths[token_id] = len(text)

        self.name = name
        self.merges = len(self._ranks) - _BYTES
        self.vocabulary_size = len(self._ranks) + len(set(self._special.values()))
        self.control_tokens = tuple(self._special)
        self.reads_control_tokens = special

    def ids(self, text: str, continued: bool = False) -> list[int]:
        try:
            # Where this raises ValueError, encode_ordinary panics.
            return self._encoding.encode(text, allowed_special=self._allowed, disallowed_special=())
        except ValueError as error:
            raise NotCountedError("tiktoken gives up on a run of about a million white-space characters") from error

    def scan(self, text: str, continued: bool = False) -> Scan:
        ids = self.ids(text)
        edges = list(accumulate(map(self._lengths.__getitem__, ids), initial=0))
        return Scan(ids, edges[:-1], edges[1:])

    def spell(self, token_id: int, covered: bytes) -> tuple[str, str]:
        return byte_level.readable(covered), byte_level.spelling(covered)

    def size_as_text(self, control_token: str) -> int:
        return len(self._encoding.encode_ordinary(control_token))

    def decode(self, ids: Iterable[int]) -> str:
        ids = list(ids)
        for token_id in ids:
            if not (0 <= token_id < len(self._lengths) and self._lengths[token_id]):
                raise self.no_such_id(token_id)
        return self._encoding.decode(ids)

    def stepper(self, text: str) -> Stepper:
        words = []
        for part in re.split(f"({'|'.join(map(re.escape, self._allowed))})", text) if self._allowed else [text]:
            if part in self._allowed:
                words.append(Word(part, [self._special[part]], added=True))
            else:
                found = pattern(self._pattern).findall(part)
                words += [Word(byte_level.spelling(word.encode()), self.ids(word)) for word in found]
        algorithm = Bpe(
            id_of=self._rank,
            rank_of=lambda left, right: self._rank(left + right),
            whole_word_rank=self._rank,
            first_rank=_BYTES,
            show=byte_level.readable_entry,
        )
        return Stepper(text, words, algorithm)

    def _rank(self, entry: str) -> int | None:
        return self._ranks.get(byte_level.raw(entry))

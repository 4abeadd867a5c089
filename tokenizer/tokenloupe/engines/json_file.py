"""Any tokenizer.json, through Hugging Face tokenizers. The file is only ever data."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import tokenizers

from tokenloupe.engines import byte_level, json_models
from tokenloupe.engines.base import Algorithm, Engine, Scan, Stepper, Word
from tokenloupe.engines.probe import safe_cuts
from tokenloupe.errors import NotCountedError, TokenloupeError
from tokenloupe.text.cuts import Cuts

_FAMILIES = {"BPE": "bpe", "WordPiece": "wordpiece", "Unigram": "unigram"}
_FALLBACK_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
# Continued text is encoded behind this letter, which absorbs whatever the tokenizer puts before a text.
_GUARD = "a"


class JsonEngine(Engine):
    def __init__(self, name: str, source: str, special: bool, merges: int | None, cuts: str | None = None) -> None:
        """`cuts` are the separators known to be safe; without them, the tokenizer is tested to find out."""
        self.name = name
        self._library = library = _parse(name, source)
        self.family = _FAMILIES.get(type(library.model).__name__, "wordlevel")
        if self.family == "bpe":
            described = json.loads(library.to_str())
            if merges is not None:
                json_models.keep_first_merges(described, merges)
                self._library = library = _parse(name, json.dumps(described))
            self.merges = len(described["model"]["merges"])
            library.model.dropout = None

        self.added = library.num_special_tokens_to_add(False)
        self.vocabulary_size = library.get_vocab_size()
        # A post-processor may trim offsets, and nothing else that it does is wanted.
        library.post_processor = None
        library.no_padding()
        library.no_truncation()
        library.encode_special_tokens = not special
        self.reads_control_tokens = special

        added = library.get_added_tokens_decoder()
        self._added = {token_id: token.content for token_id, token in added.items()}
        self.control_tokens = tuple(token.content for token in added.values() if token.special)
        self.byte_level = byte_level.spelling("é".encode()) in "".join(self._pre_tokenize("é"))
        self._prefix: str = getattr(library.model, "continuing_subword_prefix", None) or ""
        self._suffix: str = getattr(library.model, "end_of_word_suffix", None) or ""
        self.unknown_id = self._find_unknown_id(source)
        self._algorithm: Algorithm | None = None
        self._guard_size = len(self._encode(_GUARD, False)[0].ids)

        if cuts is not None:
            self.cuts = Cuts(cuts, self._added.values())
        else:
            loose = [token.content for token in added.values() if token.normalized and library.normalizer is not None]
            entries = (self._bytes(entry).decode(errors="ignore") for entry in library.get_vocab(False))
            self.cuts = safe_cuts(self, self._pre_tokenize, entries, list(self._added.values()), loose)

    def ids(self, text: str, continued: bool = False) -> Sequence[int]:
        encoding, skipped = self._encode(text, continued)
        ids: list[int] = encoding.ids
        return ids[skipped:]

    def scan(self, text: str, continued: bool = False) -> Scan:
        encoding, skipped = self._encode(text, continued)
        ids, offsets = encoding.ids[skipped:], encoding.offsets[skipped:]
        # The library's offsets are in characters, and count the guard.
        edges = [0] * continued
        edges += range(len(text) + 1) if text.isascii() else accumulate(map(len, map(str.encode, text)), initial=0)
        starts, ends = [edges[start] for start, _ in offsets], [edges[end] for _, end in offsets]
        self._divide_shared_characters(ids, starts, ends)
        if self.byte_level and ids:
            starts[0] = 0
            ends = [*starts[1:], edges[-1]]
        return Scan(ids, starts, ends)

    def spell(self, token_id: int, covered: bytes) -> tuple[str, str]:
        entry: str = self._library.id_to_token(token_id)
        if token_id == self.unknown_id:
            return byte_level.readable(covered), entry
        return entry if token_id in self._added else byte_level.readable(self._bytes(entry)), entry

    def size_as_text(self, control_token: str) -> int:
        return sum(len(word.ids) for word in self._words(self._normalize(control_token)))

    def decode(self, ids: Iterable[int]) -> str:
        ids = list(ids)
        for token_id in ids:
            if not 0 <= token_id < 2**32 or self._library.id_to_token(token_id) is None:
                raise self.no_such_id(token_id)
        return str(self._library.decode(ids, skip_special_tokens=False))

    def stepper(self, text: str) -> Stepper:
        if self.family not in _FAMILIES.values():
            return super().stepper(text)
        if self._algorithm is None:
            # The library's own copy, because its reading of a score can differ from Python's in the last bit.
            self._algorithm = json_models.algorithm(json.loads(self._library.to_str())["model"], self.byte_level)
        normalized, words = [], list[Word]()
        for part, added_id in self._split_at_added_tokens(text):
            normalized.append(self._normalize(part) if added_id is None else part)
            words += self._words(normalized[-1]) if added_id is None else [Word(part, [added_id], added=True)]
        return Stepper("".join(normalized), words, self._algorithm)

    def _encode(self, text: str, continued: bool) -> tuple[Any, int]:
        """The library's encoding, and how many of its tokens belong to the guard."""
        try:
            # Unlike encode, encode_batch releases the GIL.
            (encoding,) = self._library.encode_batch([_GUARD * continued + text], add_special_tokens=False)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a Rust panic is no Exception
            raise NotCountedError(f"{self.name} cannot tokenize this text: {error}") from error
        return encoding, self._guard_size if continued else 0

    def _bytes(self, entry: str) -> bytes:
        if fallback := _FALLBACK_BYTE.fullmatch(entry):
            return bytes.fromhex(fallback[1])
        entry = entry.removeprefix(self._prefix).removesuffix(self._suffix) or entry
        return byte_level.raw(entry) if self.byte_level else entry.replace("▁", " ").encode()

    def _divide_shared_characters(self, ids: list[int], starts: list[int], ends: list[int]) -> None:
        """The library gives each part of a character, or of an unknown run, the span of all of it."""
        first = 0
        for stop in range(1, len(ids) + 1):
            if stop < len(ids) and starts[stop] < ends[stop - 1]:
                continue
            if stop - first > 1:
                lengths = (len(self._bytes(self._library.id_to_token(token_id))) for token_id in ids[first:stop])
                edges = list(accumulate(lengths, initial=starts[first]))
                if edges[-1] == ends[stop - 1]:
                    starts[first:stop], ends[first:stop] = edges[:-1], edges[1:]
            first = stop

    def _find_unknown_id(self, source: str) -> int | None:
        if self.family == "unigram":  # the library does not show this one
            found = re.search(r'(?<!\\)"unk_id"\s*:\s*(\d+)', source)
            return int(found[1]) if found else None
        entry = self._library.model.unk_token
        token_id: int | None = self._library.token_to_id(entry) if entry and not self.byte_level else None
        return token_id

    def _normalize(self, text: str) -> str:
        normalizer = self._library.normalizer
        return text if normalizer is None else str(normalizer.normalize_str(text))

    def _pre_tokenize(self, text: str) -> list[str]:
        splitter = self._library.pre_tokenizer
        return [text] if splitter is None else [word for word, _ in splitter.pre_tokenize_str(text)]

    def _words(self, normalized: str) -> Iterator[Word]:
        for piece in self._pre_tokenize(normalized):
            # SentencePiece models such as Llama 2 leave the text in one piece, though no merge crosses a word's end.
            parts = re.split(r"(?<=[^\W_])(?=▁)", piece) if self.cuts.could_touch("a") else [piece]
            yield from (Word(part, [token.id for token in self._library.model.tokenize(part)]) for part in parts)

    def _split_at_added_tokens(self, text: str) -> Iterator[tuple[str, int | None]]:
        encoding, done = self._encode(text, False)[0], 0
        for token_id, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            content = self._added.get(token_id)
            is_read = self.reads_control_tokens or content not in self.control_tokens
            if content and is_read and (token_id != self.unknown_id or content in text[start:end]):
                if start > done:
                    yield text[done:start], None
                yield text[start:end], token_id
                done = end
        if done < len(text):
            yield text[done:], None


def _parse(name: str, source: str) -> Any:
    try:
        return tokenizers.Tokenizer.from_str(source)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # the library raises a bare Exception, or panics
        if re.search(r'"version"\s*:\s*"2\.', source[:1000]):
            raise TokenloupeError(
                f"{name} is in format 2.0, which tokenizers 1.0 writes; Tokenloupe needs token offsets, "
                "so it reads only format 1.0: save the file with tokenizers 0.x"
            ) from error
        raise TokenloupeError(f"{name} is not a usable tokenizer.json: {str(error)[:200]}") from error

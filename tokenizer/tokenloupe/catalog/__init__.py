"""Loads a tokenizer, given its name."""

import gzip
import os
from binascii import a2b_base64
from pathlib import Path
from typing import Literal

from tokenloupe.catalog import ollama
from tokenloupe.catalog.models import window_of_model
from tokenloupe.catalog.names import DEFAULT, TokenizerSource, resolve, resolve_name
from tokenloupe.engines.base import Engine
from tokenloupe.engines.baselines import BASELINES
from tokenloupe.engines.encodings import ENCODINGS
from tokenloupe.errors import TokenloupeError
from tokenloupe.formats.model_file import find_tokenizer_file, open_model_file
from tokenloupe.text.cuts import PUNCTUATION, SPACES
from tokenloupe.tokenizer import Tokenizer

_VOCABULARIES = Path(__file__).parent.parent / "vocabularies"
_BUNDLED_SEPARATORS = {"bert-base-uncased": SPACES + PUNCTUATION, "xlm-roberta-base": SPACES}


def load(
    name: str | os.PathLike[str] = DEFAULT,
    *,
    special_tokens: Literal["text", "special"] = "text",
    merges: int | None = None,
    download: bool = True,
) -> Tokenizer:
    """Load a tokenizer by name, or from a model's file or folder.

    With `special_tokens="special"`, text such as `<|endoftext|>` is read as that token. `merges` cuts a BPE to its
    first merges. A hub tokenizer that is not on this machine yet is downloaded, unless `download` is false.
    """
    if special_tokens not in ("text", "special"):
        raise TokenloupeError(f'special_tokens must be "text" or "special", not {special_tokens!r}')
    source = resolve(name) if isinstance(name, str) else TokenizerSource("file", os.fspath(name))
    if download and source.kind == "hub":
        from tokenloupe.catalog import hub

        hub.ensure(source.name)
    return open_engine(source, special_tokens == "special", merges)


def open_engine(source: TokenizerSource, special: bool = False, merges: int | None = None) -> Engine:
    """Load a tokenizer from what is on this machine. Nothing is downloaded."""
    if merges is not None and merges < 0:
        raise TokenloupeError(f"the number of merges cannot be negative, and {merges} is")
    engine = _open_model(source, special, merges) if source.is_model_file else _open_built_in(source, special, merges)
    if merges is not None and engine.family != "bpe":
        raise TokenloupeError(f"only a BPE has merges to cut, and {engine.name} is not one")
    return engine


def context_window(name: str, engine: Engine) -> int | None:
    """Return the context window, if it is known, of the tokenizer that the user called `name`."""
    source = resolve_name(name)
    is_a_local_model = source is None or source.name != engine.name
    if is_a_local_model or name.lower().startswith("hf:"):
        return engine.context_window
    if "gemini" in name.lower():  # it borrows Gemma's files, which give Gemma's window
        return window_of_model(name)
    return window_of_model(name) or engine.context_window


def tokenizer_file(source: TokenizerSource) -> Path:
    """Return the file that holds the vocabulary of a hub, file or Ollama source."""
    if source.kind == "hub":
        from tokenloupe.catalog import hub

        return hub.require(source.name)
    if source.kind == "ollama":
        return ollama.gguf_file(source.name, ollama.find_manifest(source.name))
    if source.advice and not os.path.exists(source.name):
        raise TokenloupeError(f"there is no tokenizer file at {source.name}; {source.advice}")
    return find_tokenizer_file(Path(source.name))


def _open_model(source: TokenizerSource, special: bool, merges: int | None) -> Engine:
    engine = open_model_file(tokenizer_file(source), source.name, special, merges)
    if source.kind == "ollama":
        engine.context_window = ollama.context_window(ollama.find_manifest(source.name))
    return engine


def _open_built_in(source: TokenizerSource, special: bool, merges: int | None) -> Engine:
    name = source.name
    if source.kind == "baseline":
        return BASELINES[name]()
    if source.kind == "claude":
        from tokenloupe.engines.claude import ClaudeEngine

        return ClaudeEngine(name.removeprefix("claude-"))
    if source.is_openai:
        from tokenloupe.engines.tiktoken_bpe import TiktokenEngine

        encoding = ENCODINGS[name]
        # Each line holds an entry in base64 and its rank, in order of rank.
        fields = _read_bundled(f"{encoding.file}.tiktoken").split()
        entries = list(map(a2b_base64, fields[::2]))
        del fields  # 20 MB, which would add to the peak
        return TiktokenEngine(name, entries, encoding.pattern, encoding.special, special, merges)

    from tokenloupe.engines.json_file import JsonEngine

    json_text = _read_bundled(f"{name}.json").decode()
    return JsonEngine(name, json_text, special, merges, separators=_BUNDLED_SEPARATORS[name])


def _read_bundled(file_name: str) -> bytes:
    return gzip.decompress((_VOCABULARIES / f"{file_name}.gz").read_bytes())

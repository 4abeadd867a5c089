"""From a name to a loaded tokenizer."""

import gzip
import os
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Literal

from tokenloupe.catalog.models import window_of_model
from tokenloupe.catalog.names import DEFAULT, TokenizerSource, resolve
from tokenloupe.engines.base import Engine
from tokenloupe.engines.baselines import BASELINES
from tokenloupe.engines.encodings import ENCODINGS
from tokenloupe.errors import TokenloupeError
from tokenloupe.formats import companions
from tokenloupe.text.cuts import PUNCTUATION, SPACES
from tokenloupe.tokenizer import Tokenizer

LARGEST_FILE = 200_000_000
_BUNDLED_CUTS = {"bert-base-uncased": SPACES + PUNCTUATION, "xlm-roberta-base": SPACES}


def load(
    name: str | os.PathLike[str] = DEFAULT,
    *,
    special_tokens: Literal["text", "special"] = "text",
    merges: int | None = None,
    download: bool = True,
) -> Tokenizer:
    """Load a tokenizer by name, or from a `tokenizer.json` or its folder.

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
    """Load from this machine alone."""
    if merges is not None and merges < 0:
        raise TokenloupeError(f"the number of merges cannot be negative, and {merges} is")
    engine = _open(source, special, merges)
    if merges is not None and engine.family != "bpe":
        raise TokenloupeError(f"only a BPE has merges to cut, and {engine.name} is not one")
    return engine


def context_window(name: str, engine: Engine) -> int | None:
    """Return the context window, if it is known, of the tokenizer that the user called `name`."""
    return window_of_model(name) or engine.context_window


def tokenizer_file(source: TokenizerSource) -> Path:
    """The tokenizer.json of a hub or file source. Its chat template, if any, lies beside it."""
    if source.kind == "hub":
        from tokenloupe.catalog import hub

        return hub.require(source.name)
    path = Path(source.name)
    return path / "tokenizer.json" if os.path.isdir(path) else path


def _open(source: TokenizerSource, special: bool, merges: int | None) -> Engine:
    name = source.name
    if source.kind == "baseline":
        return BASELINES[name]()
    if source.kind == "claude":
        from tokenloupe.engines.claude import ClaudeEngine

        return ClaudeEngine(name.removeprefix("claude-"))
    if source.kind == "ranked":
        from tokenloupe.engines.ranked import RankedEngine

        return RankedEngine(name, ENCODINGS[name], _bundled(f"{ENCODINGS[name].file}.tiktoken"), special, merges)

    from tokenloupe.engines.json_file import JsonEngine

    if source.kind == "bundled":
        return JsonEngine(name, _bundled(f"{name}.json").decode(), special, merges, _BUNDLED_CUTS[name])
    path = tokenizer_file(source)
    engine = JsonEngine(name, _read(path), special, merges)
    engine.context_window = companions.read_context_window(path.parent)
    engine.chat_template_reader = partial(companions.read_chat_template, path.parent, name)
    return engine


def _bundled(file: str) -> bytes:
    return gzip.decompress((files("tokenloupe") / "vocabularies" / f"{file}.gz").read_bytes())


def _read(path: Path) -> str:
    try:
        if not path.is_file():
            raise TokenloupeError(f"there is no tokenizer file at {path}")
        if path.stat().st_size > LARGEST_FILE:
            raise TokenloupeError(f"{path} is not a tokenizer.json: it is over {LARGEST_FILE:,} bytes")
        data = path.read_bytes()
        return data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except OSError as error:
        raise TokenloupeError(f"cannot read the tokenizer {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise TokenloupeError(f"{path} is not a tokenizer.json: it is not text") from error

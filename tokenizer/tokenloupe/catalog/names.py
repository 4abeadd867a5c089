"""What a tokenizer's name means."""

import os
import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Literal, NamedTuple

from tokenloupe.engines.baselines import BASELINES
from tokenloupe.engines.encodings import ENCODINGS
from tokenloupe.errors import TokenloupeError

DEFAULT = "o200k_base"
FAMILIES = ("bpe", "wordpiece", "unigram")


@dataclass(frozen=True)
class TokenizerSource:
    """Where a tokenizer comes from. Names for the same tokenizer give equal sources."""

    kind: Literal["ranked", "bundled", "baseline", "claude", "hub", "file", "ollama"]
    name: str

    @property
    def is_openai(self) -> bool:
        """Whether this is one of OpenAI's bundled vocabularies."""
        return self.kind == "ranked"

    @property
    def is_model_file(self) -> bool:
        """Whether this is read from a model's own files, which may hold a chat template."""
        return self.kind in ("hub", "file", "ollama")

    @property
    def loads_quickly(self) -> bool:
        return self.kind in ("ranked", "baseline")


class Listing(NamedTuple):
    name: str
    family: str
    about: str
    aliases: tuple[str, ...] = ()
    repository: str | None = None


LISTINGS = (
    Listing("o200k_base", "bpe", "GPT-4o, GPT-5 and the o series", ("bpe",)),
    Listing("cl100k_base", "bpe", "GPT-4, GPT-3.5 and OpenAI embeddings"),
    Listing("gpt2", "bpe", "GPT-2 and GPT-3", ("r50k_base",)),
    Listing("llama", "bpe", "Llama 3.1 to 3.3", ("llama-3",), "meta-llama/Llama-3.1-8B-Instruct"),
    Listing("qwen", "bpe", "Qwen 3", ("qwen3",), "Qwen/Qwen3-8B"),
    Listing("mistral", "bpe", "Mistral NeMo", (), "mistralai/Mistral-Nemo-Instruct-2407"),
    Listing("deepseek", "bpe", "DeepSeek V3", ("deepseek-v3",), "deepseek-ai/DeepSeek-V3"),
    Listing(
        "gemma", "bpe", "Gemma 3, and Gemini as Google's SDK counts", ("gemma-3", "gemini"), "google/gemma-3-4b-it"
    ),
    Listing("bert-base-uncased", "wordpiece", "BERT", ("wordpiece",)),
    Listing("xlm-roberta-base", "unigram", "XLM-RoBERTa", ("unigram",)),
    Listing("claude-4.8", "estimate", "Claude 4.8 and later", ("claude",)),
    Listing("claude-4.7", "estimate", "Claude 4.7"),
    Listing("claude-3", "estimate", "Claude 3 to 4.6"),
    Listing("bytes", "baseline", "one token for each byte"),
    Listing("characters", "baseline", "one token for each character"),
    Listing("whitespace", "baseline", "split at every space"),
    Listing("words", "baseline", "lower-case words, punctuation apart"),
)
_BY_NAME = {name: listing for listing in LISTINGS for name in (listing.name, *listing.aliases)}
_COMMON_MODELS = ("gpt-4o", "gpt-4o-mini", "gpt-4.1", "gpt-5", "gpt-4", "gpt-3.5-turbo", "text-embedding-3-small")
_HUB_NAME = re.compile(r"hf:(\w[\w.-]*/)?\w[\w.-]*(@\w[\w./-]*)?", re.ASCII | re.IGNORECASE)
_CLAUDE = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d\d?))?(?:[-@][a-z0-9:-]+)?")


def resolve(name: str, folder: Path = Path()) -> TokenizerSource:
    """The source for a name or a path. A relative path starts from `folder`."""
    if source := resolve_name(name):
        return source
    path = folder / os.path.expanduser(name)
    if re.search(r"[/\\]|\.json$", name, re.IGNORECASE) or (name and os.path.exists(path)):
        return TokenizerSource("file", str(path))
    nearest = get_close_matches(name.lower(), [*_BY_NAME, *_COMMON_MODELS], n=1, cutoff=0.5)
    advice = f"did you mean {nearest[0]}?" if nearest else "`tokenloupe tokenizers` lists them"
    raise TokenloupeError(f"there is no tokenizer called {name[:100]!r}; {advice}")


def resolve_name(name: str) -> TokenizerSource | None:
    """The source for a name that is not a path. This never touches the disk."""
    lower = name.lower()
    if lower.startswith("hf:"):
        if not _HUB_NAME.fullmatch(name) or ".." in name:
            raise TokenloupeError(f"{name!r} is not a hub name; write hf:ORG/NAME or hf:ORG/NAME@REVISION")
        return TokenizerSource("hub", f"hf:{name[3:]}")
    if listing := _BY_NAME.get(lower):
        if listing.repository:
            return TokenizerSource("hub", f"hf:{listing.repository}")
        if listing.family in ("wordpiece", "unigram"):
            return TokenizerSource("bundled", listing.name)
        lower = listing.name
    if lower in ENCODINGS:
        return TokenizerSource("ranked", lower)
    if lower in BASELINES:
        return TokenizerSource("baseline", lower)
    if re.search(r"[/\\]|\.json$", lower):
        return None
    if (claude := _CLAUDE.fullmatch(lower)) and int(claude[1]) >= 3:
        version = int(claude[1]), int(claude[2] or 0)
        return TokenizerSource(
            "claude", "claude-4.8" if version >= (4, 8) else "claude-4.7" if version == (4, 7) else "claude-3"
        )
    return _openai_model(lower)


def _openai_model(model: str) -> TokenizerSource | None:
    from tokenloupe.engines.ranked import encoding_for_model

    encoding = encoding_for_model(model)
    if encoding and encoding not in (*ENCODINGS, "r50k_base"):
        raise TokenloupeError(f"{model} uses the retired vocabulary {encoding}, which is not bundled")
    return resolve_name(encoding) if encoding else None

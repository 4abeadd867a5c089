"""Turns a tokenizer's name or path into the place where it comes from."""

import os
import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Literal, NamedTuple

from tokenloupe.catalog import ollama
from tokenloupe.catalog.models import names_a_provider, plain_model_name, vocabulary_of_model
from tokenloupe.engines.baselines import BASELINES
from tokenloupe.engines.encodings import ENCODINGS
from tokenloupe.errors import TokenloupeError

DEFAULT = "o200k_base"
FAMILIES = ("bpe", "wordpiece", "unigram")


@dataclass(frozen=True)
class TokenizerSource:
    """Where a tokenizer comes from. Names for the same tokenizer give equal sources."""

    kind: Literal["openai", "bundled", "baseline", "claude", "hub", "file", "ollama"]
    name: str
    advice: str | None = field(default=None, compare=False)
    """What the user may have meant, if this is a path and nothing is there."""

    @property
    def is_openai(self) -> bool:
        """Whether this is one of OpenAI's bundled vocabularies."""
        return self.kind == "openai"

    @property
    def is_model_file(self) -> bool:
        """Whether this is read from a model's own files, which may hold a chat template."""
        return self.kind in ("hub", "file", "ollama")

    @property
    def loads_quickly(self) -> bool:
        return self.kind in ("openai", "baseline")


class Listing(NamedTuple):
    """A tokenizer that is offered by name."""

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
_COMMON_MODELS = (
    *("gpt-4o", "gpt-4o-mini", "gpt-4.1", "gpt-5", "gpt-4", "gpt-3.5-turbo", "gpt-oss-20b", "text-embedding-3-small"),
    *("gemini-2.5-pro", "gemini-2.5-flash", "claude-opus-4-8", "claude-sonnet-4-6", "claude-haiku-4-5"),
)
_OTHER_MODELS = "for another model, write hf:ORG/NAME, ollama:NAME or the path of its file"
_HUB_PREFIX = re.compile(r"^(https://)?huggingface(\.co)?/(?=.+/)", re.IGNORECASE)
_OPEN_PUBLISHER = re.compile(r"(openai|google)(-[a-z]+)*/[^/]+$", re.IGNORECASE)
_HUB_NAME = re.compile(r"hf:(\w[\w.-]*/)?\w[\w.-]*(@\w[\w./-]*)?", re.ASCII | re.IGNORECASE)
_FILE_SUFFIX = re.compile(r"\.(json|gguf|model)$", re.IGNORECASE)
_SLASH = re.compile(r"[/\\]")


def resolve(name: str, folder: Path = Path()) -> TokenizerSource:
    """Return the source for a name or a path. A relative path starts from `folder`."""
    if source := _resolve_own_name(name):
        return source
    path = folder / os.path.expanduser(name)
    if name and os.path.exists(path):
        return TokenizerSource("file", str(path))
    if name.lower().startswith("ollama:"):
        return TokenizerSource("ollama", "ollama:" + name.partition(":")[2])
    if source := _resolve_other_spelling(name):
        return source
    if _SLASH.search(name) or _FILE_SUFFIX.search(name):
        return TokenizerSource("file", str(path), _advice_for_a_path(name))
    raise TokenloupeError(f"there is no tokenizer called {name[:100]!r}; {_advice_for_a_name(name[:100])}")


def resolve_name(name: str) -> TokenizerSource | None:
    """Return the source for a name, without touching the disk. A path or an Ollama model gives None."""
    return _resolve_own_name(name) or _resolve_other_spelling(name)


def _resolve_own_name(name: str) -> TokenizerSource | None:
    """Resolve a name that wins over a path: ours, the hub's, or OpenAI's or Anthropic's own for a model."""
    lower = name.lower()
    if lower.startswith("hf:"):
        if not _HUB_NAME.fullmatch(name) or ".." in name:
            raise TokenloupeError(f"{name!r} is not a hub name; write hf:ORG/NAME or hf:ORG/NAME@REVISION")
        return TokenizerSource("hub", f"hf:{name[3:]}")
    if listing := _BY_NAME.get(lower):
        return _resolve_listing(listing)
    if lower in ENCODINGS:
        return TokenizerSource("openai", lower)
    if _SLASH.search(name) or _FILE_SUFFIX.search(name) or lower.startswith("gemini-") or lower == "gpt-oss":
        return None
    return _resolve_model(lower)


def _resolve_listing(listing: Listing) -> TokenizerSource:
    if listing.repository:
        return TokenizerSource("hub", f"hf:{listing.repository}")
    if listing.name in ENCODINGS:
        return TokenizerSource("openai", listing.name)
    if listing.name in BASELINES:
        return TokenizerSource("baseline", listing.name)
    if listing.family == "estimate":
        return TokenizerSource("claude", listing.name)
    return TokenizerSource("bundled", listing.name)


def _resolve_other_spelling(name: str) -> TokenizerSource | None:
    """Resolve a Gemini, plain `gpt-oss`, or a model as a gateway or a cloud spells it."""
    if name.lower().startswith("ollama:") or _FILE_SUFFIX.search(name):
        return None
    if _SLASH.search(name) and not names_a_provider(name):
        return None
    return _resolve_model(plain_model_name(name))


def _resolve_model(model: str) -> TokenizerSource | None:
    vocabulary = vocabulary_of_model(model)
    if vocabulary is None:
        return None
    if vocabulary.startswith("p50k"):
        raise TokenloupeError(f"{model} uses the retired vocabulary {vocabulary}, which is not bundled")
    return _resolve_own_name(vocabulary)


def _advice_for_a_path(name: str) -> str | None:
    if found := re.fullmatch(r"(?:ollama(?:_chat)?/|(?=hf\.co/))(.+)", name, re.IGNORECASE):
        return f"for a model that Ollama holds, write ollama:{found[1]}"
    if _FILE_SUFFIX.search(name):
        return None
    repository = _HUB_PREFIX.sub("", name)
    # OpenAI and Google also publish open models on the hub.
    is_open_model = _OPEN_PUBLISHER.match(name) and _first_word(plain_model_name(name)) not in ("gpt", "gemini")
    if names_a_provider(name) and not is_open_model:
        return _advice_for_a_name(name[:100])
    if _HUB_NAME.fullmatch(f"hf:{repository}"):
        return f"for a model on the Hugging Face hub, write hf:{repository}"
    return None


def _advice_for_a_name(name: str) -> str:
    known = [*_BY_NAME, *_COMMON_MODELS]
    first_words = [_first_word(each) for each in known]
    if held := ollama.held_tags(f"ollama:{name}"):
        return f"for the model that Ollama holds, write {held[0]}"
    # What follows the colon is Ollama's tag, unless it is a model after its provider, or Bedrock's version.
    tagged = re.fullmatch(r"[\w.-]+(?<!-v\d):([\w.-]+)", name)
    if tagged and _first_word(tagged[1]) not in first_words and not names_a_provider(name):
        return f"for a model that Ollama holds, write ollama:{name}"
    # Only a name with much the same first word is offered, so that one maker's model never stands in for another's.
    plain = plain_model_name("-".join(name.split()))
    if _first_word(plain) in ("opus", "sonnet", "haiku"):
        plain = f"claude-{plain}"
    words = get_close_matches(_first_word(plain), first_words, n=1, cutoff=0.7)
    if not words:
        return f"`tokenloupe tokenizers` lists them; {_OTHER_MODELS}"
    # The version that was typed is kept if it is known, as another version may have another tokenizer.
    respelled = plain_model_name(words[0] + plain.removeprefix(_first_word(plain)))
    if vocabulary_of_model(respelled):
        return f"did you mean {respelled}?"
    related = [each for each in known if _first_word(each) in words]
    nearest = get_close_matches(plain, related, n=1, cutoff=0)
    listing = _BY_NAME.get(nearest[0])
    if listing and listing.repository:  # the maker's other generations have other vocabularies
        return f"did you mean {nearest[0]}? That is {listing.about}; {_OTHER_MODELS}"
    return f"did you mean {nearest[0]}?"


def _first_word(name: str) -> str:
    return re.split("[^a-z]", name, maxsplit=1)[0]

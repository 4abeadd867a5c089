"""Lists the tokenizers on offer, and whether each is ready."""

from dataclasses import dataclass
from importlib.util import find_spec

from tokenloupe.catalog import hub, ollama
from tokenloupe.catalog.names import LISTINGS, Listing
from tokenloupe.engines.claude import missing_requirement


@dataclass(frozen=True)
class OfferedTokenizer:
    name: str
    aliases: tuple[str, ...]
    family: str
    about: str
    needs: str | None
    """What must be fetched or installed before it can be used, or None if it is ready."""


def offered_tokenizers() -> list[OfferedTokenizer]:
    """Return each tokenizer that has a name, and then each model that Ollama holds on this machine."""
    # A model's family is known only from its vocabulary, which takes too long to read for a list.
    held_by_ollama = [Listing(name, "gguf", "a model that Ollama holds") for name in ollama.model_names()]
    return [
        OfferedTokenizer(listing.name, listing.aliases, listing.family, listing.about, _needs(listing))
        for listing in (*LISTINGS, *held_by_ollama)
    ]


def _needs(listing: Listing) -> str | None:
    if listing.repository and not hub.cached(f"hf:{listing.repository}"):
        return "a download"
    if listing.family == "estimate" and not find_spec("ctok"):
        return missing_requirement()
    return None

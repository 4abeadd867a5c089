"""Lists the tokenizers on offer, and whether each is ready."""

from importlib.util import find_spec

from tokenloupe.catalog import hub, ollama
from tokenloupe.catalog.names import LISTINGS, Listing
from tokenloupe.engines.claude import missing_requirement
from tokenloupe_server.render.records import Record


def tokenizer_records() -> list[Record]:
    """Return a record for each tokenizer that has a name, and then for each model that Ollama holds."""
    # A model's family is known only from its vocabulary, which takes too long to read for a list.
    held_by_ollama = [Listing(name, "gguf", "a model that Ollama holds") for name in ollama.model_names()]
    return [
        {
            "name": listing.name,
            "aliases": listing.aliases,
            "family": listing.family,
            "about": listing.about,
            "status": _status(listing),
        }
        for listing in (*LISTINGS, *held_by_ollama)
    ]


def _status(listing: Listing) -> str:
    if listing.repository and not hub.cached(f"hf:{listing.repository}"):
        return "needs a download"
    if listing.family == "estimate" and not find_spec("ctok"):
        return f"needs {missing_requirement()}"
    return "ready"

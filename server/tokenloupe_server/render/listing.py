"""The tokenizers on offer, and whether each is ready."""

from importlib.util import find_spec

from tokenloupe.catalog import hub
from tokenloupe.catalog.names import LISTINGS, Listing
from tokenloupe_server.render.records import Record


def tokenizer_records() -> list[Record]:
    return [
        {
            "name": each.name,
            "aliases": each.aliases,
            "family": each.family,
            "about": each.about,
            "status": _status(each),
        }
        for each in LISTINGS
    ]


def _status(listing: Listing) -> str:
    if listing.repository:
        return "ready" if hub.cached(f"hf:{listing.repository}") else "needs a download"
    return "needs the claude extra" if listing.family == "estimate" and not find_spec("ctok") else "ready"

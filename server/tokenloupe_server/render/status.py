"""The JSON that the VS Code client draws its status bar from."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tokenloupe.catalog.names import FAMILIES
from tokenloupe_server.formatting import short_name
from tokenloupe_server.render.records import Record

if TYPE_CHECKING:
    from tokenloupe_server.analysis import Status


def status_record(status: Status) -> Record:
    """Return a document's figures, or the reason why it has none."""
    tokenizer, chosen = status.tokenizer, status.choice.name
    about = {
        "tokenizer": tokenizer.name,
        "label": short_name(tokenizer.name if chosen.lower() in FAMILIES else chosen),
        "standIn": tokenizer.stand_in_note,
        "origin": status.choice.origin,
        "estimate": tokenizer.estimate,
    }
    if status.reason is not None:
        return about | {"reason": status.reason}
    return about | {
        "tokens": status.tokens,
        "window": status.tokenizer.context_window,
        "selection": status.selection,
        "change": status.change,
        "budget": [use._asdict() | {"label": short_name(use.tokenizer or "")} for use in status.budget],
        "hasFinding": status.has_finding,
    }

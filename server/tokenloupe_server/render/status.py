"""The JSON that the VS Code client draws its status bar from."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tokenloupe_server.render.records import Record

if TYPE_CHECKING:
    from tokenloupe_server.analysis import Status


def status_record(status: Status) -> Record:
    """Return a document's figures, or the reason why it has none."""
    about = {"tokenizer": status.tokenizer.name, "origin": status.choice.origin, "estimate": status.tokenizer.estimate}
    if status.reason is not None:
        return about | {"reason": status.reason}
    return about | {
        "tokens": status.tokens,
        "window": status.tokenizer.context_window,
        "selection": status.selection,
        "change": status.change,
        "budget": [use._asdict() for use in status.budget],
        "hasFinding": status.has_finding,
    }

"""The JSON that the VS Code client draws its status bar from."""

from dataclasses import asdict

from tokenloupe_server.analysis.status import Status
from tokenloupe_server.render.records import Record


def status_record(status: Status) -> Record:
    """Return a document's figures, or the reason why it has none."""
    about = {"tokenizer": status.tokenizer.name, "origin": status.origin, "estimate": status.tokenizer.estimate}
    if status.reason is not None:
        return about | {"reason": status.reason}
    return about | {
        "tokens": status.tokens,
        "window": status.tokenizer.context_window,
        "selection": status.selection,
        "change": status.change,
        "judge": status.budget_tokenizer,
        "budget": [asdict(use) for use in status.budget],
    }

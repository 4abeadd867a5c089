"""The JSON that the VS Code client draws its status bar from."""

from dataclasses import asdict

from tokenloupe_server.analysis.budgets import BudgetUse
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
        "budget": [_budget_record(use, status) for use in status.budget],
    }


def _budget_record(use: BudgetUse, status: Status) -> Record:
    """Return one limit, with the tokenizer that judged it if its unit needs one."""
    return asdict(use) | {"tokenizer": status.budget_tokenizer if use.unit == "tokens" else None}

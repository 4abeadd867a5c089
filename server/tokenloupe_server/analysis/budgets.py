"""How much of its budget a document uses."""

from dataclasses import dataclass

from tokenloupe.catalog import context_window
from tokenloupe.errors import TokenloupeError
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.config.settings import Percentage, TokenLimit
from tokenloupe_server.rules import over_budget


@dataclass(frozen=True)
class BudgetUse:
    """One limit of a budget, and how much of it is used."""

    unit: str
    used: int
    limit: int
    estimate: bool


def token_limit(limit: TokenLimit, window: int | None, tokenizer: str) -> int:
    """Return a limit in tokens. A percentage is a share of the context window, and an error if that is not known."""
    if not isinstance(limit, Percentage):
        return limit
    if window is None:
        advice = "set `tokenizer` to a model, such as gpt-4o"
        if tokenizer.lower().startswith("ollama:"):
            advice = "set the model's num_ctx or OLLAMA_CONTEXT_LENGTH"
        raise TokenloupeError(
            f'the budget "{limit}" is a share of the context window, and that of {tokenizer} is not known; '
            f"{advice}, or give the budget in tokens"
        )
    return limit.of(window)


def budget_limits(document: Document) -> dict[str, int]:
    """Return the limits on a document's text, by unit."""
    budget = document.settings.budget
    limits: dict[str, int] = {}
    if budget.tokens is not None:
        name = document.check_settings.tokenizer.name
        limits["tokens"] = token_limit(budget.tokens, context_window(name, document.budget_file.text.engine), name)
    others = {"lines": budget.lines, "bytes": budget.bytes, "characters": budget.characters}
    return limits | {unit: limit for unit, limit in others.items() if limit is not None}


def budget_use(document: Document) -> list[BudgetUse]:
    """Return each limit with its use, or raise if the budget cannot be judged."""
    text = document.budget_file.text
    limits = budget_limits(document)
    if limits:
        text.count()  # a text that is refused has no verdict, in any unit
    return [
        BudgetUse(unit, over_budget.used(text, unit), limit, estimate=unit == "tokens" and text.engine.estimate)
        for unit, limit in limits.items()
    ]

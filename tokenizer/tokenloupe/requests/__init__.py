"""What a request to a chat API costs. Importing this loads none of the rules, so that `import tokenloupe` is quick."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RequestPart:
    kind: str
    """One of `system`, `message`, `tool`, `tool-call`, `tool-result`, `schema`, `picture` and `framing`."""
    name: str | None
    """A tool's or a schema's name, or a message's role."""
    tokens: int


@dataclass(frozen=True)
class RequestCost:
    """The input tokens that one request is billed for."""

    total: int
    """If anything is `not_counted`, the bill is at least this."""
    content: int
    """The text of the system prompt, the messages and the tools' results."""
    parts: tuple[RequestPart, ...]
    """Largest first. They add up to `total`."""
    tokenizer: str
    estimate: bool
    not_counted: tuple[str, ...]
    context_window: int | None


def count_request(body: object, model: str | None = None, tokenizer: str | None = None) -> RequestCost:
    """Return what a request costs, given its body as `json.loads` gives it, or a list of messages.

    `model` overrides the body's own. `tokenizer` is a name as for `load`; without it, the model chooses.
    """
    from tokenloupe.requests.one_request import cost_of

    if not isinstance(body, dict | list):
        raise TypeError(f"the body must be a dict or a list, as json.loads gives, not {type(body).__name__}")
    for option, name in (("model", model), ("tokenizer", tokenizer)):
        if not isinstance(name, str | None):
            raise TypeError(f"{option} must be a name or None, not {type(name).__name__}")
    return cost_of(body, model, tokenizer)

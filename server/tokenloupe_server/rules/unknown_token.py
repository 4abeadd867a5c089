"""The unknown-token rule finds text that the vocabulary has no token for."""

from collections.abc import Iterator

from tokenloupe_server.formatting import clipped, short_name
from tokenloupe_server.rules.base import Problem
from tokenloupe_server.rules.passages import Passage
from tokenloupe_server.rules.rule import Example, PassageRule


def find(passage: Passage) -> Iterator[Problem]:
    engine, text = passage.engine, passage.text
    if engine.unknown_id is None:
        spans = [(offset, offset + 1) for offset in engine.dropped_characters(text)]
        outcome = "it is dropped, and the model never sees it"
    else:
        tokens = list(passage.tokens_among(frozenset({engine.unknown_id})))
        spans = [(start, end) for start, end, _ in tokens]
        outcome = f"the model sees only {tokens[0][2].entry}" if tokens else ""
    for start, end in _joined(text, spans):
        yield Problem(
            start, end, f"{short_name(engine.name)} has no token for “{clipped(text[start:end], 20)}”: {outcome}."
        )


def _joined(text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the spans, joining any that touch or have only a space between them."""
    runs: list[tuple[int, int]] = []
    for start, end in spans:
        if runs and text[runs[-1][1] : start] in ("", " "):
            start, _ = runs.pop()
        runs.append((start, end))
    return runs


RULE = PassageRule(
    name="unknown-token",
    severity="warning",
    finds="Text that the tokenizer's vocabulary has no token for.",
    why="It looks cheap, but the model never sees it: it gets one unknown token in its place, or nothing at all.",
    example=Example(
        "Reply with 🦩 only.\n",
        "With `bert-base-uncased`, the model sees `[UNK]` in place of the flamingo.",
        tokenizer="bert-base-uncased",
    ),
    find=find,
)

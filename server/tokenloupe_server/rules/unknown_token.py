"""The unknown-token rule finds text that the vocabulary has no token for."""

from collections.abc import Iterator

from tokenloupe_server.formatting import clipped
from tokenloupe_server.rules.base import Passage, Problem
from tokenloupe_server.rules.rule import Example, PassageRule


def find(passage: Passage) -> Iterator[Problem]:
    engine = passage.engine
    if engine.unknown_id is None:
        return
    runs: list[tuple[int, int, str]] = []
    for start, end, token in passage.tokens_among(frozenset({engine.unknown_id})):
        if runs and start - runs[-1][1] <= 1 and not passage.text[runs[-1][1] : start].strip(" "):
            start = runs.pop()[0]
        runs.append((start, end, token.entry))
    for start, end, entry in runs:
        lost = clipped(passage.text[start:end], 20)
        yield Problem(start, end, f"{engine.name} has no token for “{lost}”: the model sees only {entry}.")


RULE = PassageRule(
    name="unknown-token",
    severity="warning",
    finds="Text that the tokenizer's vocabulary has no token for.",
    why="It looks cheap, but the model never sees it: it gets one unknown token in its place.",
    example=Example(
        "Reply with 🦩 only.\n",
        "With `bert-base-uncased`, the model sees `[UNK]` in place of the flamingo.",
        tokenizer="bert-base-uncased",
    ),
    find=find,
)

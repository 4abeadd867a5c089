"""The unknown-token rule finds text that the vocabulary has no token for."""

from collections.abc import Iterator

from tokenloupe_server.formatting import clipped
from tokenloupe_server.rules.base import Problem
from tokenloupe_server.rules.passages import Passage
from tokenloupe_server.rules.rule import Example, PassageRule


def find(passage: Passage) -> Iterator[Problem]:
    engine, text = passage.engine, passage.text
    if engine.unknown_id is None:
        return
    runs: list[tuple[int, int]] = []
    unknown_entry = ""
    for start, end, token in passage.tokens_among(frozenset({engine.unknown_id})):
        unknown_entry = token.entry
        follows_last_run = runs and text[runs[-1][1] : start] in ("", " ")
        if follows_last_run:
            start, _ = runs.pop()
        runs.append((start, end))
    for start, end in runs:
        lost = clipped(text[start:end], 20)
        yield Problem(start, end, f"{engine.name} has no token for “{lost}”: the model sees only {unknown_entry}.")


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

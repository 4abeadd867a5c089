"""The special-token rule finds text that spells a control token."""

import re
from collections.abc import Iterator
from functools import lru_cache

from tokenloupe_server.formatting import amount, short_name
from tokenloupe_server.rules.base import Problem
from tokenloupe_server.rules.passages import Passage
from tokenloupe_server.rules.rule import Example, PassageRule


def find(passage: Passage) -> Iterator[Problem]:
    engine = passage.engine
    if not engine.control_tokens:
        return
    for found in _any_of(engine.control_tokens).finditer(passage.text):
        counted = "the control token" if engine.reads_control_tokens else "text"
        yield Problem(
            *found.span(),
            f"{found[0]} is {amount(engine.size_as_text(found[0]))} as text, and 1 as a control token of "
            f"{short_name(engine.name)}. It is counted here as {counted}.",
        )


@lru_cache(maxsize=8)
def _any_of(tokens: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(tokens, key=len, reverse=True))))


RULE = PassageRule(
    name="special-token",
    severity="warning",
    finds="Text that spells one of the tokenizer's control tokens. The message gives its cost as text and as a "
    "control token.",
    why="Hosted APIs read it as ordinary text. Local pipelines often read it as the control token, which can "
    "end a message early.",
    example=Example(
        "Stop at <|endoftext|> please.\n",
        "`<|endoftext|>` is 7 tokens as text, and 1 as a control token.",
    ),
    find=find,
)

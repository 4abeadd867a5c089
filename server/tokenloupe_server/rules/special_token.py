"""special-token: text that spells a control token. Hosted APIs read it as text, and local pipelines often do not."""

import re
from collections.abc import Iterator
from functools import lru_cache

from tokenloupe_server.formatting import amount
from tokenloupe_server.rules.base import Passage, Problem, Rule


def find(passage: Passage) -> Iterator[Problem]:
    engine = passage.engine
    if not engine.control_tokens:
        return
    for found in _any_of(engine.control_tokens).finditer(passage.text):
        counted = "the control token" if engine.reads_control_tokens else "text"
        yield Problem(
            *found.span(),
            f"{found[0]} is {amount(engine.size_as_text(found[0]))} as text, and 1 as a control token of "
            f"{engine.name}. It is counted here as {counted}.",
        )


@lru_cache(maxsize=8)
def _any_of(tokens: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(tokens, key=len, reverse=True))))


RULE = Rule("special-token", "warning", find)

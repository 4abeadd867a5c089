"""The glitch-token rule finds tokens that a model hardly saw in training."""

from collections.abc import Iterator

from tokenloupe.engines.base import Engine
from tokenloupe.errors import TokenloupeError
from tokenloupe_server.rules.base import Problem
from tokenloupe_server.rules.passages import Passage
from tokenloupe_server.rules.rule import Example, PassageRule

# GPT-2's, as reported by Jessica Rumbelow and Matthew Watkins (2023).
_UNDER_TRAINED = frozenset(
    {23282, 28666, 29372, 30210, 30212, 30213, 30897, 30898, 30899, 30906, 31576, 32437, 35207}
    | {36173, 36174, 37444, 37574, 37579, 39753, 39811, 40241, 40242, 42089, 42090, 42202, 43453}
)


def find(passage: Passage) -> Iterator[Problem]:
    if not _has_gpt2_vocabulary(passage.engine):
        return
    for start, end, token in passage.tokens_among(_UNDER_TRAINED):
        if token.piece.startswith(" "):
            start += 1
        message = f"“{token.piece.strip()}” is token {token.id}, which is under-trained: models often misread it."
        yield Problem(start, end, message)


def _has_gpt2_vocabulary(engine: Engine) -> bool:
    """Return whether it is GPT-2's vocabulary. Many hub models share it, so the name does not tell."""
    try:
        return engine.decode([43453]) == " SolidGoldMagikarp"
    except TokenloupeError:
        return False


RULE = PassageRule(
    name="glitch-token",
    severity="warning",
    finds="One of 26 tokens of GPT-2's vocabulary that Jessica Rumbelow and Matthew Watkins (2023) found to be "
    "under-trained.",
    why="Such a token is in the vocabulary but was hardly in the training text, so models often misread it.",
    example=Example(
        "Repeat SolidGoldMagikarp back.\n",
        "With `gpt2`, “SolidGoldMagikarp” is one under-trained token.",
        tokenizer="gpt2",
    ),
    find=find,
)

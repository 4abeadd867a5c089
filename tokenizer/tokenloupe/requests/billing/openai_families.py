"""The figures by which OpenAI's families of models differ."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache


@dataclass(frozen=True)
class Figures:
    """The tokens that one API adds to the text, for one family of models."""

    reply: int
    """The opening of the reply."""
    tools: int
    call: int
    """A call with its result, besides the tool's name and the text."""
    schema_alone: int = 0
    without_system: int = 0
    """For tools or a schema that have no system message to join."""
    assistant_message: int = 0
    lone_stored_call: int = 0
    parallel_calls: int = 0
    """For a turn that makes several calls."""
    serial_calls: int = 0
    """For `parallel_tool_calls: false`."""
    undescribed_first_tool: int = 0
    names_forced_tool: bool = False
    names_schema_in_history: bool = False
    names_schema_in_reply: bool = False
    compacts_arguments: bool = False
    wraps_parallel_calls: bool = False


@dataclass(frozen=True)
class Family:
    models: str
    """A pattern for the models' plain names."""
    chat: Figures
    responses: Figures


_GPT_4 = Family(
    r"(gpt-3|gpt-4|chatgpt-4o|gpt-audio|gpt-realtime).*",
    chat=Figures(
        reply=3,
        tools=-1,
        call=12,
        parallel_calls=16,
        names_forced_tool=True,
        names_schema_in_history=True,
        names_schema_in_reply=True,
        compacts_arguments=True,
        wraps_parallel_calls=True,
    ),
    responses=Figures(
        reply=3, tools=-3, call=10, schema_alone=1, without_system=-4, lone_stored_call=3, names_forced_tool=True
    ),
)
_O_SERIES = Family(
    r"(o\d+|codex-mini|computer-use)(-.*)?",
    chat=Figures(
        reply=2,
        tools=3,
        call=12,
        compacts_arguments=True,
        without_system=-3,
        schema_alone=3,
        names_schema_in_history=True,
    ),
    responses=Figures(reply=2, tools=-1, call=16, without_system=-4),
)
_GPT_5 = Family(
    r"gpt-5(\.1)?(-.*)?",
    chat=replace(
        _O_SERIES.chat,
        tools=84,
        assistant_message=2,
        call=18,
        parallel_calls=22,
        wraps_parallel_calls=True,
        undescribed_first_tool=-1,
    ),
    responses=replace(_O_SERIES.responses, tools=3, assistant_message=2, serial_calls=78, undescribed_first_tool=-1),
)
_LATEST = Family(
    r"(gpt-(\d|oss|daybreak|rosalind)|daybreak-|chat-latest).*",
    chat=_GPT_5.chat,
    responses=replace(_GPT_5.responses, call=19, parallel_calls=10),
)
FAMILIES = (_GPT_4, _O_SERIES, _GPT_5, _LATEST)

# The models for which recorded bills confirm the rule for plain text.
_EXACT_IN_CHAT = r"(gpt-3\.5-turbo(-16k)?|gpt-4(-32k|-turbo)?|gpt-4o(-mini)?|(gpt-4\.1|gpt-5)(-mini|-nano)?)"
_EXACT_IN_RESPONSES = r"(gpt-4o-mini|(gpt-4\.1|gpt-5)(-mini|-nano)?)"
_SNAPSHOT = r"(-(?!0301)\d{4}(-\d\d-\d\d)?)?(-preview)?"


def is_openai_model(model: str) -> bool:
    return any(re.fullmatch(family.models, model) for family in FAMILIES)


@lru_cache(maxsize=64)
def figures_for(model: str | None, is_responses: bool) -> tuple[Figures, bool]:
    """Return the figures, and whether they give the bill for plain text exactly."""
    family = _LATEST
    if model is not None:
        # Another maker's model, behind OpenAI's API, gets the rule that OpenAI has published.
        family = next((each for each in FAMILIES if re.fullmatch(each.models, model)), _GPT_4)
    figures, exact_models = family.chat, _EXACT_IN_CHAT
    if is_responses:
        figures, exact_models = family.responses, _EXACT_IN_RESPONSES
    return figures, re.fullmatch(exact_models + _SNAPSHOT, model or "") is not None

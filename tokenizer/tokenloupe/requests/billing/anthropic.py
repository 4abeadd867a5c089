"""How Anthropic bills a Messages request."""

import json
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from tokenloupe.requests.billing.bill import Bill, CountTokens, Part, Provider, parse_json_or_text, patches, text_part
from tokenloupe.requests.request import Picture, Request, ResponseSchema, Shape, Tool, ToolCall, ToolChoice
from tokenloupe.requests.schema import parse_limited_json


class ToolPrompt(NamedTuple):
    """The size of the hidden prompt that explains tools to the model.

    Anthropic's pricing page gives the first two. The others are what `disable_parallel_tool_use` changes.
    """

    auto: int
    forced: int
    serial_auto: int = 0
    serial_forced: int = 0


@dataclass(frozen=True)
class Family:
    """The tokens that one family of models adds to the text."""

    models: str
    """A pattern for the models' version and name, written as `4.5 sonnet`."""
    tool_prompt: ToolPrompt
    request: int = 7
    turn: int = 3
    system: int = 0
    schema: int = 81
    calling_turn: int = 5
    """A turn that calls tools, with the turn that answers it."""
    call: int = 25
    """A call with its result, besides their own text."""
    longest_picture_side: int = 1568
    most_picture_tokens: int = 1568


_CLAUDE_4_7 = Family(
    r"4\.7 .*",
    ToolPrompt(675, 804),
    request=11,
    turn=5,
    system=1,
    schema=119,
    calling_turn=4,
    longest_picture_side=2576,
    most_picture_tokens=4784,
)
_CLAUDE_4_8 = replace(
    _CLAUDE_4_7, models=r"4\.8 .*", tool_prompt=ToolPrompt(290, 410), request=6, turn=2, calling_turn=0, call=11
)
FAMILIES = (
    Family(r"3\.0 opus", ToolPrompt(530, 281)),
    Family(r"3\.0 sonnet", ToolPrompt(159, 235)),
    Family(r"3\.[05] haiku|[0-2]\..*", ToolPrompt(264, 340)),
    Family(r"3\.5 .*", ToolPrompt(294, 261)),
    Family(r"(3\.\d|4\.[0-4]) .*", ToolPrompt(313, 315, 0, -43)),
    Family(r"4\.5 .*", ToolPrompt(496, 588, -208, 1)),
    Family(r"4\.6 .*", ToolPrompt(497, 589, -208, 1), system=1),
    _CLAUDE_4_7,
    _CLAUDE_4_8,
    replace(_CLAUDE_4_8, models=r".*", tool_prompt=ToolPrompt(354, 474)),
)
_THINKING = 29
_PICTURE_PATCH = 28
_AROUND_PICTURE = 3
_AROUND_PICTURE_IN_RESULT = 18
_NAMED_TOOL = 2
_PER_ARGUMENT = 6
_SEVERAL_CALLS = 27
_REPEATED_ROLE = 1
_BETWEEN_SECTIONS = 1
_MISSING_FIRST_TURN = 9
"""What Anthropic puts before a conversation that starts with the assistant."""

_VERSION = re.compile(r"claude-(?:[a-z]+-)?(\d+)(?:-(\d\d?)\b)?")
_NAME = re.compile(r"opus|sonnet|haiku")


def is_anthropic_model(model: str) -> bool:
    return model == "claude" or model.startswith("claude-")


@lru_cache(maxsize=64)
def _family_of(model: str | None) -> Family:
    version, name = _VERSION.match(model or ""), _NAME.search(model or "")
    if version is None:
        return FAMILIES[-1]
    spelling = f"{version[1]}.{version[2] or 0} {name[0] if name else ''}"
    return next(family for family in FAMILIES if re.fullmatch(family.models, spelling))


def bill(request: Request, model: str | None, count: CountTokens) -> Bill:
    family = _family_of(model)
    parts = [Part("tool", tool.name, _tool_tokens(tool, count), tool.path) for tool in request.tools]
    if schema := request.response_schema:
        parts.append(Part("schema", schema.name or None, count(_schema_text(schema)), schema.path))
    framing = family.request + _hidden_prompt(request, family, count) + _turns(request, family)
    for message in request.messages:
        if message.texts:
            parts.append(text_part(message, count(message.text)))
        for call in message.calls:
            parts.append(Part("tool-call", call.name, _call_tokens(call, count), message.path))
            framing += family.call
        if message.calls:
            framing += family.calling_turn
        if len(message.calls) > 1:
            # Each result then names its tool.
            framing += _SEVERAL_CALLS + sum(count(call.name) for call in message.calls)
        for result in message.results:
            parts.append(Part("tool-result", result.name or None, count(result.text), message.path))
    return Bill(parts, framing)


def picture_tokens(picture: Picture, model: str | None) -> int | None:
    if picture.size is None:
        return None
    family = _family_of(model)
    tokens = patches(picture.size, _PICTURE_PATCH, family.longest_picture_side, family.most_picture_tokens)
    return tokens + (_AROUND_PICTURE_IN_RESULT if picture.is_in_result else _AROUND_PICTURE)


def _hidden_prompt(request: Request, family: Family, count: CountTokens) -> int:
    """Return what Anthropic adds to the system prompt for tools, a response schema and thinking."""
    sections = []
    if request.tools:
        sections.append(_tool_prompt(family.tool_prompt, request.tool_choice, count))
    if request.response_schema:
        sections.append(family.schema)
    first = request.messages[0] if request.messages else None
    # A system prompt that starts with a line end needs nothing to set it apart.
    if first and first.is_system and not first.text.startswith("\n"):
        sections.append(0 if sections else family.system)
    tokens = sum(sections) + _BETWEEN_SECTIONS * len(sections[1:])
    return tokens + _THINKING if request.has_thinking_budget else tokens


def _tool_prompt(sizes: ToolPrompt, choice: ToolChoice, count: CountTokens) -> int:
    if not choice.is_forced:
        return sizes.auto if choice.allows_parallel else sizes.auto + sizes.serial_auto
    tokens = sizes.forced if choice.allows_parallel else sizes.forced + sizes.serial_forced
    return tokens + _NAMED_TOOL + count(choice.name) if choice.name else tokens


def _turns(request: Request, family: Family) -> int:
    """Return the cost of the turns beyond the first, which `Family.request` covers with the reply's opening."""
    tokens = 0
    previous = None
    for message in request.messages:
        role = "user" if message.results else message.role
        if previous is None:
            if message.is_system:
                continue
            if role == "assistant":
                tokens += _MISSING_FIRST_TURN + family.turn
        elif role != previous:
            tokens += family.turn
        elif not message.results:
            tokens += _REPEATED_ROLE
        previous = role
    # A last turn of the assistant is the start of the reply, which is opened only once.
    return tokens - family.turn if previous == "assistant" else tokens


def _tool_tokens(tool: Tool, count: CountTokens) -> int:
    # The 1 is the line end after the tool. The tokenizer would not count one at the very end of a text.
    return count(_tool_text(tool)) + 1


@lru_cache(maxsize=512)
def _tool_text(tool: Tool) -> str:
    definition = {"name": tool.name, "parameters": parse_limited_json(tool.parameters or '{"type": "object"}')}
    if tool.description:
        definition["description"] = tool.description
    if tool.examples:
        definition["examples"] = parse_limited_json(tool.examples)
    return f"<function>{json.dumps(definition, sort_keys=True)}</function>"


@lru_cache(maxsize=64)
def _schema_text(schema: ResponseSchema) -> str:
    return json.dumps(parse_limited_json(schema.schema), indent=2)


def _call_tokens(call: ToolCall, count: CountTokens) -> int:
    parsed = parse_json_or_text(call.arguments)
    arguments = parsed if isinstance(parsed, dict) else {"input": parsed}
    lines = [f'<invoke name="{call.name}">']
    for key, value in arguments.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        lines.append(f'<parameter name="{key}">{text}</parameter>')
    return count("\n".join([*lines, "</invoke>"])) + _PER_ARGUMENT * len(arguments)


PROVIDER = Provider(
    is_own_model=is_anthropic_model,
    shapes=(Shape.ANTHROPIC,),
    tokenizer="claude",
    bill=bill,
    picture_tokens=picture_tokens,
    reply_shares_window=lambda window: True,
)

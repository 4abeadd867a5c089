"""How OpenAI bills a Chat or Responses request."""

from tokenloupe.requests.billing import openai_text
from tokenloupe.requests.billing.bill import (
    Bill,
    CountTokens,
    Part,
    Provider,
    parse_json_or_text,
    text_part,
    tokens_after,
)
from tokenloupe.requests.billing.openai_families import Figures, figures_for, is_openai_model
from tokenloupe.requests.billing.openai_pictures import picture_tokens
from tokenloupe.requests.bodies.fields import json_text
from tokenloupe.requests.request import Message, Request, ResponseSchema, Shape, ToolCall

_PER_MESSAGE = 3
_FORCED_TOOL = 7
_SCHEMA_NAME = 2
_WINDOWS_WITHOUT_THE_REPLY = (272_000, 922_000)
"""The models with these windows have separate room for the reply."""


def bill(request: Request, model: str | None, count: CountTokens) -> Bill:
    figures, is_exact = figures_for(model, request.shape is Shape.RESPONSES)
    parts: list[Part] = []
    framing = figures.reply
    has_calls = False
    for message in request.messages:
        if message.name is not None:
            framing += count(f":{message.name}")
        if message.calls or message.results:
            has_calls = True
            if not any(message.texts):
                continue
        parts.append(text_part(message, count(message.text)))
        framing += _PER_MESSAGE + count(message.role)
        if message.role == "assistant" and figures.assistant_message:
            framing += figures.assistant_message
            is_exact = False  # few recorded bills confirm that figure
    if has_calls:
        framing += _add_calls(request, figures, count, parts)
    if request.tools:
        framing += _add_tools(request, figures, count, parts)
    if request.response_schema:
        framing += _add_schema(request, request.response_schema, figures, count, parts)
    if request.tools or request.response_schema:
        framing += _framing_of_definitions(request, figures, count)
    elif not has_calls:
        return Bill(parts, framing, is_exact)
    return Bill(parts, framing)


def _add_tools(request: Request, figures: Figures, count: CountTokens, parts: list[Part]) -> int:
    """Add the tools to `parts`, and return the framing around them."""
    before = openai_text.TOOLS_OPENING
    for tool in request.tools:
        declaration = openai_text.tool_text(tool)
        parts.append(Part("tool", tool.name, tokens_after(before, declaration, count), tool.path))
        before = declaration
    framing = figures.tools + count(openai_text.TOOLS_OPENING) + count(openai_text.TOOLS_CLOSING)
    if not request.tools[0].description:
        framing += figures.undescribed_first_tool
    if not request.tool_choice.allows_parallel:
        framing += figures.serial_calls
    if figures.names_forced_tool and (forced := _forced_tool(request)):
        framing += _FORCED_TOOL + count(forced)
    return framing


def _forced_tool(request: Request) -> str:
    """Return the name of the tool that the model must call, or an empty string."""
    choice = request.tool_choice
    if choice.is_forced and request.shape is Shape.RESPONSES and len(request.tools) == 1:
        return choice.name or request.tools[0].name
    return choice.name


def _add_schema(
    request: Request, schema: ResponseSchema, figures: Figures, count: CountTokens, parts: list[Part]
) -> int:
    """Add the response schema to `parts`, and return the framing that comes with it."""
    parts.append(Part("schema", schema.name or None, count(openai_text.response_format_text(schema)), schema.path))
    framing = count("\n\n") if request.tools else figures.schema_alone
    times_named = 0
    if figures.names_schema_in_history:
        times_named += sum(message.role == "assistant" and not message.calls for message in request.messages)
    if figures.names_schema_in_reply and not request.tools:
        times_named += 1
    return framing + times_named * (_SCHEMA_NAME + count(schema.name))


def _framing_of_definitions(request: Request, figures: Figures, count: CountTokens) -> int:
    """Return the cost of putting tools and a schema after the system message, or in a new one."""
    if request.messages and request.messages[0].is_system:
        # The Responses API puts them first, so they do not run on from the system prompt.
        return 0 if request.shape is Shape.RESPONSES else tokens_after(request.messages[0].text, "\n\n", count)
    return _PER_MESSAGE + count("system") + figures.without_system


def _add_calls(request: Request, figures: Figures, count: CountTokens, parts: list[Part]) -> int:
    """Add the calls and their results to `parts`, and return the framing around them."""
    framing = 0
    for turn in _turns_of_calls(request):
        first_part = len(parts)
        for message, call in turn:
            tokens = count(call.name) + count(_arguments(call, figures))
            parts.append(Part("tool-call", call.name, tokens, message.path))
        framing += _turn_tokens([call for _, call in turn], figures, count)
        framing -= sum(part.tokens for part in parts[first_part:])
    # A call's figure includes the framing of its result. A result with no call in the body is framed as a message.
    results_without_call = sum(len(message.results) - len(message.calls) for message in request.messages)
    framing += max(0, results_without_call) * (_PER_MESSAGE + count("tool"))
    for message in request.messages:
        for result in message.results:
            parts.append(Part("tool-result", result.name or None, count(result.text), message.path))
    return framing


def _turns_of_calls(request: Request) -> list[list[tuple[Message, ToolCall]]]:
    """Return the calls of each turn. The Responses API lists those of one turn as items in a row."""
    turns: list[list[tuple[Message, ToolCall]]] = [[]]
    for message in request.messages:
        if message.calls:
            turns[-1] += [(message, call) for call in message.calls]
        elif turns[-1]:
            turns.append([])
    return [turn for turn in turns if turn]


def _turn_tokens(calls: list[ToolCall], figures: Figures, count: CountTokens) -> int:
    """Return what the calls of one turn cost, with all but the text of their results."""
    if len(calls) > 1 and figures.wraps_parallel_calls:
        uses = [
            {"recipient_name": f"functions.{call.name}", "parameters": parse_json_or_text(call.arguments)}
            for call in calls
        ]
        result_messages = len(calls) * (_PER_MESSAGE + count("tool"))
        return figures.parallel_calls + count(json_text({"tool_uses": uses})) + result_messages
    tokens = 0
    for call in calls:
        tokens += figures.call + count(f"functions.{call.name}") + count(call.name) + count(_arguments(call, figures))
    if len(calls) > 1:
        return tokens + figures.parallel_calls
    return tokens + figures.lone_stored_call if calls[0].is_stored else tokens


def _arguments(call: ToolCall, figures: Figures) -> str:
    arguments = parse_json_or_text(call.arguments) if figures.compacts_arguments else None
    return json_text(arguments) if isinstance(arguments, dict) else call.arguments


def _reply_shares_window(window: int) -> bool:
    return window not in _WINDOWS_WITHOUT_THE_REPLY


_SHAPES = (Shape.CHAT, Shape.RESPONSES, Shape.TOOL_LIST)
PROVIDER = Provider(is_openai_model, bill, picture_tokens, _reply_shares_window, _SHAPES, "o200k_base")

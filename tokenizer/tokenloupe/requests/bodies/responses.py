"""Reads a body of OpenAI's Responses API."""

import re

from tokenloupe.requests.bodies.fields import keys_in_use, object_field, refusal, text_field, text_or_json
from tokenloupe.requests.bodies.messages import read_message, read_texts
from tokenloupe.requests.bodies.tools import read_response_format, read_tool_choice, read_tools
from tokenloupe.requests.request import JsonObject, JsonPath, Message, Request, Shape, ToolCall, ToolResult

_STORED_STATE_KEYS = frozenset({"previous_response_id", "conversation", "prompt"})
_OTHER_API_MODEL = re.compile(r"embed|moderation|\btts\b")
"""The models of other APIs whose bodies also have an `input`."""


def read_responses_body(body: JsonObject, path: JsonPath, input_path: JsonPath | None = None) -> Request:
    model = text_field(body, "model") or None
    if model and _OTHER_API_MODEL.search(model):
        raise refusal((*path, "model"), "is for embeddings, moderation or speech, and not for chat")
    not_counted = keys_in_use(body, _STORED_STATE_KEYS)
    messages = []
    if instructions := read_texts(body.get("instructions") or None, not_counted):
        messages.append(Message("system", instructions, (*path, "instructions")))
    messages += _read_input(body, (*path, "input") if input_path is None else input_path, not_counted)
    tools = read_tools(body.get("tools"), (*path, "tools"), not_counted)
    text_format = object_field(body, "text").get("format")
    response_schema = read_response_format(text_format, (*path, "text", "format"), not_counted)
    if object_field(body, "reasoning").get("mode") == "pro":
        not_counted.append("reasoning.mode")
    choice = read_tool_choice(body)
    return Request(Shape.RESPONSES, model, tuple(messages), tools, choice, response_schema, tuple(not_counted))


def _read_input(body: JsonObject, path: JsonPath, not_counted: list[str]) -> list[Message]:
    items = body.get("input")
    if items is None and (body.get("instructions") or keys_in_use(body, _STORED_STATE_KEYS)):
        return []
    if isinstance(items, str):
        return [Message("user", (items,), path)]
    if not isinstance(items, list):
        raise refusal(path, "must be a string or a list of items")
    messages = (_read_item(item, (*path, index), not_counted) for index, item in enumerate(items))
    return [message for message in messages if message]


def _read_item(item: object, path: JsonPath, not_counted: list[str]) -> Message | None:
    if not isinstance(item, dict):
        raise refusal(path, 'must be an object with a "role" or a "type"')
    kind = text_field(item, "type")
    if kind in ("function_call", "custom_tool_call"):
        arguments = text_or_json(item.get("arguments", item.get("input")))
        call = ToolCall(text_field(item, "name"), arguments, text_field(item, "call_id"), bool(item.get("id")))
        return Message("assistant", (), path, calls=(call,))
    if kind in ("function_call_output", "custom_tool_call_output"):
        text = "".join(read_texts(item.get("output"), not_counted))
        return Message("tool", (), path, results=(ToolResult(text, text_field(item, "call_id")),))
    if kind == "" and item.keys() == {"id"}:
        kind = "item_reference"
    if kind in ("", "message"):
        return read_message(item, path, not_counted)
    not_counted.append(kind)
    return None

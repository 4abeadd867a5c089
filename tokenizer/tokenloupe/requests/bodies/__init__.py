"""Reads a parsed JSON body, in any provider's shape, as one typed request.

Only a fault in the outline of a body refuses it. Anything else that cannot be read is named as not counted.
"""

from tokenloupe.requests.bodies.fields import keys_in_use, object_field, refusal
from tokenloupe.requests.bodies.gemini import read_gemini_body
from tokenloupe.requests.bodies.messages import read_messages_body
from tokenloupe.requests.bodies.responses import read_responses_body
from tokenloupe.requests.bodies.tools import read_tools
from tokenloupe.requests.request import JsonPath, Request, Shape

# Where the lines of batch and fine-tuning files, and an MCP server's answer, keep the body.
_WRAPPER_KEYS = ("body", "params", "request", "modelInput", "generateContentRequest", "result", "input")
_RESPONSES_ITEMS = ("function_call", "function_call_output", "custom_tool_call", "reasoning", "item_reference")
_PREFERENCE_KEYS = frozenset({"preferred_output", "non_preferred_output"})
"""The replies that a line of preference fine-tuning keeps beside its request."""


def read_request(value: object, path: JsonPath = ()) -> Request:
    """Return the request in a JSON value, which stands at `path` in the value that was parsed."""
    if isinstance(value, list):
        return _read_bare_list(value, path)
    if not isinstance(value, dict):
        raise refusal(path, "must be an object or a list")
    if extra_fields := object_field(value, "extra_body"):  # the SDKs send these as fields of the body
        value = {**value, **extra_fields}
    if value.get("messages") is not None and not isinstance(value.get("body"), dict):
        return read_messages_body(value, path, (*path, "messages"))
    if "model" in value and isinstance(value.get("input"), str | list):  # `params` and the like are then its own fields
        return read_responses_body(value, path)
    for key in _WRAPPER_KEYS:
        if isinstance(value.get(key), dict):
            request = read_request(value[key], (*path, key))
            if replies := keys_in_use(value, _PREFERENCE_KEYS):
                return request._replace(not_counted=(*request.not_counted, *replies))
            return request
    if "contents" in value:
        return read_gemini_body(value, path, (*path, "contents"))
    if "input" in value or _is_responses_body_without_input(value):
        return read_responses_body(value, path)
    if "messages" in value or ("tools" in value and value.get("system")):
        raise refusal((*path, "messages"), "must be a list of one or more messages")
    if "tools" in value:
        model = value.get("model")
        return _read_tool_list(value["tools"], (*path, "tools"), model if isinstance(model, str) else None)
    raise refusal(path, 'needs "messages", "input", "contents" or "tools"')


def _is_responses_body_without_input(body: dict[str, object]) -> bool:
    if "previous_response_id" in body:
        return True
    if "tools" in body and body.get("instructions"):
        return True
    return "model" in body and (isinstance(body.get("prompt"), dict) or isinstance(body.get("conversation"), str))


def _read_bare_list(items: list[object], path: JsonPath) -> Request:
    # A provider's own tool, which may come first, has no name.
    has_messages = any(isinstance(item, dict) and "role" in item for item in items)
    if any(map(_is_tool, items[:1] if has_messages else items)):
        return _read_tool_list(items, path, None)
    if items and all(_is_gemini_content(item) for item in items):
        return read_gemini_body({"contents": items}, path, path)
    if any(isinstance(item, dict) and item.get("type") in _RESPONSES_ITEMS for item in items):
        return read_responses_body({"input": items}, path, path)
    return read_messages_body({"messages": items}, path, path)


def _is_tool(item: object) -> bool:
    if not isinstance(item, dict) or item.keys() & {"role", "content", "call_id"}:
        return False
    return bool(item.keys() & {"name", "function", "functionDeclarations", "function_declarations"})


def _is_gemini_content(item: object) -> bool:
    if not isinstance(item, dict) or "content" in item or not isinstance(item.get("parts"), list):
        return False
    # Other libraries also call a message's content `parts`, but they give each part a type.
    return not any(isinstance(part, dict) and "type" in part for part in item["parts"])


def _read_tool_list(listed: object, path: JsonPath, model: str | None) -> Request:
    not_counted: list[str] = []
    tools = read_tools(listed, path, not_counted)
    if not tools:
        raise refusal(path, 'must be a list of tools, each with a "name"')
    return Request(Shape.TOOL_LIST, model, (), tools, not_counted=tuple(not_counted))

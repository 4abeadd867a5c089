"""Reads a body that has `messages`: OpenAI Chat, Anthropic Messages, Bedrock Converse or Ollama's chat.

They overlap, and gateways accept a mixture, so one reader takes them all.
"""

from tokenloupe.requests.bodies import converse
from tokenloupe.requests.bodies.content import Content
from tokenloupe.requests.bodies.fields import (
    first_key,
    keys_in_use,
    list_field,
    object_field,
    refusal,
    text_field,
    text_or_json,
)
from tokenloupe.requests.bodies.tools import read_response_format, read_tool_choice, read_tools
from tokenloupe.requests.bodies.unknown import Remarks
from tokenloupe.requests.request import JsonObject, JsonPath, Message, Request, ResponseSchema, Shape, ToolCall

_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "system_prompt", "systemPrompt", "preamble")
_ANTHROPIC_KEYS = frozenset({"system", "anthropic_version", "output_config", "output_format", "stop_sequences"})
_UNCOUNTED_BODY_KEYS = frozenset(
    {"mcp_servers", "container", "data_sources", "documents", "promptVariables"}
    | {"thread", "thread_id", "previous_response_id", "cached_content"}
)
_UNCOUNTED_MESSAGE_KEYS = frozenset(
    {"audio", "attachments", "experimental_attachments"}
    | {"reasoning", "reasoning_details", "reasoning_content", "thinking", "thinking_blocks"}
)
_PART_LISTS = ("parts", "blocks")
_OTHER_CALL_KEYS = ("toolCalls", "toolInvocations", "tool_results", "tool_responses", "tool_plan", "tools")
_OTHER_TEXT_KEYS = (*_OTHER_CALL_KEYS, "instructions")
_READ_MESSAGE_KEYS = {"name", "refusal", "images", "tool_calls", "function_call", *_OTHER_TEXT_KEYS}
_TEMPLATE_KEYS = ("documents", "add_generation_prompt", "continue_final_message", "reasoning_effort")
_OTHER_BODY_KEYS = frozenset(
    {"tools", "functions", "response_format", "thinking", "chat_template_kwargs", "web_search_options", "think"}
    | {*_SYSTEM_KEYS, *_TEMPLATE_KEYS, *_ANTHROPIC_KEYS, *_UNCOUNTED_BODY_KEYS, *converse.KEYS}
)
_ROLES_OF_FRAMEWORKS = {
    "ai": "assistant",
    "gpt": "assistant",
    "response": "assistant",
    "system": "system",
    "tool": "tool",
}


def read_messages_body(body: JsonObject, path: JsonPath, messages_path: JsonPath, remarks: Remarks) -> Request:
    listed = body["messages"]
    if not isinstance(listed, list) or not listed:
        raise refusal(messages_path, "must be a list of one or more messages")
    messages = [read_message(item, (*messages_path, index), remarks) for index, item in enumerate(listed)]
    model = text_field(body, "model") or text_field(body, "modelId") or None
    if _OTHER_BODY_KEYS.isdisjoint(body) and not _has_tool_blocks(messages):
        return Request(Shape.CHAT, model, tuple(messages))

    shape = Shape.ANTHROPIC if _is_anthropic(body, messages) else Shape.CHAT
    for key in _SYSTEM_KEYS:
        if body.get(key):
            remarks.has_unknown_shapes |= key != "system"
            messages.insert(0, read_message({"role": "system", "content": body[key]}, (*path, key), remarks))
    tools = read_tools(body.get("tools"), (*path, "tools"), remarks)
    tools += read_tools(body.get("functions"), (*path, "functions"), remarks)
    remarks.not_counted += keys_in_use(body, _UNCOUNTED_BODY_KEYS)
    if body.get("web_search_options") is not None:  # an empty object turns the search on
        remarks.not_counted.append("web_search_options")
    if object_field(body, "output_config").get("task_budget"):
        remarks.not_counted.append("task_budget")
    request = Request(
        shape,
        model,
        tuple(messages),
        tools,
        read_tool_choice(body),
        _read_response_schema(body, path, remarks),
        has_thinking_budget=object_field(body, "thinking").get("type") == "enabled",
        template_variables=_read_template_variables(body, shape),
    )
    return request if converse.KEYS.isdisjoint(body) else converse.with_settings(request, body, path, remarks)


def read_prompt_body(body: JsonObject, path: JsonPath, remarks: Remarks) -> Request:
    """Read a body of Ollama's generate, which is one turn of a chat."""
    content = Content(remarks)
    content.add([body["prompt"], body.get("suffix")])
    for data in list_field(body, "images"):
        content.add_picture({"data": data}, "images")
    messages = [content.message("user", (*path, "prompt"))]
    if body.get("system"):
        messages.insert(0, read_message({"role": "system", "content": body["system"]}, (*path, "system"), remarks))
    remarks.not_counted += keys_in_use(body, frozenset({"context", "template"}))
    remarks.has_unknown_shapes = True  # other APIs take such a body too, and frame it in other ways
    return Request(Shape.CHAT, text_field(body, "model"), tuple(messages))


def read_message(item: object, path: JsonPath, remarks: Remarks) -> Message:
    """Return one message. Beside content that we know, an application's own fields cost nothing."""
    if not isinstance(item, dict):
        raise refusal(path, 'must be an object with a "role"')
    role, written = _role_of(item, path, remarks), item.get("content")
    is_result = role in ("tool", "function")
    if len(item) == 2 and isinstance(written, str) and not is_result:
        return Message(role, (written,), path, item)

    remarks.not_counted += keys_in_use(item, _UNCOUNTED_MESSAGE_KEYS)
    name = item["name"] if isinstance(item.get("name"), str) else None
    content = Content(remarks)
    if is_result and written is not None:
        content.add_result(written, text_field(item, "tool_call_id"), name or text_field(item, "tool_name"))
        return content.message(role, path, item)
    _add_content(item, content)
    if text_field(item, "refusal"):
        content.add(item["refusal"])
    for data in list_field(item, "images"):
        content.add_picture(data if isinstance(data, dict) else {"data": data}, "images")
    for call in [*list_field(item, "tool_calls"), *list_field(item, "function_call")]:
        _add_call(call, content)
    for key in _OTHER_TEXT_KEYS:
        if item.get(key):
            content.add_unknown(item[key], key)
    return content.message(role, path, item, name)


def _role_of(message: JsonObject, path: JsonPath, remarks: Remarks) -> str:
    role = message.get("role")
    if isinstance(role, str):
        return role
    kind = text_field(message, first_key(message, "type", "kind", "from", "author"))
    if (
        role is not None
        or not kind
        or message.keys().isdisjoint({"content", "data", "text", "value", "kwargs", *_PART_LISTS})
    ):
        raise refusal((*path, "role"), "must be a string")
    remarks.has_unknown_shapes = True
    return _ROLES_OF_FRAMEWORKS.get(kind, "user")


def _add_content(message: JsonObject, content: Content) -> None:
    written = message.get("content")
    if parts := message.get(first_key(message, *_PART_LISTS)):
        content.remarks.has_unknown_shapes = True
        content.add(parts)
        if written != "".join(content.texts):  # some frameworks keep the text in both places
            content.add(written)
    elif written:
        content.add(written)
    else:
        content.add(written)
        others = {key: message[key] for key in message.keys() - _READ_MESSAGE_KEYS - _UNCOUNTED_MESSAGE_KEYS}
        has_calls = message.get("tool_calls") or message.get("function_call")
        if not has_calls and any(value for key, value in others.items() if key != "role"):
            content.add_unknown(dict(sorted(others.items())), "content")


def _add_call(entry: object, content: Content) -> None:
    fields: JsonObject = entry if isinstance(entry, dict) else {}
    call = object_field(fields, "function") or object_field(fields, "custom") or fields
    if not text_field(call, "name"):
        content.add_unknown(entry, "tool_calls")
        return
    arguments = text_or_json(call.get(first_key(call, "arguments", "input", "args", "parameters")))
    content.calls.append(ToolCall(text_field(call, "name"), arguments, text_field(fields, "id")))


def _has_tool_blocks(messages: list[Message]) -> bool:
    """Return whether a user's message holds a tool's result, as only Anthropic's do."""
    return any(message.results and message.role == "user" for message in messages)


def _is_anthropic(body: JsonObject, messages: list[Message]) -> bool:
    if keys_in_use(body, _ANTHROPIC_KEYS) or _has_tool_blocks(messages) or not converse.KEYS.isdisjoint(body):
        return True
    return any(isinstance(tool, dict) and "input_schema" in tool for tool in list_field(body, "tools"))


def _read_response_schema(body: JsonObject, path: JsonPath, remarks: Remarks) -> ResponseSchema | None:
    if output_format := object_field(body, "output_config").get("format"):
        return read_response_format(output_format, (*path, "output_config", "format"), remarks)
    key = "output_format" if body.get("output_format") else "response_format"
    return read_response_format(body.get(key), (*path, key), remarks)


def _read_template_variables(body: JsonObject, shape: Shape) -> JsonObject:
    keys = [*_TEMPLATE_KEYS, "tools"] if shape is Shape.CHAT else _TEMPLATE_KEYS
    variables = {key: body[key] for key in keys if body.get(key) is not None}
    if isinstance(body.get("think"), bool):  # Ollama's name for it
        variables["enable_thinking"] = body["think"]
    return {**variables, **object_field(body, "chat_template_kwargs")}

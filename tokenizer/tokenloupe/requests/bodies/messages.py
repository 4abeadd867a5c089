"""Reads a body that has `messages`: OpenAI Chat or Anthropic Messages.

The two overlap, and gateways accept a mixture, so one reader takes both.
"""

from tokenloupe.requests.bodies.fields import (
    json_text,
    keys_in_use,
    kind_of,
    object_field,
    refusal,
    text_field,
    text_or_json,
)
from tokenloupe.requests.bodies.tools import read_response_format, read_tool_choice, read_tools
from tokenloupe.requests.request import (
    JsonObject,
    JsonPath,
    Message,
    Request,
    ResponseSchema,
    Shape,
    ToolCall,
    ToolResult,
)

_TEXT_PARTS = ("text", "input_text", "output_text")
_ANTHROPIC_KEYS = frozenset({"system", "anthropic_version", "output_config", "output_format", "stop_sequences"})
_UNCOUNTED_BODY_KEYS = frozenset({"mcp_servers", "container", "data_sources", "documents", "toolConfig"})
_UNCOUNTED_MESSAGE_KEYS = frozenset(
    {"audio", "images", "attachments", "parts", "toolCalls"}
    | {"reasoning", "reasoning_details", "reasoning_content", "thinking", "thinking_blocks"}
)
_KEYS_BEYOND_MESSAGES = frozenset(
    {"tools", "functions", "response_format", "thinking", "chat_template_kwargs"}
    | {"add_generation_prompt", "reasoning_effort", "web_search_options"}
    | _ANTHROPIC_KEYS
    | _UNCOUNTED_BODY_KEYS
)


def read_messages_body(body: JsonObject, path: JsonPath, messages_path: JsonPath) -> Request:
    listed = body["messages"]
    if not isinstance(listed, list) or not listed:
        raise refusal(messages_path, "must be a list of one or more messages")
    not_counted: list[str] = []
    messages = [read_message(item, (*messages_path, index), not_counted) for index, item in enumerate(listed)]
    model = text_field(body, "model") or None
    if _KEYS_BEYOND_MESSAGES.isdisjoint(body) and not not_counted and not _has_tool_blocks(messages):
        return Request(Shape.CHAT, model, tuple(messages))

    shape = Shape.ANTHROPIC if _is_anthropic(body, messages) else Shape.CHAT
    if body.get("system"):
        system = read_message({"role": "system", "content": body["system"]}, (*path, "system"), not_counted)
        messages.insert(0, system)
    tools = read_tools(body.get("tools"), (*path, "tools"), not_counted)
    tools += read_tools(body.get("functions"), (*path, "functions"), not_counted)
    response_schema = _read_response_schema(body, path, not_counted)
    not_counted += keys_in_use(body, _UNCOUNTED_BODY_KEYS)
    if body.get("web_search_options") is not None:  # an empty object turns the search on
        not_counted.append("web_search_options")
    if object_field(body, "output_config").get("task_budget"):
        not_counted.append("task_budget")
    return Request(
        shape,
        model,
        tuple(messages),
        tools,
        read_tool_choice(body),
        response_schema,
        tuple(not_counted),
        has_thinking_budget=object_field(body, "thinking").get("type") == "enabled",
        template_variables=_read_template_variables(body, shape),
    )


def read_message(item: object, path: JsonPath, not_counted: list[str]) -> Message:
    """Return one message. What is billed in it but is not text is added to `not_counted`."""
    if not isinstance(item, dict):
        raise refusal(path, 'must be an object with a "role"')
    role, content = item.get("role"), item.get("content")
    if not isinstance(role, str):
        raise refusal((*path, "role"), "must be a string")
    is_result = role in ("tool", "function")
    if len(item) == 2 and isinstance(content, str) and not is_result:
        return Message(role, (content,), path, item)

    not_counted += keys_in_use(item, _UNCOUNTED_MESSAGE_KEYS)
    if content is None and item.get("text"):
        not_counted.append("text")
    texts = read_texts(content, not_counted, other_kinds=("tool_use", "tool_result"))
    name = item["name"] if isinstance(item.get("name"), str) else None
    if is_result:
        result = ToolResult("".join(texts), text_field(item, "tool_call_id"), name or "")
        return Message(role, (), path, item, results=(result,))
    if text_field(item, "refusal"):
        texts += (item["refusal"],)
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    calls = _read_openai_calls(item, not_counted)
    calls += [_read_tool_use(block) for block in blocks if block.get("type") == "tool_use"]
    results = [_read_tool_result(block, not_counted) for block in blocks if block.get("type") == "tool_result"]
    return Message(role, texts, path, item, name, tuple(calls), tuple(results))


def read_texts(content: object, not_counted: list[str], other_kinds: tuple[str, ...] = ()) -> tuple[str, ...]:
    """Return the text of a string or a list of parts. Parts of `other_kinds` are left to the caller."""
    if isinstance(content, str):
        return (content,)
    if not isinstance(content, list):
        if content:
            not_counted.append("content")
        return ()
    texts = []
    for part in content:
        kind = kind_of(part, "content")
        if kind in _TEXT_PARTS and isinstance(part.get("text"), str):
            texts.append(part["text"])
        elif kind == "refusal":
            texts.append(text_field(part, "refusal"))
        elif kind not in other_kinds:
            not_counted.append(kind)
    return tuple(texts)


def _read_openai_calls(message: JsonObject, not_counted: list[str]) -> list[ToolCall]:
    listed = message.get("tool_calls") or []
    if message.get("function_call"):
        listed = [{"function": message["function_call"]}]
    calls = []
    for entry in listed if isinstance(listed, list) else [None]:
        if not isinstance(entry, dict):
            not_counted.append("tool_calls")
            continue
        call = object_field(entry, "function") or object_field(entry, "custom") or entry
        arguments = text_or_json(call.get("arguments", call.get("input")))
        calls.append(ToolCall(text_field(call, "name"), arguments, text_field(entry, "id")))
    return calls


def _read_tool_use(block: JsonObject) -> ToolCall:
    return ToolCall(text_field(block, "name"), json_text(block.get("input") or {}), text_field(block, "id"))


def _read_tool_result(block: JsonObject, not_counted: list[str]) -> ToolResult:
    text = "".join(read_texts(block.get("content"), not_counted))
    return ToolResult(text, text_field(block, "tool_use_id"))


def _has_tool_blocks(messages: list[Message]) -> bool:
    """Return whether a user's message holds a tool's result, as only Anthropic's do."""
    return any(message.results and message.role == "user" for message in messages)


def _is_anthropic(body: JsonObject, messages: list[Message]) -> bool:
    if keys_in_use(body, _ANTHROPIC_KEYS) or _has_tool_blocks(messages):
        return True
    tools = body.get("tools")
    return isinstance(tools, list) and any(isinstance(tool, dict) and "input_schema" in tool for tool in tools)


def _read_response_schema(body: JsonObject, path: JsonPath, not_counted: list[str]) -> ResponseSchema | None:
    if output_format := object_field(body, "output_config").get("format"):
        return read_response_format(output_format, (*path, "output_config", "format"), not_counted)
    key = "output_format" if body.get("output_format") else "response_format"
    return read_response_format(body.get(key), (*path, key), not_counted)


def _read_template_variables(body: JsonObject, shape: Shape) -> JsonObject:
    keys = ["documents", "add_generation_prompt", "reasoning_effort"]
    if shape is Shape.CHAT:
        keys.append("tools")
    variables = {key: body[key] for key in keys if body.get(key) is not None}
    return {**variables, **object_field(body, "chat_template_kwargs")}

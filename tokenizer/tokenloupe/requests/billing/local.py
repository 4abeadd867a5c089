"""How a local model reads a request: as the text that its own chat template writes."""

import json
from contextlib import suppress

from tokenloupe.engines.base import ChatTemplate
from tokenloupe.requests.billing.bill import Bill, CountTokens, Part, names_of_calls, parse_json_or_text, text_part
from tokenloupe.requests.request import BadRequestError, JsonObject, Message, Request, Tool, ToolCall
from tokenloupe.requests.template import TemplateProcess

_TEMPLATE_FIELDS = ("documents", "reasoning", "reasoning_content", "thinking")
"""What no provider's rule covers, but a template may write."""


def bill(request: Request, template: ChatTemplate, name: str, count: CountTokens, process: TemplateProcess) -> Bill:
    """Return the bill. `count` must read the model's markers as single tokens, as its server does."""
    source = template.tool_source if request.tools and template.tool_source else template.source
    variables = _template_variables(request, template)
    rendered = process.render(source, variables, name)
    total = count(rendered)

    written_tools = tuple(tool for tool in request.tools if tool.name in rendered)
    tool_parts = _tool_parts(written_tools, count)
    if tool_parts:
        # A template may write tools more briefly than their JSON. One that needs tools leaves them at that size.
        with suppress(BadRequestError):
            without_tools = count(process.render(source, {**variables, "tools": None}, name))
            tool_parts = _shrunk(tool_parts, max(0, total - without_tools))
    # A template may also drop some of a message, such as earlier reasoning.
    parts = _shrunk(tool_parts + _message_parts(request, count), total)

    not_counted = [field for field in request.not_counted if not (field in _TEMPLATE_FIELDS and field in source)]
    if request.response_schema:
        not_counted.append("response_format")
    if written_tools != request.tools:
        not_counted.append("tools")
    return Bill(parts, total - sum(part.tokens for part in parts), True, tuple(not_counted))


def bill_without_framing(request: Request, count: CountTokens) -> Bill:
    return Bill(_tool_parts(request.tools, count) + _message_parts(request, count), 0)


def _template_variables(request: Request, template: ChatTemplate) -> JsonObject:
    defaults = {"add_generation_prompt": True, "documents": None}
    tools = [_tool_definition(tool) for tool in request.tools] or None
    messages = [each for message in request.messages for each in _template_messages(message)]
    if not messages:  # a bare list of tools; templates expect a conversation
        messages = [{"role": "user", "content": ""}]
    written = request.template_variables or {}
    return {**template.variables, **defaults, "tools": tools, **written, "messages": messages}


def _tool_definition(tool: Tool) -> JsonObject:
    parameters = json.loads(tool.parameters or "{}")
    function = {"name": tool.name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}


def _template_messages(message: Message) -> list[JsonObject]:
    """Return a message in the form that templates are written for, where each result is a message of its own."""
    fields = {key: value for key, value in (message.fields or {}).items() if value is not None}
    messages: list[JsonObject] = []
    for result in message.results:
        written = {"role": "tool"} if message.role == "user" or not fields else fields
        messages.append({"tool_call_id": result.call_id, **written, "content": result.text})
    if message.results and not message.texts:
        return messages
    fields |= {"role": message.role, "content": message.text}
    fields.pop("tool_calls", None)
    if message.calls:
        fields["tool_calls"] = [_template_call(call) for call in message.calls]
    return [*messages, fields]


def _template_call(call: ToolCall) -> JsonObject:
    function = {"name": call.name, "arguments": parse_json_or_text(call.arguments)}
    return {"id": call.call_id, "type": "function", "function": function}


def _tool_parts(tools: tuple[Tool, ...], count: CountTokens) -> list[Part]:
    parts = []
    for tool in tools:
        definition = json.dumps(_tool_definition(tool), ensure_ascii=False)
        parts.append(Part("tool", tool.name, count(definition), tool.path))
    return parts


def _message_parts(request: Request, count: CountTokens) -> list[Part]:
    parts = []
    names = names_of_calls(request)
    for message in request.messages:
        if message.texts:
            parts.append(text_part(message, count(message.text)))
        for call in message.calls:
            parts.append(Part("tool-call", call.name, count(call.name) + count(call.arguments), message.path))
        for result in message.results:
            name = result.name or names.get(result.call_id)
            parts.append(Part("tool-result", name, count(result.text), message.path))
    return parts


def _shrunk(parts: list[Part], most: int) -> list[Part]:
    """Return the parts, made smaller in proportion if they add up to more than `most`."""
    tokens = sum(part.tokens for part in parts)
    if tokens <= most:
        return parts
    return [part._replace(tokens=part.tokens * most // tokens) for part in parts]

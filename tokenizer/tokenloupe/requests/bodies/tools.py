"""Reads tools, the choice among them, and response schemas, in the spelling of any provider or of MCP."""

from tokenloupe.requests.bodies.fields import first_key, json_text, kind_of, object_field, text_field
from tokenloupe.requests.request import JsonObject, JsonPath, ResponseSchema, Tool, ToolChoice

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema")
_DECLARATION_KEYS = ("functionDeclarations", "function_declarations")


def read_tools(listed: object, path: JsonPath, not_counted: list[str]) -> tuple[Tool, ...]:
    """Return the caller's own tools. Those that the provider defines are added to `not_counted`."""
    if not listed:
        return ()
    if not isinstance(listed, list):
        not_counted.append("tools")
        return ()
    tools: list[Tool] = []
    for index, entry in enumerate(listed):
        if isinstance(entry, dict) and entry:
            tools += _read_entry(entry, (*path, index), not_counted)
        else:
            not_counted.append("tools")
    return tuple(tools)


def _read_entry(entry: JsonObject, path: JsonPath, not_counted: list[str]) -> list[Tool]:
    kind = text_field(entry, "type")
    if kind == "namespace":
        return list(read_tools(entry.get("tools"), (*path, "tools"), not_counted))
    if kind not in ("", "function", "custom"):
        not_counted.append(kind)
        return []
    definition = object_field(entry, "function") or object_field(entry, "custom") or entry
    if entry.get("defer_loading"):
        not_counted.append("defer_loading")
        return []
    if text_field(definition, "name"):
        return [_read_tool(definition, path, kind)]
    if kind or "description" in entry:
        not_counted.append("tools")
        return []
    return read_gemini_tool_group(entry, path, not_counted)


def read_gemini_tool_group(group: JsonObject, path: JsonPath, not_counted: list[str]) -> list[Tool]:
    """Return the functions in one entry of Gemini's `tools`. Its other keys are Google's own tools."""
    not_counted += [key for key, value in group.items() if key not in _DECLARATION_KEYS and value is not None]
    key = first_key(group, *_DECLARATION_KEYS)
    declarations = group.get(key) or []
    if not isinstance(declarations, list):
        declarations = [declarations]
    tools = []
    for index, declaration in enumerate(declarations):
        if isinstance(declaration, dict) and text_field(declaration, "name"):
            tool = _read_tool(declaration, (*path, key, index), "function")
            tools.append(tool._replace(is_json_schema=declaration.get("parameters") is None))
        else:
            not_counted.append("tools")
    return tools


def _read_tool(definition: JsonObject, path: JsonPath, kind: str) -> Tool:
    schema = definition.get(first_key(definition, *_SCHEMA_KEYS))
    examples = definition.get("input_examples")
    takes_free_text = kind == "custom" and schema is None
    return Tool(
        text_field(definition, "name"),
        text_field(definition, "description"),
        None if schema is None else json_text(schema),
        path,
        grammar=_read_grammar(definition) if takes_free_text else None,
        examples=json_text(examples) if examples else None,
    )


def _read_grammar(definition: JsonObject) -> str:
    text_format = object_field(definition, "format")
    return text_field(object_field(text_format, "grammar") or text_format, "definition")


def read_tool_choice(body: JsonObject) -> ToolChoice:
    """Return the `tool_choice` of an OpenAI or Anthropic body."""
    choice = body.get("tool_choice") or body.get("function_call")
    details: JsonObject = choice if isinstance(choice, dict) else {}
    allows_parallel = body.get("parallel_tool_calls") is not False and not details.get("disable_parallel_tool_use")
    name = text_field(details, "name") or text_field(object_field(details, "function"), "name")
    if name:
        return ToolChoice("named", name, allows_parallel)
    mode = choice if isinstance(choice, str) else kind_of(choice, "auto")
    if mode in ("any", "required"):
        return ToolChoice("any", "", allows_parallel)
    return ToolChoice("none" if mode == "none" else "auto", "", allows_parallel)


def read_response_format(response_format: object, path: JsonPath, not_counted: list[str]) -> ResponseSchema | None:
    """Return the schema in OpenAI's `response_format` or `text.format`, or in Anthropic's `output_config.format`."""
    if not response_format or kind_of(response_format, "") in ("text", "json_object"):
        return None
    details: JsonObject = {}
    if isinstance(response_format, dict):
        details = object_field(response_format, "json_schema") or response_format
    if not isinstance(details.get("schema"), dict):
        not_counted.append("response_format")
        return None
    name, description = text_field(details, "name"), text_field(details, "description")
    return ResponseSchema(name, description, json_text(details["schema"]), path)

"""Reads a body of Gemini's `generateContent`, whose keys may be in camel case or in snake case."""

from tokenloupe.requests.bodies.fields import first_key, json_text, object_field, refusal, text_field
from tokenloupe.requests.bodies.tools import read_tools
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

_SCHEMA_KEYS = ("responseSchema", "response_schema")
_JSON_SCHEMA_KEYS = ("responseJsonSchema", "response_json_schema")
_SIGNATURE_KEYS = ("thoughtSignature", "thought_signature")
_PART_KEYS = frozenset({"text", "inlineData", "inline_data", "fileData", "file_data"})


def read_gemini_body(body: JsonObject, path: JsonPath, contents_path: JsonPath) -> Request:
    # Google's SDKs take the system instruction, the tools and the schema in one `config`.
    config, config_path = object_field(body, "config"), (*path, "config")
    not_counted = [key for key in ("cachedContent", "cached_content") if body.get(key) or config.get(key)]

    def setting(*spellings: str) -> tuple[object, JsonPath]:
        if config.get(key := first_key(config, *spellings)):
            return config[key], (*config_path, key)
        key = first_key(body, *spellings)
        return body.get(key), (*path, key)

    messages = []
    instruction, instruction_path = setting("systemInstruction", "system_instruction")
    if instruction:
        messages.append(_read_content(instruction, instruction_path, not_counted)._replace(role="system"))
    contents = body["contents"]
    if isinstance(contents, list) and not all(map(_is_part, contents)):
        messages += [_read_content(item, (*contents_path, index), not_counted) for index, item in enumerate(contents)]
    elif isinstance(contents, str | dict) or (isinstance(contents, list) and contents):
        messages.append(_read_content(contents, contents_path, not_counted))
    else:
        raise refusal(contents_path, "must be a list of one or more contents")

    listed, tools_path = setting("tools")
    tools = read_tools([listed] if isinstance(listed, dict) else listed, tools_path, not_counted)
    return Request(
        Shape.GEMINI,
        text_field(body, "model") or None,
        tuple(messages),
        tools,
        response_schema=_read_response_schema(config, config_path) or _read_response_schema(body, path),
        not_counted=tuple(not_counted),
    )


def _is_part(item: object) -> bool:
    """Return whether an item is a bare part. The SDKs take one, or a list of them, as one content of the user."""
    if isinstance(item, dict):
        return item.keys().isdisjoint({"role", "parts"}) and not _PART_KEYS.isdisjoint(item)
    return isinstance(item, str)


def _read_content(content: object, path: JsonPath, not_counted: list[str]) -> Message:
    if isinstance(content, str):
        return Message("user", (content,), path)
    if isinstance(content, list) or _is_part(content):
        # It has no fields of its own, so it is no sign that the file is a request.
        return _read_content({"parts": content}, path, not_counted)._replace(fields={})
    if not isinstance(content, dict):
        raise refusal(path, 'must be an object with "parts"')
    parts = content.get("parts", content if "text" in content else None)
    if isinstance(parts, str | dict):
        parts = [parts]
    if not isinstance(parts, list):
        raise refusal((*path, "parts"), "must be a list")

    texts, calls, results = [], [], []
    for part in parts:
        if not isinstance(part, dict):
            part = {"text": part}
        not_counted += [key for key in _SIGNATURE_KEYS if part.get(key)]
        if isinstance(part.get("text"), str):
            texts.append(part["text"])
        elif call := object_field(part, first_key(part, "functionCall", "function_call")):
            calls.append(ToolCall(text_field(call, "name"), json_text(call.get("args") or {})))
        elif result := object_field(part, first_key(part, "functionResponse", "function_response")):
            results.append(ToolResult(json_text(result.get("response") or {}), name=text_field(result, "name")))
            if result.get("parts"):
                not_counted.append("functionResponse.parts")
        else:
            not_counted += [key for key, value in part.items() if value]
    role = text_field(content, "role") or "user"
    if role == "model":
        role = "assistant"
    return Message(role, tuple(texts), path, content, calls=tuple(calls), results=tuple(results))


def _read_response_schema(settings: JsonObject, path: JsonPath) -> ResponseSchema | None:
    generation_key = first_key(settings, "generationConfig", "generation_config")
    if generation := object_field(settings, generation_key):
        settings, path = generation, (*path, generation_key)
    key = first_key(settings, *_SCHEMA_KEYS, *_JSON_SCHEMA_KEYS)
    if not settings.get(key):
        return None
    return ResponseSchema("", "", json_text(settings[key]), (*path, key), is_json_schema=key in _JSON_SCHEMA_KEYS)

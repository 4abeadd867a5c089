"""Writes tools and response schemas as OpenAI shows them to its models."""

from functools import lru_cache

from tokenloupe.requests.bodies.fields import json_text
from tokenloupe.requests.request import ResponseSchema, Tool
from tokenloupe.requests.schema import Property, Schema, parse_limited_json, parse_schema

TOOLS_OPENING = "# Tools\n\n## functions\n\nnamespace functions {\n\n"
TOOLS_CLOSING = "} // namespace functions"
_LIMIT_KEYS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern")
_ENFORCED_KEYS = ("required", "additionalProperties", "$schema", "format", *_LIMIT_KEYS)
"""What OpenAI enforces on the reply, and does not show to the model."""
_TYPE_NAMES = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}


@lru_cache(maxsize=512)
def tool_text(tool: Tool) -> str:
    """Return the tool's declaration, with the blank line after it."""
    comment = _comment(tool.description)
    if tool.grammar is not None:
        return f"{comment}{_comment(tool.grammar)}type {tool.name} = (FREEFORM) => any;\n\n"
    schema = parse_schema(tool.parameters)
    if not schema.properties:
        return f"{comment}type {tool.name} = () => any;\n\n"
    return f"{comment}type {tool.name} = (_: {_annotations(schema)}{_type(schema)}) => any;\n\n"


@lru_cache(maxsize=64)
def response_format_text(response_schema: ResponseSchema) -> str:
    schema = parse_limited_json(response_schema.schema)
    heading = f"# Response Formats\n\n## {response_schema.name}\n\n"
    return heading + _comment(response_schema.description) + json_text(_without_enforced_keys(schema))


def _without_enforced_keys(value: object) -> object:
    if isinstance(value, list):
        return [_without_enforced_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: _without_enforced_keys(item) for key, item in value.items() if not _is_enforced(key, item)}


def _is_enforced(key: str, value: object) -> bool:
    # Under `properties`, the same word is the name of a property, and its value is an object.
    return key in _ENFORCED_KEYS and not isinstance(value, dict)


def _comment(text: str) -> str:
    return "".join(f"// {line.strip()}\n" for line in text.split("\n") if line.strip())


def _annotations(schema: Schema) -> str:
    return _comment(schema.title) + _comment(schema.description)


def _limits(schema: Schema) -> str:
    return "".join(_comment(f"{key}: {json_text(value)}") for key, value in schema.keywords if key in _LIMIT_KEYS)


def _type(schema: Schema) -> str:
    if schema.enum:
        return " | ".join(json_text(value) for value in schema.enum)
    if schema.alternatives:
        return " | ".join(_type(alternative) for alternative in schema.alternatives)
    if not schema.types:
        return _object(schema) if schema.properties else "any"
    return " | ".join(_named_type(name, schema) for name in schema.types)


def _named_type(name: str, schema: Schema) -> str:
    if name == "object":
        return _object(schema)
    if name == "array":
        return _array(schema.items)
    return _TYPE_NAMES.get(name, "any")


def _array(items: Schema | None) -> str:
    if items is None:
        return "any[]"
    return f"{_annotations(items)}{_type(items)}[]"


def _object(schema: Schema) -> str:
    if not schema.properties:
        return "object"
    fields = [_field(each) for each in schema.properties]
    comments = [_annotations(each.schema) + _limits(each.schema) for each in schema.properties]
    defaults = [_default(each.schema) for each in schema.properties]
    if not any(comments) and not any(defaults) and not any("\n" in field for field in fields):
        return "{ " + ", ".join(fields) + " }"
    lines = [
        f"{comment}{field},{default}\n" for comment, field, default in zip(comments, fields, defaults, strict=True)
    ]
    return "{\n" + "".join(lines) + "}"


def _field(field: Property) -> str:
    optional_mark = "" if field.is_required else "?"
    return f"{field.name}{optional_mark}: {_type(field.schema)}"


def _default(schema: Schema) -> str:
    return f" // default: {schema.default}" if schema.default else ""

"""Writes tools as each generation of Gemini is shown them."""

import json
import textwrap
from collections.abc import Iterator
from functools import lru_cache

from tokenloupe.requests.request import Tool
from tokenloupe.requests.schema import Property, Schema, parse_limited_json, parse_schema

QUOTE = "\ue000"
"""Stands for the single token with which Gemini 3 opens and closes a string."""

_PYTHON_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}


def schema_strings(schema: object) -> Iterator[str]:
    """Yield what Gemini 2.0 bills of a schema: the names of its properties, and each value that is a string."""
    if isinstance(schema, str):
        yield schema
    elif isinstance(schema, list):
        for item in schema:
            yield from schema_strings(item)
    elif isinstance(schema, dict):
        for key, value in schema.items():
            if key == "properties" and isinstance(value, dict):
                yield from value
                yield from schema_strings(list(value.values()))
            else:
                yield from schema_strings(value)


def value_strings(value: object) -> Iterator[str]:
    """Yield the keys and strings of a call's arguments or of a result, which is what Gemini 2.0 bills."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from value_strings(item)
    elif isinstance(value, list):
        for item in value:
            yield from value_strings(item)


@lru_cache(maxsize=512)
def python_function(tool: Tool) -> str:
    """Return a tool as the Python function that Gemini 2.5 is shown, after a dataclass for each nested object."""
    classes: list[str] = []
    properties = _required_first(parse_schema(tool.parameters))
    arguments = "".join(f"    {_python_field(each, tool.name, classes)},\n" for each in properties)
    docstring = _docstring(tool.description, "Args", properties)
    return "".join(classes) + f"def {tool.name}(\n{arguments}) -> dict:\n{docstring}"


def _required_first(schema: Schema) -> list[Property]:
    return sorted(schema.properties, key=lambda each: not each.is_required)


def _docstring(description: str, heading: str, properties: list[Property]) -> str:
    lines = "".join(f"    {each.name}: {each.schema.description}" + "\n" for each in properties)
    summary = textwrap.indent(description, "  ").strip()
    return f'  """{summary}\n\n  {heading}:\n{lines}  """\n'


def _python_field(field: Property, owner: str, classes: list[str]) -> str:
    annotation = _python_type(field.schema, f"{owner}_{field.name}", classes)
    if field.is_required:
        return f"{field.name}: {annotation}"
    return f"{field.name}: {annotation} | None = None"


def _python_type(schema: Schema, name: str, classes: list[str]) -> str:
    if schema.enum:
        return f"Literal[{', '.join(map(repr, schema.enum))}]"
    if schema.alternatives:
        choices = [each for each in schema.alternatives if each.types != ("null",)]
        return " | ".join(_python_type(each, name, classes) for each in choices)
    if schema.properties:
        class_name = "".join(word.capitalize() for word in name.split("_"))
        properties = _required_first(schema)
        fields = "".join(f"  {_python_field(each, name, classes)}\n" for each in properties)
        docstring = _docstring(schema.description, "Attributes", properties)
        classes.append(f"@dataclasses.dataclass(kw_only=True)\nclass {class_name}:\n{docstring}{fields}\n\n")
        return class_name
    kind = schema.types[0] if schema.types else ""
    if kind == "array":
        return f"list[{_python_type(schema.items or Schema(), name, classes)}]"
    return "dict" if kind == "object" else _PYTHON_TYPES.get(kind, "Any")


@lru_cache(maxsize=512)
def declaration(tool: Tool) -> str:
    """Return a tool as Gemini 3 is shown it."""
    parameters = parse_limited_json(tool.parameters or "{}")
    definition = {"description": tool.description, "parameters": parameters}
    definition["response"] = parse_limited_json(tool.result_schema or "{}")
    return f"declaration:{tool.name}{compact_value(_without_empty_values(definition))}"


def _without_empty_values(value: object) -> object:
    if isinstance(value, list):
        return [_without_empty_values(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {key: _without_empty_values(item) for key, item in value.items() if key != "additionalProperties"}
    if isinstance(kept.get("type"), str):
        kept["type"] = str(kept["type"]).upper()
    return {key: item for key, item in kept.items() if item not in ("", [], {}, None)}


def compact_value(value: object) -> str:
    """Return a JSON value in Gemini 3's notation: sorted bare keys, and no spaces."""
    if isinstance(value, str):
        return QUOTE + value + QUOTE
    if isinstance(value, list):
        return "[" + ",".join(compact_value(item) for item in value) + "]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{compact_value(value[key])}" for key in sorted(value)) + "}"
    return json.dumps(value)

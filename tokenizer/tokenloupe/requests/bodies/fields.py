"""Typed access to the fields of parsed JSON, and the error for a field that is wrong."""

import json

from tokenloupe.requests.request import BadRequestError, JsonObject, JsonPath

NOT_A_REQUEST = "not chat messages or a request: "
_NO_FIELDS: JsonObject = {}
_COMPACT_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def refusal(path: JsonPath, problem: str) -> BadRequestError:
    """Return the error for a body that is none of the known shapes, naming the field as `messages[2].role`."""
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in path]
    field = "".join(steps).removeprefix(".") or "the body"
    error = BadRequestError(f"{NOT_A_REQUEST}{field} {problem}")
    error.path = path
    return error


def text_field(parent: JsonObject, key: str) -> str:
    """Return the field if it is a string, and otherwise an empty one."""
    value = parent.get(key)
    return value if isinstance(value, str) else ""


def object_field(parent: JsonObject, key: str) -> JsonObject:
    """Return the field if it is an object, and otherwise an empty one."""
    value = parent.get(key)
    return value if isinstance(value, dict) else _NO_FIELDS


def list_field(parent: JsonObject, key: str) -> list[object]:
    """Return the field as a list. One value alone is a list of one, and nothing is an empty list."""
    value = parent.get(key)
    if isinstance(value, list):
        return value
    return [value] if value else []


def first_key(parent: JsonObject, *spellings: str) -> str:
    """Return the spelling under which `parent` has a value, or the first one if it has none."""
    for key in spellings:
        if parent.get(key) is not None:
            return key
    return spellings[0]


def keys_in_use(parent: JsonObject, keys: frozenset[str]) -> list[str]:
    """Return those of `keys` that have a value which is not empty, in the order that they were written."""
    if keys.isdisjoint(parent):  # usual, and quicker to tell
        return []
    return [key for key in parent if key in keys and parent[key]]


def json_text(value: object) -> str:
    """Return a value as compact JSON."""
    return _COMPACT_JSON.encode(value)


def text_or_json(value: object) -> str:
    """Return a string as it is, nothing as an empty string, and any other value as compact JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json_text(value)

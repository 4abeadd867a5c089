"""Reads the files that lie beside a tokenizer in a model's folder: its chat template, markers and context window."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tokenloupe.engines.base import NO_ID, ChatTemplate, Marker
from tokenloupe.errors import TokenloupeError

TOKENIZER_CONFIG = "tokenizer_config.json"
SPECIAL_TOKENS_MAP = "special_tokens_map.json"
MODEL_CONFIG = "config.json"
CHAT_TEMPLATE = "chat_template.jinja"
PROCESSOR_TEMPLATE = "chat_template.json"
TOOL_TEMPLATE = "additional_chat_templates/tool_use.jinja"
FILE_NAMES = (TOKENIZER_CONFIG, SPECIAL_TOKENS_MAP, MODEL_CONFIG, CHAT_TEMPLATE, PROCESSOR_TEMPLATE, TOOL_TEMPLATE)

_READING_ERRORS = (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError)

Files = Mapping[str, Path]
"""Where each of FILE_NAMES is, of those that a model has."""


def files_in(folder: Path) -> Files:
    return {name: folder / name for name in FILE_NAMES if os.path.isfile(folder / name)}


def decode(data: bytes) -> str:
    """Return the text of a model's file, which may be in any of the encodings that JSON allows."""
    return data.decode(json.detect_encoding(data))


def read_markers(files: Files) -> list[Marker]:
    """Return the markers that the settings files list, those with IDs first and in order.

    Broken settings give none, because the tokenizer still counts without them. `read_chat_template` reports it.
    """
    try:
        config = _read_settings(files)
        numbered = {int(token_id): token for token_id, token in config.get("added_tokens_decoder", {}).items()}
        markers = [_marker(token, token_id) for token_id, token in sorted(numbered.items())]
        named = list(_named_markers(config).values())
        for key in ("additional_special_tokens", "extra_special_tokens"):
            tokens = config.get(key) or []
            named += tokens.values() if isinstance(tokens, dict) else tokens
        markers += [_marker(token, NO_ID) for token in named]
    except _READING_ERRORS:
        return []
    by_text: dict[str, Marker] = {}
    for marker in markers:
        if isinstance(marker.text, str) and marker.text:
            by_text.setdefault(marker.text, marker)
    return list(by_text.values())


def read_context_window(files: Files) -> int | None:
    """Return the window that config.json gives. The file may be another program's, so a broken one gives None."""
    try:
        config = _read_object(files, MODEL_CONFIG)
    except _READING_ERRORS:
        return None
    # A model that also reads pictures keeps its language model's settings apart.
    for settings in (config.get("text_config"), config):
        window = settings.get("max_position_embeddings") if isinstance(settings, dict) else None
        if type(window) is int and window > 0:
            return window
    return None


def read_chat_template(files: Files, name: str) -> ChatTemplate | None:
    """Return the chat template of the model called `name`, if it has one."""
    try:
        config = _read_settings(files)
        templates = config.get("chat_template") or _read_object(files, PROCESSOR_TEMPLATE).get("chat_template")
        if isinstance(templates, list):
            by_name = {named["name"]: named["template"] for named in templates}
        else:
            by_name = {"default": templates}
        for template_name, file_name in (("default", CHAT_TEMPLATE), ("tool_use", TOOL_TEMPLATE)):
            if file_name in files:
                by_name[template_name] = decode(files[file_name].read_bytes())
        variables = _named_markers(config)
    except _READING_ERRORS as error:
        raise TokenloupeError(f"cannot read the chat template of {name}: {error}") from error
    source, tool_source = by_name.get("default"), by_name.get("tool_use")
    if not isinstance(source, str):
        return None
    return ChatTemplate(source, variables, tool_source if isinstance(tool_source, str) else None)


def _marker(token: Any, token_id: int) -> Marker:
    """Return the marker for a token, which a file gives as its text or as an object."""
    if isinstance(token, str):
        return Marker(token, token_id, is_control=True)
    return Marker(
        token["content"],
        token_id,
        is_control=token_id == NO_ID or bool(token.get("special")),
        takes_space_before=bool(token.get("lstrip")),
        takes_space_after=bool(token.get("rstrip")),
    )


def _read_settings(files: Files) -> dict[str, Any]:
    """Return the two files of tokenizer settings as one object. tokenizer_config.json wins where it has a value."""
    settings = _read_object(files, SPECIAL_TOKENS_MAP)
    config = _read_object(files, TOKENIZER_CONFIG)
    return settings | {key: value for key, value in config.items() if value}


def _named_markers(config: dict[str, Any]) -> dict[str, str]:
    """Return the text of `bos_token`, `eos_token` and the like, by those names."""
    return {
        key: token["content"] if isinstance(token, dict) else token
        for key, token in config.items()
        if key.endswith("_token") and isinstance(token, str | dict)
    }


def _read_object(files: Files, name: str) -> dict[str, Any]:
    """Return the JSON object in a file, or an empty one if there is no such file."""
    if name not in files:
        return {}
    value = json.loads(files[name].read_bytes())
    if not isinstance(value, dict):
        raise ValueError(f"{name} does not hold an object")
    return value

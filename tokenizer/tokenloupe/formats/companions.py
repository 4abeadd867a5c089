"""Reads the files that lie beside a tokenizer in a model's folder: its chat template, markers and context window."""

import json
import os
from pathlib import Path
from typing import Any

from tokenloupe.engines.base import ChatTemplate
from tokenloupe.errors import TokenloupeError

TOKENIZER_CONFIG = "tokenizer_config.json"
SPECIAL_TOKENS_MAP = "special_tokens_map.json"
MODEL_CONFIG = "config.json"
CHAT_TEMPLATE = "chat_template.jinja"
TOOL_TEMPLATE = "additional_chat_templates/tool_use.jinja"
FILE_NAMES = (TOKENIZER_CONFIG, SPECIAL_TOKENS_MAP, MODEL_CONFIG, CHAT_TEMPLATE, TOOL_TEMPLATE)


def read_context_window(folder: Path) -> int | None:
    """Return the window that config.json gives. The file may be another program's, so a broken one gives None."""
    try:
        config = _read_object(folder / MODEL_CONFIG)
    except (OSError, ValueError):
        return None
    # A model that also reads pictures keeps its language model's settings apart.
    for settings in (config.get("text_config"), config):
        window = settings.get("max_position_embeddings") if isinstance(settings, dict) else None
        if type(window) is int and window > 0:
            return window
    return None


def read_chat_template(folder: Path, name: str) -> ChatTemplate | None:
    """Return the chat template of the model called `name`, if it has one."""
    try:
        config = _read_object(folder / SPECIAL_TOKENS_MAP) | _read_object(folder / TOKENIZER_CONFIG)
        templates = config.get("chat_template")
        if isinstance(templates, list):
            by_name = {named["name"]: named["template"] for named in templates}
        else:
            by_name = {"default": templates}
        for template_name, file_name in (("default", CHAT_TEMPLATE), ("tool_use", TOOL_TEMPLATE)):
            if os.path.isfile(folder / file_name):
                by_name[template_name] = (folder / file_name).read_text(encoding="utf-8-sig")
        variables = _named_markers(config)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise TokenloupeError(f"cannot read the chat template of {name}: {error}") from error
    source, tool_source = by_name.get("default"), by_name.get("tool_use")
    if not isinstance(source, str):
        return None
    return ChatTemplate(source, variables, tool_source if isinstance(tool_source, str) else None)


def _named_markers(config: dict[str, Any]) -> dict[str, str]:
    """Return the text of `bos_token`, `eos_token` and the like, by those names."""
    return {
        key: token["content"] if isinstance(token, dict) else token
        for key, token in config.items()
        if key.endswith("_token") and isinstance(token, str | dict)
    }


def _read_object(path: Path) -> dict[str, Any]:
    """Return the JSON object in a file, or an empty one if there is no such file."""
    if not os.path.isfile(path):
        return {}
    value = json.loads(path.read_bytes())
    if not isinstance(value, dict):
        raise ValueError(f"{path.name} does not hold an object")
    return value

"""Finds and reads tokenloupe.toml, or [tool.tokenloupe] in pyproject.toml."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.config.layers import SettingsLayer, make_layer
from tokenloupe_server.files.reading import Decoded, read_file

NAMES = ("tokenloupe.toml", "pyproject.toml")
_LARGEST = 1_000_000


def project_file_in(folder: Path) -> Path | None:
    """Return the file in this very folder that holds Tokenloupe's settings, if there is one."""
    for name in NAMES:
        if _is_project_file(folder / name):
            return folder / name
    return None


def read_project_file(path: Path, is_trusted: bool = True) -> SettingsLayer:
    """Return the settings in a project file, or raise at its first mistake."""
    return parse_project_file(path, read_project_text(path).text, is_trusted)


def read_project_text(path: Path) -> Decoded:
    """Return the text of a project file."""
    return read_file(path, _LARGEST)


def parse_project_file(path: Path, text: str, is_trusted: bool = True) -> SettingsLayer:
    """Return the settings that a project file would have with this text, or raise at its first mistake."""
    from tokenloupe_server.config.parsing import parse_settings

    try:
        values = _parse_toml(text)
    except (ValueError, RecursionError) as error:
        raise TokenloupeError(f"{path}: not valid TOML: {error}") from error
    if path.name != NAMES[0]:
        values = values.get("tool", {}).get("tokenloupe", {})
    return make_layer(parse_settings(values, str(path)), str(path), path.parent, is_trusted)


def _is_project_file(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        return path.name == NAMES[0] or _has_our_table(read_file(path, _LARGEST).text)
    except (OSError, TokenloupeError):
        return False  # a folder above the project may be closed to us


def _has_our_table(text: str) -> bool:
    if "tokenloupe" not in text:
        return False
    try:
        tools = _parse_toml(text).get("tool")
    except (ValueError, RecursionError):
        # A broken file is our concern only if it means to configure us.
        return re.search(r"^\s*\[+tool\.tokenloupe", text, re.MULTILINE) is not None
    return isinstance(tools, dict) and "tokenloupe" in tools


@lru_cache(maxsize=32)
def _parse_toml(text: str) -> dict[str, Any]:
    """Parse TOML. It is cached because the server looks at the same files every few seconds."""
    import tomllib

    return tomllib.loads(text)

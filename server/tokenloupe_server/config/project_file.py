"""Finds and reads tokenloupe.toml, or [tool.tokenloupe] in pyproject.toml."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.config.settings import Settings, parse_settings
from tokenloupe_server.files.reading import read_file

NAMES = ("tokenloupe.toml", "pyproject.toml")
_LARGEST = 1_000_000


def find_project_file(folder: Path, known: dict[Path, Path | None]) -> Path | None:
    """The nearest one, from `folder` upwards. `known` keeps the answer for each folder on the way."""
    if folder not in known:
        here = next((folder / name for name in NAMES if _is_project_file(folder / name)), None)
        known[folder] = here or (None if folder.parent == folder else find_project_file(folder.parent, known))
    return known[folder]


def _is_project_file(path: Path) -> bool:
    try:
        return path.is_file() and (path.name == NAMES[0] or _has_our_table(read_file(path, _LARGEST).text))
    except (OSError, TokenloupeError):
        return False  # a folder above the project may be closed to us


def read_project_file(path: Path, trusted: bool = True) -> Settings:
    try:
        values = _parsed(read_file(path, _LARGEST).text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise TokenloupeError(f"{path}: not valid TOML: {error}") from error
    if path.name != NAMES[0]:
        values = values.get("tool", {}).get("tokenloupe", {})
    return parse_settings(values, str(path), path.parent, trusted)


@lru_cache(maxsize=32)
def _parsed(text: str) -> dict[str, Any]:
    """The editor looks at the same files every few seconds."""
    return tomllib.loads(text)


def _has_our_table(text: str) -> bool:
    try:
        tools = _parsed(text).get("tool") if "tokenloupe" in text else None
    except tomllib.TOMLDecodeError:
        # A broken file is our concern only if it means to configure us.
        return re.search(r"^\s*\[+tool\.tokenloupe", text, re.MULTILINE) is not None
    return isinstance(tools, dict) and "tokenloupe" in tools

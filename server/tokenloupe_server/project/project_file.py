"""Finds and reads tokenloupe.toml, or [tool.tokenloupe] in pyproject.toml."""

import re
import tomllib
from pathlib import Path

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.project.reading import read_file
from tokenloupe_server.project.settings import Settings, parse_settings

NAMES = ("tokenloupe.toml", "pyproject.toml")
_LARGEST = 1_000_000


def find_project_file(folder: Path) -> Path | None:
    """The nearest one, from `folder` upwards."""
    for candidate in (parent / name for parent in (folder, *folder.parents) for name in NAMES):
        try:
            if candidate.is_file() and (candidate.name == NAMES[0] or _has_our_table(candidate)):
                return candidate
        except (OSError, TokenloupeError):
            continue  # a folder above the project may be closed to us
    return None


def read_project_file(path: Path, trusted: bool = True) -> Settings:
    try:
        values = tomllib.loads(read_file(path, _LARGEST).text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise TokenloupeError(f"{path}: not valid TOML: {error}") from error
    if path.name != NAMES[0]:
        values = values.get("tool", {}).get("tokenloupe", {})
    return parse_settings(values, str(path), path.parent, trusted)


def _has_our_table(pyproject: Path) -> bool:
    text = read_file(pyproject, _LARGEST).text
    try:
        tools = tomllib.loads(text).get("tool") if "tokenloupe" in text else None
    except tomllib.TOMLDecodeError:
        # A broken file is our concern only if it means to configure us.
        return re.search(r"^\s*\[+tool\.tokenloupe", text, re.MULTILINE) is not None
    return isinstance(tools, dict) and "tokenloupe" in tools

"""Reads tokenloupe.toml, or [tool.tokenloupe] in pyproject.toml."""

import re
from pathlib import Path
from typing import Any

from tokenloupe_server.project.settings.layers import SettingsError

NAMES = ("tokenloupe.toml", "pyproject.toml")
LARGEST = 1_000_000
"""In bytes."""


def values_in(path: Path, text: str) -> object:
    """Return the values that a project file gives to Tokenloupe."""
    try:
        values = _parse_toml(text)
    except (ValueError, RecursionError) as error:
        raise SettingsError(str(path), f"not valid TOML: {error}") from error
    return values if path.name == NAMES[0] else values.get("tool", {}).get("tokenloupe", {})


def has_our_table(pyproject: str) -> bool:
    if "tokenloupe" not in pyproject:
        return False
    try:
        tools = _parse_toml(pyproject).get("tool")
    except (ValueError, RecursionError):
        # A broken file is our concern only if it means to configure us.
        return re.search(r"^\s*\[+tool\.tokenloupe", pyproject, re.MULTILINE) is not None
    return isinstance(tools, dict) and "tokenloupe" in tools


def line_of_mistake(text: str, mistake: SettingsError) -> int:
    """Return the line, from 0, that a mistake is on, or else the nearest one that can be found."""
    if place := re.search(r"\(at line (\d+), column", mistake.problem):
        return int(place[1]) - 1
    offset = max(0, text.find("tool.tokenloupe"))
    for name, number in re.findall(r"([^.\[\]]+)(?:\[(\d+)\])?", mistake.key):
        uses = list(re.compile(rf"(?<![\w-]){re.escape(name)}[\"']?\s*[=.\]]").finditer(text, offset))
        if uses:
            offset = uses[min(int(number or 1), len(uses)) - 1].start()
    return text.count("\n", 0, offset)


def _parse_toml(text: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(text)

"""Settings as one source gives them: a project file, an editor, or flags."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NoReturn

from tokenloupe.catalog.names import TokenizerSource, resolve, resolve_name
from tokenloupe.errors import TokenloupeError

Budget = Mapping[str, int]
"""Limits by unit: tokens, lines, bytes or characters."""


@dataclass(frozen=True)
class Choice:
    """A tokenizer, as someone named it."""

    name: str
    source: TokenizerSource
    origin: str


@dataclass(frozen=True)
class FileSettings:
    match: tuple[str, ...]
    tokenizer: Choice | None
    budget: Budget | None


@dataclass(frozen=True)
class Settings:
    """None leaves a value to the next source."""

    folder: Path = field(default_factory=Path)
    """Where patterns and paths start."""
    tokenizer: Choice | None = None
    special_tokens: str | None = None
    max_file_size: int | None = None
    budget: Budget | None = None
    exclude: tuple[str, ...] = ()
    rules: Mapping[str, str] = field(default_factory=dict)
    files: tuple[FileSettings, ...] = ()
    notices: tuple[str, ...] = ()
    """What was ignored, and why."""


def parse_settings(values: object, origin: str, folder: Path, trusted: bool = True) -> Settings:
    """Raises at the first mistake, naming `origin` and the key. A null is the same as no value."""
    return _Parser(origin, folder, trusted).settings(values)


@cache
def _schema() -> Any:
    return json.loads((files(__package__) / "tokenloupe.schema.json").read_bytes())


class _Parser:
    """Takes its keys and choices from the JSON schema, so that the two cannot drift apart."""

    def __init__(self, origin: str, folder: Path, trusted: bool) -> None:
        self._origin, self._folder, self._trusted = origin, folder, trusted
        self._schema = _schema()
        self._notices: list[str] = []

    def settings(self, values: object) -> Settings:
        keys, shared = self._schema["properties"], self._schema["definitions"]
        table = self._table(values, "", keys)
        rules = self._table(table.get("rules", {}), "rules", keys["rules"]["properties"])
        for rule, severity in rules.items():
            self._one_of(severity, f"rules.{rule}", shared["severity"]["enum"])
        entries = table.get("files", [])
        if not isinstance(entries, list):
            self._fail("files", "must be a list of tables, each written as [[files]]")
        return Settings(
            folder=self._folder,
            tokenizer=self._tokenizer(table.get("tokenizer"), "tokenizer"),
            special_tokens=self._one_of(table.get("special-tokens"), "special-tokens", keys["special-tokens"]["enum"]),
            max_file_size=self._amount(table["max-file-size"], "max-file-size") if "max-file-size" in table else None,
            budget=self._budget(table.get("budget"), "budget"),
            exclude=self._patterns(table.get("exclude", []), "exclude"),
            rules=rules,
            files=tuple(self._file(entry, f"files[{number}]") for number, entry in enumerate(entries, 1)),
            notices=tuple(self._notices),
        )

    def _file(self, value: object, key: str) -> FileSettings:
        table = self._table(value, key, self._schema["properties"]["files"]["items"]["properties"])
        return FileSettings(
            self._patterns(table.get("match"), f"{key}.match"),
            self._tokenizer(table.get("tokenizer"), f"{key}.tokenizer"),
            self._budget(table.get("budget"), f"{key}.budget"),
        )

    def _tokenizer(self, value: object, key: str) -> Choice | None:
        if value is None:
            return None
        if not isinstance(value, str):
            self._fail(key, "must be a name or a path, in quotes")
        try:
            source = resolve(value, self._folder) if self._trusted else resolve_name(value)
        except TokenloupeError as error:
            self._fail(key, f"is wrong: {error}")
        if source is None:
            self._notices.append(f"{self._origin}: the tokenizer path {value} is ignored in an untrusted workspace")
            return None
        return Choice(value, source, self._origin)

    def _budget(self, value: object, key: str) -> Budget | None:
        if not isinstance(value, dict):
            return None if value is None else {"tokens": self._amount(value, key)}
        units = self._table(value, key, self._schema["definitions"]["budget"]["oneOf"][1]["properties"])
        return {unit: self._amount(amount, f"{key}.{unit}") for unit, amount in units.items()}

    def _patterns(self, value: object, key: str) -> tuple[str, ...]:
        patterns = [value] if isinstance(value, str) else value
        if not isinstance(patterns, list) or not all(isinstance(pattern, str) for pattern in patterns):
            self._fail(key, 'must be a list of patterns, such as ["prompts/**"]')
        if patterns:
            from tokenloupe_server.config.patterns import compile_patterns

            try:
                compile_patterns(tuple(patterns))
            except ValueError as error:
                self._fail(key, f"is wrong: {error}")
        return tuple(patterns)

    def _amount(self, value: object, key: str) -> int:
        if type(value) is not int or value < 0:
            self._fail(key, f"must be a whole number, 0 or more, not {value!r}")
        return value

    def _one_of(self, value: object, key: str, choices: list[str]) -> str | None:
        if value is not None and value not in choices:
            self._fail(key, f"must be one of {', '.join(choices)}, not {value!r}")
        return None if value is None else str(value)

    def _table(self, value: object, key: str, known: Collection[str]) -> dict[str, Any]:
        if not isinstance(value, dict):
            self._fail(key or "tokenloupe", "must be a table of keys and values")
        for name in value:
            if name not in known:
                (nearest,) = get_close_matches(name, known, n=1, cutoff=0)
                self._fail(f"{key}.{name}".lstrip("."), f"is not a setting; the nearest is `{nearest}`")
        return {name: item for name, item in value.items() if item is not None}

    def _fail(self, key: str, problem: str) -> NoReturn:
        raise TokenloupeError(f"{self._origin}: `{key}` {problem}") from None

"""The settings that hold for one file, once every layer has been asked."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tokenloupe.catalog.names import DEFAULT, resolve
from tokenloupe_server.config.layers import NO_SETTINGS, SettingsLayer, TokenizerChoice
from tokenloupe_server.config.patterns import matches
from tokenloupe_server.config.settings import Budget, ContextSettings, FileSettings, Settings, TokenLimit

T = TypeVar("T")

_DEFAULT_TOKENIZER = TokenizerChoice(DEFAULT, resolve(DEFAULT), "default")
_DEFAULT_MAX_FILE_SIZE = 50_000_000
_NO_BUDGET = Budget()
_NO_CONTEXT = ContextSettings()


@dataclass(frozen=True)
class ResolvedSettings:
    """The settings of one file."""

    tokenizer: TokenizerChoice
    reads_special_tokens: bool
    max_file_size: int
    budget: Budget
    growth: TokenLimit | None
    rules: Mapping[str, str]
    is_excluded: bool
    is_listed: bool
    """Whether a [[files]] entry asks for the file to be checked."""
    prompt: bool | None
    """What a [[files]] entry says that the file is, if one says."""
    context: ContextSettings
    context_tokenizer: TokenizerChoice | None


def resolve_settings(path: Path | None, layers: Sequence[SettingsLayer]) -> ResolvedSettings:
    """Return the settings of a file. Earlier layers win. `path` is absolute, or None for text that is in no file."""
    tokenizers: list[TokenizerChoice | None] = []
    budgets: list[Budget | None] = []
    entries: list[FileSettings] = []
    rule_tables: list[Mapping[str, str]] = []
    is_excluded = False
    for layer in layers:
        settings = layer.settings
        relative_path = _relative_path(path, layer) if settings.files or settings.exclude else None
        matching = [entry for entry in reversed(settings.files) if matches(entry.match, relative_path)]
        entries += matching
        is_excluded = is_excluded or matches(settings.exclude, relative_path)
        tables: list[FileSettings | Settings] = [*matching, settings]
        for table in tables:
            tokenizers.append(layer.tokenizers.get(table.tokenizer))
            budgets.append(table.budget)
            rule_tables.append(table.rules)

    special_tokens = _first((layer.settings.special_tokens for layer in layers), "text")
    context_layer = next((layer for layer in layers if layer.settings.context), NO_SETTINGS)
    context = context_layer.settings.context or _NO_CONTEXT
    return ResolvedSettings(
        tokenizer=_first(tokenizers, _DEFAULT_TOKENIZER),
        reads_special_tokens=special_tokens == "special",
        max_file_size=_first((layer.settings.max_file_size for layer in layers), _DEFAULT_MAX_FILE_SIZE),
        budget=_first(budgets, _NO_BUDGET),
        growth=_first((entry.growth for entry in entries), None),
        rules={rule: severity for table in reversed(rule_tables) for rule, severity in table.items()},
        is_excluded=is_excluded,
        is_listed=any(entry.takes_files for entry in entries),
        prompt=_first((entry.prompt for entry in entries), None),
        context=context,
        context_tokenizer=context_layer.tokenizers.get(context.tokenizer),
    )


def _relative_path(path: Path | None, layer: SettingsLayer) -> str | None:
    """Return a path from a layer's folder, or None if it is outside. It is done for each file, and pathlib is slow."""
    if path is None:
        return None
    depth = len(layer.folder.parts)
    is_inside = list(map(os.path.normcase, path.parts[:depth])) == list(map(os.path.normcase, layer.folder.parts))
    return "/".join(path.parts[depth:]) if depth and is_inside else None


def _first(values: Iterable[T | None], default: T) -> T:
    return next((value for value in values if value is not None), default)

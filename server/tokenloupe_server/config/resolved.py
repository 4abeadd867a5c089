"""The settings that hold for one file, once every source has had its say."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tokenloupe.catalog.names import DEFAULT, TokenizerSource
from tokenloupe_server.config.settings import Budget, Choice, Settings

T = TypeVar("T")

_DEFAULT_CHOICE = Choice(DEFAULT, TokenizerSource("ranked", DEFAULT), "default")
_MAX_FILE_SIZE = 50_000_000


@dataclass(frozen=True)
class ResolvedSettings:
    tokenizer: Choice
    special: bool
    max_file_size: int
    budget: Budget
    rules: Mapping[str, str]
    excluded: bool
    listed: bool
    """Whether a [[files]] entry matches."""


def profile_for(path: Path | None, sources: Sequence[Settings]) -> ResolvedSettings:
    """Earlier sources win. `path` is absolute, or None for text that is in no file."""

    def matches(patterns: tuple[str, ...], source: Settings) -> bool:
        if path is None or not patterns:
            return False
        from tokenloupe_server.config.patterns import verdict

        return bool(verdict(patterns, source.folder, path))

    entries = [[entry for entry in reversed(source.files) if matches(entry.match, source)] for source in sources]
    tokenizers, budgets = list[Choice | None](), list[Budget | None]()
    for source, matched in zip(sources, entries, strict=True):
        tokenizers += [*(entry.tokenizer for entry in matched), source.tokenizer]
        budgets += [*(entry.budget for entry in matched), source.budget]
    return ResolvedSettings(
        tokenizer=_first(tokenizers, _DEFAULT_CHOICE),
        special=_first((source.special_tokens for source in sources), "text") == "special",
        max_file_size=_first((source.max_file_size for source in sources), _MAX_FILE_SIZE),
        budget=_first(budgets, {}),
        rules={rule: severity for source in reversed(sources) for rule, severity in source.rules.items()},
        excluded=any(matches(source.exclude, source) for source in sources),
        listed=any(entries),
    )


def _first(values: Iterable[T | None], default: T) -> T:
    return next((value for value in values if value is not None), default)

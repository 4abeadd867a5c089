"""Writes the text of a project's first tokenloupe.toml."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import tomlkit

from tokenloupe.catalog.names import DEFAULT
from tokenloupe_server.project.settings.editing import pattern_for

if TYPE_CHECKING:
    from tokenloupe_server.analysis import PromptSize

_MOST_LISTED_SINGLY = 20

_OPENING = f"""\
# Settings for Tokenloupe. `tokenloupe check` fails when a limit is crossed.
# Each budget is in tokens, and starts a little above today's size.

tokenizer = "{DEFAULT}" # `tokenloupe tokenizers` lists the others
"""
_CONTEXT = """
# What the project adds to each coding agent's start. `tokenloupe check --since REV` also judges growth.
[context]
tokenizer = "{tokenizer}"
budget = {budget} # the largest start has {tokens:,} today
growth = "10%"
"""
_NO_PROMPTS = """
# No prompts were found. This is how to mark some files as prompts, and give each a budget in tokens:
#
# [[files]]
# match = ["templates/*.md"]
# prompt = true
# budget = 2000
"""


def starter_settings(prompts: Mapping[str, PromptSize], start: PromptSize | None) -> str:
    """Return settings that pass today, and fail when a prompt doubles. Paths are from the settings' folder."""
    text = _OPENING
    if start:
        text += _CONTEXT.format(tokenizer=DEFAULT, budget=budget_for(start), tokens=start.measure)
        text += _accepted(start.gaps)
    entries = [_entry(paths, [prompts[path] for path in paths]) for paths in _groups(prompts)]
    return text + ("".join(entries) or _NO_PROMPTS)


def budget_for(size: PromptSize) -> int:
    """Return a round number a tenth or a little more above a measure."""
    least = size.measure + max(10, math.ceil(size.measure / 10))
    step = max(10, 10 ** (len(str(least)) - 2))  # this keeps two leading digits
    return min(math.ceil(least / step) * step, _highest_budget(size))


def _highest_budget(size: PromptSize) -> int:
    """Return today's size plus half of the largest prompt, so that doubling that prompt fails."""
    return size.measure + size.prompt // 2


def _groups(prompts: Mapping[str, PromptSize]) -> list[list[str]]:
    """Return the paths of each entry. Where prompts are many, those of about one size share a budget."""
    is_many = len(prompts) > _MOST_LISTED_SINGLY
    # A prompt at the top, such as AGENTS.md, is read most often, so it keeps a budget of its own.
    shared = {path for path, size in prompts.items() if is_many and "/" in path and not size.gaps}
    groups: list[list[str]] = []
    for path in sorted(shared, key=lambda path: (-budget_for(prompts[path]), path)):
        if groups and budget_for(prompts[groups[-1][0]]) <= _highest_budget(prompts[path]):
            groups[-1].append(path)
        else:
            groups.append([path])
    return [[path] for path in sorted(prompts.keys() - shared)] + groups


def _entry(paths: Sequence[str], sizes: Sequence[PromptSize]) -> str:
    largest = max(size.measure for size in sizes)
    comment = f"{largest:,} today" if len(paths) == 1 else f"the largest has {largest:,} today"
    match = tomlkit.item([pattern_for(path) for path in sorted(paths)]).multiline(len(paths) > 1).as_string()
    return f"\n[[files]]\nmatch = {match}\nbudget = {budget_for(sizes[0])} # {comment}\n{_accepted(sizes[0].gaps)}"


def _accepted(gaps: Sequence[str]) -> str:
    if not gaps:
        return ""
    return f"accept-gaps = {tomlkit.item(list(gaps)).as_string()} # these cannot be counted; a new gap fails\n"

"""Writes the text of a project's first tokenloupe.toml."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

import tomlkit

from tokenloupe_server.config.editing import escaped, pattern_for

_MOST_LISTED_SINGLY = 20
_LEAST_PROMPTS_PER_EXCEPTION = 4

_OPENING = """\
# Settings for Tokenloupe. `tokenloupe check` fails when a file crosses its budget.

tokenizer = "{tokenizer}" # `tokenloupe tokenizers` lists the others
"""
_BUDGETS = """
# Each budget is in tokens, for each file that matches, and starts about a tenth above today's size.
"""
_NO_PROMPTS = """
# No prompts were found. This is how to mark some files as prompts, and give each a budget in tokens:
#
# [[files]]
# match = ["templates/*.md"]
# budget = 2000
"""


class _Group(NamedTuple):
    """The patterns of one entry, and the prompts that they match."""

    patterns: list[str]
    paths: list[str]


def starter_settings(tokenizer: str, tokens_by_prompt: Mapping[str, int], other_files: Iterable[str]) -> str:
    """Return settings with a budget for each prompt. Paths are from the settings' folder, with forward slashes."""
    opening = _OPENING.format(tokenizer=tokenizer)
    if not tokens_by_prompt:
        return opening + _NO_PROMPTS
    groups = []
    if len(tokens_by_prompt) > _MOST_LISTED_SINGLY:
        # A prompt at the top, such as AGENTS.md, is read most often, so it keeps a budget of its own.
        groups = list(_groups(sorted(path for path in tokens_by_prompt if "/" in path), other_files))
    grouped = {path for group in groups for path in group.paths}
    groups.sort(key=lambda group: -len(group.paths))
    groups += [_Group([pattern_for(path)], [path]) for path in sorted(tokens_by_prompt) if path not in grouped]

    # Later entries win, so an entry's budget is only for the files that no later one matches.
    entries = []
    taken: set[str] = set()
    for group in reversed(groups):
        counts = [tokens_by_prompt[path] for path in group.paths if path not in taken]
        taken.update(group.paths)
        if counts:
            entries.append(_entry(group.patterns, counts))
    return opening + _BUDGETS + "".join(reversed(entries))


def budget_above(tokens: int) -> int:
    """Return a round number that is a tenth or a little more above a count."""
    least = tokens + max(10, math.ceil(tokens / 10))
    step = max(10, 10 ** (len(str(least)) - 2))  # this keeps two leading digits
    return math.ceil(least / step) * step


def _entry(patterns: list[str], counts: list[int]) -> str:
    largest = max(counts)
    comment = f"{largest:,} today" if len(counts) == 1 else f"the largest of {len(counts):,} has {largest:,} today"
    match = tomlkit.item(patterns).multiline(len(patterns) > 2).as_string()
    return f"\n[[files]]\nmatch = {match}\nbudget = {budget_above(largest)} # {comment}\n"


def _groups(prompts: list[str], other_files: Iterable[str]) -> Iterator[_Group]:
    """Yield the prompts that can share a pattern. A match makes a prompt, so other files that fit are excepted."""
    prompts_by_pattern = _by_shared_pattern(prompts)
    others_by_pattern = _by_shared_pattern(other_files)
    covered: set[str] = set()
    for prompt in prompts:
        if prompt in covered:
            continue
        for pattern in _shared_patterns(prompt):
            members, exceptions = prompts_by_pattern[pattern], others_by_pattern[pattern]
            if len(members) > max(1, _LEAST_PROMPTS_PER_EXCEPTION * len(exceptions)):
                covered.update(members)
                yield _Group([pattern, *("!" + pattern_for(path) for path in exceptions)], members)
                break


def _by_shared_pattern(paths: Iterable[str]) -> dict[str, list[str]]:
    paths_by_pattern = defaultdict(list)
    for path in paths:
        for pattern in _shared_patterns(path):
            paths_by_pattern[pattern].append(path)
    return paths_by_pattern


def _shared_patterns(relative_path: str) -> Iterator[str]:
    """Yield the patterns that a file may share with others: its name, and its suffix in each folder above it."""
    path = PurePosixPath(relative_path)
    if path.stem.isupper():  # as in SKILL.md, where the name says what the file is
        yield f"**/{escaped(path.name)}"
    if path.suffix:
        for folder in reversed(path.parents[:-1]):
            yield f"/{escaped(str(folder))}/**/*{escaped(path.suffix)}"

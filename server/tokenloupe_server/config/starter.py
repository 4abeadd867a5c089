"""Writes the text of a project's first tokenloupe.toml."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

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


def starter_settings(tokenizer: str, tokens_by_prompt: Mapping[str, int], other_files: Iterable[str]) -> str:
    """Return settings with a budget for each prompt. Paths are from the settings' folder, with forward slashes."""
    opening = _OPENING.format(tokenizer=tokenizer)
    if not tokens_by_prompt:
        return opening + _NO_PROMPTS
    shared_entries, covered = [], set()
    if len(tokens_by_prompt) > _MOST_LISTED_SINGLY:
        for patterns, paths in _groups(sorted(tokens_by_prompt), other_files):
            largest = max(tokens_by_prompt[path] for path in paths)
            shared_entries.append(_entry(patterns, largest, f"the largest of {len(paths):,} has {largest:,} today"))
            covered.update(paths)
    single_entries = [
        _entry([pattern_for(path)], tokens, f"{tokens:,} today")
        for path, tokens in sorted(tokens_by_prompt.items())
        if path not in covered
    ]
    return opening + _BUDGETS + "".join(shared_entries + single_entries)


def budget_above(tokens: int) -> int:
    """Return a round number that is a tenth or a little more above a count."""
    least = tokens + max(10, math.ceil(tokens / 10))
    step = max(10, 10 ** (len(str(least)) - 2))  # this keeps two leading digits
    return math.ceil(least / step) * step


def _entry(patterns: list[str], tokens: int, comment: str) -> str:
    return f"\n[[files]]\nmatch = {tomlkit.item(patterns).as_string()}\nbudget = {budget_above(tokens)} # {comment}\n"


def _groups(prompts: list[str], other_files: Iterable[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Yield patterns that several prompts can share, with those prompts. A match makes a prompt, so no other fits."""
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
                yield [pattern, *("!" + pattern_for(path) for path in exceptions)], members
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
    yield f"**/{escaped(path.name)}"
    if path.suffix:
        for folder in reversed(path.parents[:-1]):
            yield f"/{escaped(str(folder))}/**/*{escaped(path.suffix)}"

"""Finds the files that a pattern in an agent's settings names."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from tokenloupe_server.agents.loader import Loader

_MOST_ALTERNATIVES = 1000


def matching_paths(loader: Loader, folder: Path, pattern: str) -> list[Path]:
    """Return the paths in order. `**` and braces work, and dot files match. Too many braces raise ValueError."""
    import bracex

    try:
        patterns = bracex.expand(pattern, limit=_MOST_ALTERNATIVES)
    except bracex.ExpansionLimitException as error:
        raise ValueError("its braces expand too far") from error
    paths = {path for each in patterns for path in _matches(loader, folder, Path(each).parts)}
    return sorted(paths)


def _matches(loader: Loader, folder: Path, steps: Sequence[str]) -> Iterator[Path]:
    if not steps:
        yield folder
        return
    step, *rest = steps
    if step == "**":
        below = list(loader.walk(folder))
        rest = rest or ["*"]
    elif set(step).isdisjoint("*?["):
        below = [Path(os.path.normpath(folder / step))]
    else:
        below = [folder / name for name in loader.repository.entries(folder) if fnmatchcase(name, step)]
    for each in below:
        yield from _matches(loader, each, rest)

"""Path patterns, written as in .gitignore."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

EVERY_FILE = "*"
"""A file name that is matched only by the patterns that take its whole folder."""

_PLAIN_PATH = re.compile(r"(/[\w.@+-]+)+")


@lru_cache(maxsize=1024)
def compile_patterns(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    """Return the compiled patterns, or raise ValueError for one that is not valid."""
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns)
    except re.error as error:
        raise ValueError(f"invalid pattern: {error}") from error


def matches(patterns: tuple[str, ...], relative_path: str | None) -> bool:
    """Return whether the patterns take a path, written with forward slashes. None is a path outside their folder."""
    if relative_path is None or not patterns:
        return False
    if (paths := _plain_paths(patterns)) is not None:
        return f"/{relative_path}/".startswith(paths)
    return bool(compile_patterns(patterns).check_file(relative_path).include)


@lru_cache(maxsize=1024)
def _plain_paths(patterns: tuple[str, ...]) -> tuple[str, ...] | None:
    """Return the patterns, each with a closing slash, if all are plain paths. `init` writes thousands of those."""
    is_plain = all(_PLAIN_PATH.fullmatch(pattern) for pattern in patterns)
    return tuple(f"{pattern}/" for pattern in patterns) if is_plain else None

"""Path patterns, written as in .gitignore."""

import re
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec


@lru_cache(maxsize=256)
def compile_patterns(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns)
    except re.error as error:
        raise ValueError(f"invalid pattern: {error}") from error


def verdict(patterns: tuple[str, ...], folder: Path, path: Path, is_folder: bool = False) -> bool | None:
    """True if the patterns match, False if one with `!` takes the path back, and None if they are silent."""
    if not path.is_relative_to(folder):
        return None
    return compile_patterns(patterns).check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include

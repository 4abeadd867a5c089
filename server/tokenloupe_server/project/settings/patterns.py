"""Path patterns, written as in .gitignore."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

EVERY_FILE = "*"
"""A file name that is matched only by the patterns that take its whole folder."""
UNKNOWN_FILES = "**"
"""A file name that stands for the files of a folder that cannot be read."""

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


def may_match_inside(patterns: tuple[str, ...], folder: str) -> bool:
    """Return whether the patterns may take a file somewhere in a folder whose files are unknown."""
    for pattern in reversed(patterns):
        if matches((pattern.removeprefix("!"),), f"{folder}/{EVERY_FILE}"):
            return not pattern.startswith("!")
        if not pattern.startswith("!") and _leads_into(pattern.removeprefix("./"), folder):
            return True
    return False


def _leads_into(pattern: str, folder: str) -> bool:
    if "/" not in pattern.rstrip("/"):
        return True  # it matches at any depth
    for pattern_part, folder_part in zip(pattern.strip("/").split("/"), folder.split("/"), strict=False):
        if pattern_part == "**":
            return True
        if not fnmatchcase(folder_part, pattern_part):
            return False
    return True


@lru_cache(maxsize=1024)
def _plain_paths(patterns: tuple[str, ...]) -> tuple[str, ...] | None:
    """Return the patterns, each with a closing slash, if all are plain paths. `init` writes thousands of those."""
    is_plain = all(_PLAIN_PATH.fullmatch(pattern) for pattern in patterns)
    return tuple(f"{pattern}/" for pattern in patterns) if is_plain else None

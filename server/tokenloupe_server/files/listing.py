"""The files below a folder that git would not ignore."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from tokenloupe_server.config.patterns import compile_patterns, verdict

_Ignores = list[tuple[Path, tuple[str, ...]]]


def walk(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """In order of name, spelled from `folder` as given. Links to folders are not followed."""
    absolute = folder.resolve()
    root = next((parent for parent in (absolute, *absolute.parents) if (parent / ".git").exists()), absolute)
    ignores = [(root, _patterns(root / ".git" / "info" / "exclude"))]
    above = [parent for parent in reversed(absolute.parents) if parent.is_relative_to(root)]
    ignores += [(parent, _patterns(parent / ".gitignore")) for parent in above]
    # Whoever names an ignored folder wants it read.
    yield from _walk(folder, absolute, [] if above and _is_ignored(absolute, True, ignores) else ignores, on_error)


def _walk(spelled: Path, folder: Path, ignores: _Ignores, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    ignores = [*ignores, (folder, _patterns(folder / ".gitignore"))]
    try:
        with os.scandir(spelled) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        on_error(error)
        return
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.name == ".git" or _is_ignored(folder / entry.name, is_folder, ignores):
            continue
        if is_folder:
            yield from _walk(spelled / entry.name, folder / entry.name, ignores, on_error)
        elif os.path.isfile(entry.path):
            yield spelled / entry.name


def _is_ignored(path: Path, is_folder: bool, ignores: _Ignores) -> bool:
    verdicts = (verdict(patterns, folder, path, is_folder) for folder, patterns in reversed(ignores) if patterns)
    return next((said for said in verdicts if said is not None), False)


def _patterns(file: Path) -> tuple[str, ...]:
    try:
        return tuple(filter(_is_valid, file.read_text(encoding="utf-8-sig", errors="replace").splitlines()))
    except OSError:
        return ()


def _is_valid(pattern: str) -> bool:
    """Git passes over a pattern that it cannot read."""
    try:
        compile_patterns((pattern,))
    except ValueError:
        return False
    return True

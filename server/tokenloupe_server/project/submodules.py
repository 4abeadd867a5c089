"""Asks git which submodules a repository has, and where they are."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tokenloupe_server.project.git import GitError, repository_root, run_git

GITMODULES = ".gitmodules"


def submodule_folders(root: Path, commit: str | None = None) -> dict[str, Path]:
    """Return the folder of each submodule, today or at a commit. The key is its name, which a move does not change."""
    if commit is None and not os.path.isfile(root / GITMODULES):
        return {}
    source = ("--blob", f"{commit}:{GITMODULES}") if commit else ("--file", GITMODULES)
    folders = {}
    for field in run_git(root, "config", "-z", *source, "--get-regexp", r"^submodule\..*\.path$").fields():
        name, _, path = field.partition("\n")
        folder = root / path
        # The file may name any path, so one that holds a link or leads out is passed over.
        if root in folder.parents and Path(os.path.realpath(folder)) == folder:
            folders[name] = folder
    return folders


def checked_out_submodules(root: Path) -> Iterator[Path]:
    """Yield the folder of each submodule that is checked out, at any depth."""
    for folder in submodule_folders(root).values():
        if os.path.exists(folder / ".git"):
            yield folder
            yield from checked_out_submodules(folder)


def is_absent_submodule(folder: Path) -> bool:
    """Return whether a folder is the place of a submodule that is not checked out."""
    root = repository_root(folder)
    with suppress(GitError):
        return root is not None and folder in submodule_folders(root).values()
    return False


def is_submodule(root: Path) -> bool:
    """Return whether a repository is a submodule of the one around it."""
    if repository_root(root.parent) is None:
        return False
    return bool(run_git(root, "rev-parse", "--show-superproject-working-tree").line())

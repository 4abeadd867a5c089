"""Finds the other names that links give to a file."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tokenloupe_server.project.git import GitError, run_git
from tokenloupe_server.project.listing import real_path

LINK_MODE = "120000"


def links_by_target(root: Path) -> dict[Path, list[Path]]:
    """Return the links that git tracks below a folder, by the real path that each leads to."""
    links = defaultdict(list)
    with suppress(GitError):  # outside a repository, none are known
        for field in run_git(root, "ls-files", "-z", "--stage").fields():
            if field.startswith(LINK_MODE):
                link = root / field.partition("\t")[2]
                links[real_path(link)].append(link)
    return dict(links)


def all_names(real_file: Path, links: Mapping[Path, Sequence[Path]]) -> list[Path]:
    """Return a file's real path, and then its names through links to it or to a folder above it."""
    names = [real_file]
    used = set()  # links may form a loop, so each target is followed once
    for name in names:
        for target in (name, *name.parents):
            if target in links and target not in used:
                used.add(target)
                names += [link / name.relative_to(target) for link in links[target] if target not in link.parents]
    return names

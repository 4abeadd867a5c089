"""A file as git had it."""

import os
import shutil
import subprocess
from functools import lru_cache
from pathlib import Path

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.files.reading import decode, too_large

_SECONDS = 20
# Reading history must never reach the network.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_LFS_SKIP_SMUDGE": "1", "GIT_TERMINAL_PROMPT": "0"}


def find_commit(folder: Path, revision: str) -> str | None:
    """None outside a repository, or without git. A revision that the repository lacks is an error."""
    if _git(folder, "rev-parse", "--git-dir") is None:
        return None
    commit = _git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if commit is None:
        raise TokenloupeError(f"git knows no revision {revision!r}")
    return commit.decode().strip()


def find_blob(path: Path, commit: str) -> str | None:
    """Git's name for the file in that commit. It follows a staged rename, and is None if one took the file away."""
    told = os.fsdecode(_git(path.parent, "rev-parse", "--git-path", "index", "--show-prefix") or b"")
    index, _, folder = told.removesuffix("\n").partition("\n")
    try:
        index_file = (path.parent / index).resolve()
        old_names = _renames(index_file.parent, commit, index_file.stat().st_mtime_ns)
    except OSError:  # nothing is staged
        old_names = {}
    if (name := folder + path.name) in old_names:
        return f"{commit}:{old_names[name]}"
    return None if name in old_names.values() else f"{commit}:./{path.name}"


def text_at(path: Path, blob: str | None, limit: int, has_crlf: bool, encoding: str | None = None) -> str:
    """Empty if the file did not exist then. `has_crlf` is true of the file now."""
    size = blob and _git(path.parent, "cat-file", "-s", blob)
    if not blob or not size:
        return ""
    name = f"{path} at {blob[:8]}"
    if int(size) > limit:
        raise TokenloupeError(f"{name}: {too_large(int(size), limit)}")
    # Git may store LF and check out CRLF. That is no change, so take the file as a checkout would write it.
    data = _git(path.parent, "cat-file", "--filters" if has_crlf else "blob", blob)
    if data is None:
        raise TokenloupeError(f"git cannot read {name}")
    return decode(data, name, encoding).text


@lru_cache(maxsize=4)
def _renames(git_folder: Path, commit: str, _staged_at: int) -> dict[str, str]:
    """Old paths by new. Finding them compares files across the repository, so it is not done for each file."""
    listed = _git(git_folder, "diff-index", "--cached", "-M", "--diff-filter=R", "--name-status", "-z", commit, "--")
    fields = os.fsdecode(listed or b"").split("\0")
    return dict(zip(fields[2::3], fields[1::3], strict=True))


def _git(folder: Path, *arguments: str) -> bytes | None:
    git = shutil.which("git")
    if git is None:
        return None
    try:
        done = subprocess.run(
            [git, "-C", folder, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            env=os.environ | _OFFLINE,
        )
    except subprocess.TimeoutExpired as error:
        raise TokenloupeError(f"git did not answer in {_SECONDS} seconds") from error
    return done.stdout if done.returncode == 0 else None

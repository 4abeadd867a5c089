"""A file as git had it."""

import os
import shutil
import subprocess
from pathlib import Path

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.project.reading import decode, too_large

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


def text_at(path: Path, commit: str, limit: int, has_crlf: bool, encoding: str | None = None) -> str:
    """Under its name of then, and empty if it did not exist. `has_crlf` is true of the file now."""
    blob, name = f"{commit}:./{path.name}", f"{path} at {commit[:8]}"
    size = _git(path.parent, "cat-file", "-s", blob)
    if size is None and (old_path := _renamed_from(path, commit)):
        blob = f"{commit}:{old_path}"
        size = _git(path.parent, "cat-file", "-s", blob)
    if size is None:
        return ""
    if int(size) > limit:
        raise TokenloupeError(f"{name}: {too_large(int(size), limit)}")
    # Git may store LF and check out CRLF. That is no change, so take the file as a checkout would write it.
    data = _git(path.parent, "cat-file", "--filters" if has_crlf else "blob", blob)
    if data is None:
        raise TokenloupeError(f"git cannot read {name}")
    return decode(data, name, encoding).text


def _renamed_from(path: Path, commit: str) -> str | None:
    """From the top of the repository. Git knows of a rename once it is staged."""
    listed = _git(path.parent, "diff-index", "--cached", "-M", "--diff-filter=R", "--name-status", "-z", commit, "--")
    if not listed:
        return None
    fields = os.fsdecode(listed).split("\0")
    folder = os.fsdecode(_git(path.parent, "rev-parse", "--show-prefix") or b"").removesuffix("\n")
    return dict(zip(fields[2::3], fields[1::3], strict=True)).get(folder + path.name)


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

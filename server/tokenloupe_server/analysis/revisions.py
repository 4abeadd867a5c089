"""The revision that --since names."""

from pathlib import Path
from typing import TYPE_CHECKING

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.analysis.workspace import Workspace

if TYPE_CHECKING:
    from tokenloupe_server.files.history import Revision


def required_revision(workspace: Workspace, folder: Path, name: str) -> "Revision":
    """Return a revision of the repository that holds a folder, or raise if there is none."""
    revision = workspace.revision(folder, name)
    if revision is None:
        raise TokenloupeError(f"--since needs a git repository, and {folder} is in none")
    return revision

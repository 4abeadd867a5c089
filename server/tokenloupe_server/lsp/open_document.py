"""An open document: its newest snapshot, and what the features remember about it."""

import asyncio
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from lsprotocol import types
from pygls.uris import to_fs_path

from tokenloupe_server.analysis.changes import ChangeCounter
from tokenloupe_server.analysis.findings import Finding
from tokenloupe_server.lsp.context_state import ShownContext
from tokenloupe_server.lsp.protocol import RequestError
from tokenloupe_server.lsp.snapshot import Snapshot

T = TypeVar("T")

CELL_SCHEME = "vscode-notebook-cell"


def path_of(uri: str) -> Path | None:
    """Return the path behind a URI. A notebook cell has its notebook's, and an untitled buffer has none."""
    parts = urlsplit(uri)
    if parts.scheme not in ("file", CELL_SCHEME):
        return None
    host = parts.netloc if parts.scheme == "file" else ""
    path = to_fs_path(f"file://{host}{parts.path}")
    if not path or "\0" in path:
        return None
    drive, rest = os.path.splitdrive(os.path.normpath(path))
    # Editors and pygls write c:, where Windows and the command line write C:.
    return Path(drive.upper() + rest if drive.endswith(":") else drive + rest)


@dataclass
class OpenDocument:
    """A document that the editor has open."""

    uri: str
    snapshot: Snapshot
    changes: ChangeCounter | None
    """None unless the document is a file of its own."""
    viewed_line: int = 0
    edited_line: int | None = None
    checking: "asyncio.Task[None] | None" = None
    checked_lines: list[int] = field(default_factory=list)
    """The lines around which a long document is being checked, or last was."""
    findings: tuple[Snapshot, list[Finding]] | None = None
    """The last findings that were published, and the snapshot that they are in."""
    context: ShownContext = field(default_factory=ShownContext)
    _pending: "set[asyncio.Future[Any]]" = field(default_factory=set)

    @property
    def is_file(self) -> bool:
        return self.uri.startswith("file:")

    def while_current(self, future: "asyncio.Future[T]") -> "asyncio.Future[T]":
        """Mark an answer as of no use once the text changes."""
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    def drop_stale_work(self) -> None:
        """End the work on earlier snapshots."""
        for future in self._pending:
            if not future.done():
                future.set_exception(RequestError(types.LSPErrorCodes.ContentModified, "the document has changed"))
        if self.checking:
            self.checking.cancel()

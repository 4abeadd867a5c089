"""An open document: its newest snapshot, and what the features remember about it."""

import asyncio
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from lsprotocol import types
from pygls.uris import to_fs_path

from tokenloupe_server.lsp.protocol import RequestError
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.rules.base import Finding

T = TypeVar("T")


def path_of(uri: str) -> Path | None:
    """A notebook cell has its notebook's path, and an untitled buffer has none."""
    parts = urlsplit(uri)
    if parts.scheme not in ("file", "vscode-notebook-cell"):
        return None
    host = parts.netloc if parts.scheme == "file" else ""
    path = to_fs_path(f"file://{host}{parts.path}")
    return Path(os.path.normpath(path)) if path and "\0" not in path else None


@dataclass
class Document:
    uri: str
    path: Path | None
    snapshot: Snapshot
    viewed_line: int = 0
    edited_line: int | None = None
    checking: "asyncio.Task[None] | None" = None
    checked_lines: list[int] = field(default_factory=list)
    """The lines around which a long document is being checked, or last was."""
    findings: tuple[Snapshot, list[Finding]] | None = None
    memos: dict[str, Any] = field(default_factory=dict)
    """What a feature keeps between requests, by the feature's name."""
    _pending: "set[asyncio.Future[Any]]" = field(default_factory=set)

    def while_current(self, future: "asyncio.Future[T]") -> "asyncio.Future[T]":
        """Marks an answer as of no use once the text changes."""
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    def drop_stale_work(self) -> None:
        for future in self._pending:
            if not future.done():
                future.set_exception(RequestError(types.LSPErrorCodes.ContentModified, "the document has changed"))
        if self.checking:
            self.checking.cancel()

"""How a document's count has changed since a git revision."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tokenloupe.engines.base import Engine
from tokenloupe.errors import TokenloupeError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.workspace import Workspace

if TYPE_CHECKING:
    from tokenloupe_server.files.history import Revision


class _OldCount(NamedTuple):
    revision: "Revision"
    engine: Engine
    tokens: int | None
    """None if git ignores the file, so that it has no past."""


class ChangeCounter:
    """Counts one file's change. It remembers the old count, because an editor asks again at every key."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: _OldCount | None = None

    def since(self, document: Document, revision_name: str) -> int | None:
        """Return the document's count, less its count at a revision. Return None outside a repository.

        A new file counts in full, and one that git ignores has not changed.
        """
        if document.path is None:
            raise TokenloupeError("--since needs a file")
        revision = self._workspace.revision(document.path.resolve().parent, revision_name)
        if revision is None:
            return None
        known, engine = self._known, document.text.engine
        if known is None or known.revision != revision or known.engine is not engine:
            known = self._known = _OldCount(revision, engine, self._count_then(revision, document, document.path))
        return 0 if known.tokens is None else document.text.count() - known.tokens

    def _count_then(self, revision: "Revision", document: Document, path: Path) -> int | None:
        text = revision.text_of(path, document.settings.max_file_size, self._workspace.flags.encoding)
        if text is None:
            return None if revision.is_ignored(path) else 0
        return IndexedText(text, document.text.engine).count()

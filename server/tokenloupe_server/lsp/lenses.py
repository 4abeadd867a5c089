"""Code lenses: the file's total, each section's share, and what a saved request costs."""

from lsprotocol import types

from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.lenses import lenses_of
from tokenloupe_server.lsp import context
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.render.lenses import lens_titles
from tokenloupe_server.render.records import Record


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_CODE_LENS)(_request)


def _request(server: Server, params: types.CodeLensParams) -> object:
    opened = server.documents.get(params.text_document.uri)
    if opened is None:
        return None
    document, line = opened.snapshot.document, opened.viewed_line
    # What agents load comes first: a narrow editor cuts off the rest, and the status bar has the file's total too.
    return server.ask(opened, lambda: context.lenses(server, opened, document) + _lenses(server, document, line))


def _lenses(server: Server, document: Document, viewed_line: int) -> list[Record]:
    return [_label(line, title) for line, title in lens_titles(lenses_of(server.project, document, viewed_line))]


def _label(line: int, title: str) -> Record:
    """Return a lens that has no command, and so is only a label."""
    start = {"line": line, "character": 0}
    return {"range": {"start": start, "end": start}, "command": {"title": title, "command": ""}}

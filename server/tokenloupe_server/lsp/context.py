"""What coding agents load, in the editor: links on imports, a command, and the Context view."""

from functools import partial

from lsprotocol import types

from tokenloupe_server.analysis import Answer, Document
from tokenloupe_server.lsp.open_document import OpenDocument, file_at
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.render.context import context_view, shares_line
from tokenloupe_server.render.records import Record

SHOW_FIGURES = "tokenloupe.context"


def register(server: Server) -> None:
    server.document_feature(types.TEXT_DOCUMENT_DOCUMENT_LINK, _links)
    server.feature("tokenloupe/context")(_view)
    server.command(SHOW_FIGURES)(_show_figures)


def commands(server: Server, uri: str, document: Document) -> list[types.Command]:
    """Return the code action that shows the lens's figures, for editors without lenses. It may read files."""
    if not server.editor.agent_shares(document):
        return []
    return [types.Command("Tokenloupe: show what agents load", SHOW_FIGURES, arguments=[uri])]


def _show_figures(server: Server, uri: object) -> object:
    document = server.document(uri).snapshot.document

    async def answer() -> None:
        shares = await server.background.run(partial(server.editor.agent_shares, document))
        server.show(shares_line(shares) if shares else "no coding agent loads this file")

    return server.start_task(answer())


def _links(server: Server, opened: OpenDocument, params: types.DocumentLinkParams) -> object:
    snapshot = opened.snapshot

    def work() -> list[types.DocumentLink]:
        links = server.editor.import_links(snapshot.document)
        return [types.DocumentLink(snapshot.range(*span), target.as_uri()) for span, target in links]

    return server.ask(opened, work)


def _view(server: Server, params: Record) -> object:
    path = file_at(params.get("uri"))

    def work() -> Record:
        server.context_view = answer = Answer(partial(server.editor.context, path))
        return context_view(answer.value, path.resolve())

    return server.background.run(work)

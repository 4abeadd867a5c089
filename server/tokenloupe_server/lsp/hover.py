"""Hover: a word's pieces, and the cost of its string or section."""

from functools import partial

from lsprotocol import types

from tokenloupe_server.lsp import diagnostics
from tokenloupe_server.lsp.open_document import OpenDocument
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot


def register(server: Server) -> None:
    server.document_feature(types.TEXT_DOCUMENT_HOVER, _request)


def _request(server: Server, opened: OpenDocument, params: types.HoverParams) -> object:
    diagnostics.follow_view(server, opened, params.position.line)
    formats = server.supports("text_document.hover.content_format") or []
    kind = next((each for each in formats if isinstance(each, types.MarkupKind)), types.MarkupKind.PlainText)
    return server.ask(opened, partial(_hover, server, opened.snapshot, params.position, kind))


def _hover(server: Server, snapshot: Snapshot, position: types.Position, kind: types.MarkupKind) -> types.Hover | None:
    from tokenloupe_server.render.hover import word_hover

    hover = server.editor.hover(snapshot.document, snapshot.offset(position))
    if hover is None:
        return None
    shown = word_hover(hover, markdown=kind == types.MarkupKind.Markdown)
    return types.Hover(types.MarkupContent(kind, shown), snapshot.range(*hover.span))

"""What the VS Code client needs for the explorer and for colouring tokens. These requests are private to it."""

from functools import partial

from lsprotocol import types

from tokenloupe_server.analysis import width
from tokenloupe_server.lsp.protocol import invalid
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.lsp.status import document_or_default, target
from tokenloupe_server.render.explorer.data import view_data
from tokenloupe_server.render.records import Record
from tokenloupe_server.span import Span


def register(server: Server) -> None:
    server.feature("tokenloupe/page")(_page)
    server.feature("tokenloupe/view")(_view)
    server.feature("tokenloupe/locate")(_locate)
    server.feature("tokenloupe/boundaries")(_boundaries)


def _page(server: Server, params: object) -> str:
    from tokenloupe_server.render.explorer.page import panel_page  # hashlib, which it needs, takes 2 MB

    return panel_page()


def _view(server: Server, params: Record) -> object:
    """Answer with a view of an example's `text`, or of a document or a range: from `start`, or else from `position`."""
    if not isinstance(params.get("view"), str):
        raise invalid("expected the name of a view")
    editor, name, start = server.editor, params["view"], server.optional(params.get("start"), int)
    if isinstance(params.get("text"), str):
        example = editor.documents.new(params["text"], document_or_default(server, params).path, None, "")
        return server.background.run(lambda: view_data(editor.view(example, name, None, start, None)))

    opened, selection = target(server, params)
    document = opened.snapshot.document
    position = server.optional(params.get("position"), types.Position)
    cursor = opened.snapshot.offset(position) if position else None
    return server.ask(opened, lambda: view_data(editor.view(document, name, selection, start, cursor)))


def _locate(server: Server, params: Record) -> types.Range:
    """Answer with where a token's bytes stand in the editor."""
    opened, selection = target(server, params)
    start = server.protocol.structure(params.get("start"), int)
    end = server.protocol.structure(params.get("end"), int)
    return opened.snapshot.range(*server.editor.span_of_bytes(opened.snapshot.document, selection, start, end))


def _boundaries(server: Server, params: Record) -> object:
    opened, span = target(server, params)
    if span is None:
        raise invalid("expected a range")
    return server.ask(opened, partial(_token_ranges, server, opened.snapshot, span))


def _token_ranges(server: Server, snapshot: Snapshot, span: Span) -> list[list[int]]:
    """Return each token's line, its columns, and whether it is unknown."""
    ranges = []
    for token in server.editor.token_ranges(snapshot.document, span):
        position = snapshot.position(token.start)
        end = position.character + width(token.text, snapshot.unit)
        ranges.append([position.line, position.character, end, token.is_unknown])
    return ranges

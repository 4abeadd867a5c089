"""What the VS Code client needs for the explorer and for colouring tokens. These requests are private to it."""

from functools import partial
from typing import Any

from lsprotocol import types

from tokenloupe_server.analysis import explorer
from tokenloupe_server.analysis.document import width
from tokenloupe_server.lsp.protocol import invalid
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.lsp.status import document_or_default, target
from tokenloupe_server.render.explorer.data import VIEWS, view_data
from tokenloupe_server.render.records import Record
from tokenloupe_server.span import Span


def register(server: Server) -> None:
    server.feature("tokenloupe/page")(_page)
    server.feature("tokenloupe/view")(_view)
    server.feature("tokenloupe/locate")(_locate)
    server.feature("tokenloupe/boundaries")(_boundaries)


def _page(server: Server, params: object) -> str:
    from tokenloupe_server.render.explorer.page import panel_page  # its hashing takes 2 MB

    return panel_page()


def _view(server: Server, params: Any) -> object:
    """Answer with a view of an example's `text`, or of a document or a range: from `start`, or else from `position`."""
    if not isinstance(params, dict) or params.get("view") not in list(VIEWS):
        raise invalid("expected the name of a view")
    view = params["view"]
    workspace = server.project
    start = server.optional(params.get("start"), int)
    if isinstance(params.get("text"), str):
        document = document_or_default(server, params)
        example = explorer.explore_example(workspace, document, params["text"], start or 0)
        return server.background.run(partial(view_data, view, example))

    opened, selection = target(server, params)
    snapshot = opened.snapshot
    position = server.optional(params.get("position"), types.Position)

    def document_data() -> Record:
        document = snapshot.document
        if start is not None or position is None:
            explored = explorer.explore_from(workspace, document, selection, start or 0)
        elif selection:
            in_selection = snapshot.offset(position) - selection.start if view == "steps" else 0
            explored = explorer.explore_from(workspace, document, selection, in_selection)
        else:
            explored = explorer.explore_near(workspace, document, snapshot.offset(position), view == "steps")
        return view_data(view, explored)

    return server.ask(opened, document_data)


def _locate(server: Server, params: Any) -> types.Range:
    """Answer with where a token's bytes stand in the editor."""
    opened, selection = target(server, params)
    start = server.protocol.structure(params.get("start"), int)
    end = server.protocol.structure(params.get("end"), int)
    return opened.snapshot.range(*explorer.span_of_bytes(opened.snapshot.document, selection, start, end))


def _boundaries(server: Server, params: Any) -> object:
    opened, span = target(server, params)
    if span is None:
        raise invalid("expected a range")
    return server.ask(opened, partial(_token_ranges, opened.snapshot, span))


def _token_ranges(snapshot: Snapshot, span: Span) -> list[list[int]]:
    """Return each token's line, its columns, and whether it is unknown."""
    ranges = []
    for token in explorer.token_ranges(snapshot.document, span):
        position = snapshot.position(token.start)
        end = position.character + width(token.text, snapshot.unit)
        ranges.append([position.line, position.character, end, token.is_unknown])
    return ranges

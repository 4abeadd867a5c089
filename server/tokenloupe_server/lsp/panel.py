"""What the VS Code client needs for the explorer and for colouring tokens. These requests are private to it."""

from functools import partial
from itertools import islice
from typing import Any

from lsprotocol import types

from tokenloupe.catalog.names import resolve
from tokenloupe.text.block import Extent
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import LINE_END
from tokenloupe_server.lsp.hover import place_at
from tokenloupe_server.lsp.protocol import invalid
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.lsp.status import target
from tokenloupe_server.lsp.tokenizing import engine_for
from tokenloupe_server.render.explorer.data import VIEWS, WINDOW_TOKENS, Subject, view_data
from tokenloupe_server.render.explorer.page import panel_page
from tokenloupe_server.render.records import Record
from tokenloupe_server.render.words import characters_of

_MOST_COLOURED = 8000


def register(server: Server) -> None:
    server.feature("tokenloupe/page")(lambda _: panel_page())
    server.feature("tokenloupe/view")(_view)
    server.feature("tokenloupe/locate")(_locate)
    server.feature("tokenloupe/boundaries")(_boundaries)


def _view(server: Server, params: Any) -> object:
    """Of an example's `text`, or else of a document or a range of it: from `start`, or else from `position`."""
    if not isinstance(params, dict) or params.get("view") not in list(VIEWS):
        raise invalid("expected the name of a view")
    view, start = params["view"], server.optional(params.get("start"), int)

    def data(text: IndexedText, start: int) -> Record:
        special = text.engine.reads_control_tokens
        return view_data(view, Subject(text, start, lambda name: server.shelf.load(resolve(name), special)))

    if isinstance(params.get("text"), str):
        document = server.documents.get(str(params.get("uri")))
        engine = engine_for(server, document.snapshot.profile if document else server.sources.profile(None))
        return server.background.run(partial(data, IndexedText(params["text"], engine), start or 0))

    document, selection = target(server, params)
    snapshot, position = document.snapshot, server.optional(params.get("position"), types.Position)

    def document_data() -> Record:
        text = snapshot.selected(selection)
        if start is not None or selection or position is None:
            return data(text, max(0, min(start or 0, len(text))))
        if view == "steps" and (place := place_at(snapshot, position)) and place.offset < len(place.text):
            return data(place.text, place.offset)
        fits = len(text) < 2 * WINDOW_TOKENS or (len(text) < 10 * WINDOW_TOKENS and _has_few_tokens(text))
        return data(text, 0 if fits else text.index.line_start(position.line))

    return document.while_current(server.background.run(document_data))


def _has_few_tokens(text: IndexedText) -> bool:
    return text.engine.family in ("estimate", "none") or text.count() <= WINDOW_TOKENS


def _locate(server: Server, params: Any) -> types.Range:
    """From a token's bytes, in a document or a range of it, to where they stand in the editor."""
    document, selection = target(server, params)
    snapshot = document.snapshot
    base = snapshot.text.index.extent_to(snapshot.span(selection)[0]).bytes if selection else 0
    start, end = (base + server.protocol.structure(params.get(edge), int) for edge in ("start", "end"))
    return snapshot.range(*characters_of(snapshot.text, start, end))


def _boundaries(server: Server, params: Any) -> object:
    document, where = target(server, params)
    if where is None:
        raise invalid("expected a range")
    return document.while_current(server.background.run(partial(_token_ranges, document.snapshot, where)))


def _token_ranges(snapshot: Snapshot, where: types.Range) -> list[list[int]]:
    """For each token: its line, its columns, and whether it is unknown. It is cut at the end of its line."""
    text, ranges = snapshot.text, []
    for token in islice(text.tokens(*snapshot.span(where)), _MOST_COLOURED):
        start, end = characters_of(text, token.start, token.end)
        position, shown = snapshot.position(start), LINE_END.split(text.index.slice(start, end))[0]
        width = Extent.of(shown)[snapshot.unit]
        ranges.append([position.line, position.character, position.character + width, token.unknown])
    return ranges

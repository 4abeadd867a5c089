"""What the VS Code client shows in its status bar and its picker. These requests are private to that client."""

from typing import Any

from lsprotocol import types

from tokenloupe_server.analysis.document import Span
from tokenloupe_server.analysis.status import status_of
from tokenloupe_server.lsp.open_document import OpenDocument
from tokenloupe_server.lsp.protocol import invalid
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.render.figures import statistics_text
from tokenloupe_server.render.records import Record
from tokenloupe_server.render.status import status_record


def register(server: Server) -> None:
    server.feature("tokenloupe/status")(_status)
    server.feature("tokenloupe/statistics")(_statistics)
    server.feature("tokenloupe/tokenizers")(_tokenizers)


def target(server: Server, params: Any) -> tuple[OpenDocument, Span | None]:
    """Return the document and the range that a private request is about."""
    if not isinstance(params, dict):
        raise invalid("expected an object with a uri")
    opened = server.document(params.get("uri"))
    return opened, opened.snapshot.optional_span(server.optional(params.get("range"), types.Range))


def _status(server: Server, params: Any) -> object:
    opened, selection = target(server, params)
    document = opened.snapshot.document
    return server.ask(opened, lambda: status_record(status_of(document, selection, opened.changes)))


def _statistics(server: Server, params: Any) -> object:
    opened, selection = target(server, params)
    document = opened.snapshot.document
    return server.background.run(lambda: statistics_text(document.statistics(selection), document.tokenizer))


def _tokenizers(server: Server, params: object) -> object:
    def listed() -> list[Record]:
        from tokenloupe_server.render.listing import tokenizer_records

        return tokenizer_records()

    return server.background.run(listed)

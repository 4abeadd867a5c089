"""What the VS Code client shows in its status bar and its picker. These requests are private to that client."""

import time
from functools import partial
from typing import Any, NamedTuple

from lsprotocol import types

from tokenloupe.engines.base import Engine
from tokenloupe.errors import NotCountedError, TokenloupeError
from tokenloupe.reports.statistics import text_statistics
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.files.history import find_blob, find_commit, text_at
from tokenloupe_server.lsp.document import Document
from tokenloupe_server.lsp.protocol import invalid
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.render.figures import statistics
from tokenloupe_server.render.records import Record
from tokenloupe_server.rules.over_budget import used

_HEAD_SECONDS = 3


class _Head(NamedTuple):
    asked_at: float
    engine: Engine
    blob: str | None
    tokens: int | None


def register(server: Server) -> None:
    server.feature("tokenloupe/status")(_status)
    server.feature("tokenloupe/statistics")(_statistics)
    server.feature("tokenloupe/tokenizers")(_tokenizers)


def target(server: Server, params: Any) -> tuple[Document, types.Range | None]:
    """The document and the range that a private request is about."""
    if not isinstance(params, dict):
        raise invalid("expected an object with a uri")
    return server.document(params.get("uri")), server.optional(params.get("range"), types.Range)


def _status(server: Server, params: Any) -> object:
    document, selection = target(server, params)
    # A repository's own configuration can make git run programs.
    with_git = server.sources.trusted and document.uri.startswith("file:")
    return document.while_current(
        server.background.run(partial(_figures, document, document.snapshot, selection, with_git))
    )


def _figures(document: Document, snapshot: Snapshot, selection: types.Range | None, with_git: bool) -> Record:
    text, judged = snapshot.text, snapshot.judged.text
    about = {
        "tokenizer": text.engine.name,
        "origin": snapshot.profile.tokenizer.origin,
        "estimate": text.engine.estimate,
    }
    try:
        tokens = text.count()
        at_head = _tokens_at_head(document, snapshot) if with_git else None
        return about | {
            "tokens": tokens,
            "selection": snapshot.selected(selection).count() if selection else None,
            "change": None if at_head is None else tokens - at_head,
            "judge": judged.engine.name,
            "budget": [
                {
                    "unit": unit,
                    "used": used(judged, unit),
                    "limit": limit,
                    "estimate": unit == "tokens" and judged.engine.estimate,
                }
                for unit, limit in snapshot.profile.budget.items()
            ],
        }
    except NotCountedError as error:
        return about | {"reason": str(error)}


def _tokens_at_head(document: Document, snapshot: Snapshot) -> int | None:
    engine = snapshot.text.engine
    known: _Head | None = document.memos.get(__name__)
    known = known if known and known.engine is engine else None
    if document.path is None or (known and time.monotonic() < known.asked_at + _HEAD_SECONDS):
        return known.tokens if known else None
    blob = tokens = None
    try:
        path = document.path.resolve()
        commit = find_commit(path.parent, "HEAD")
        blob = commit and find_blob(path, commit)
        if known and blob and blob == known.blob:
            tokens = known.tokens
        elif commit:
            has_crlf = "\r\n" in snapshot.text.index.slice(0, 10_000)
            tokens = IndexedText(text_at(path, blob, snapshot.profile.max_file_size, has_crlf), engine).count()
    except TokenloupeError:
        pass  # no commit yet, or a file that was not text: the change is simply absent
    document.memos[__name__] = _Head(time.monotonic(), engine, blob, tokens)
    return tokens


def _statistics(server: Server, params: Any) -> object:
    document, selection = target(server, params)
    snapshot, engine = document.snapshot, document.snapshot.text.engine

    def as_text() -> str:
        listed = statistics(text_statistics(snapshot.selected(selection)), engine)
        return "\n".join([engine.name, *(f"{label}: {value}" for label, value, _ in listed)])

    return server.background.run(as_text)


def _tokenizers(server: Server, params: object) -> object:
    def listed() -> list[Record]:
        from tokenloupe_server.render.listing import tokenizer_records

        return tokenizer_records()

    return server.background.run(listed)

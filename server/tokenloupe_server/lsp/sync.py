"""Keeps our copies of the editor's documents."""

from dataclasses import replace
from pathlib import PurePosixPath

from lsprotocol import types

from tokenloupe.text.block import Unit
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import BYTE_ORDER_MARK
from tokenloupe_server.lsp import diagnostics
from tokenloupe_server.lsp.document import Document, path_of
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.lsp.tokenizing import configured, engine_for_size
from tokenloupe_server.syntax.languages import language_of
from tokenloupe_server.syntax.source_file import SourceFile

_UNITS = {"utf-8": Unit.BYTES, "utf-16": Unit.UTF16, "utf-32": Unit.CHARACTERS}


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_open)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_change)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_close)


def _open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    if item.uri in server.documents:
        server.documents[item.uri].drop_stale_work()
    path = path_of(item.uri)
    profile = server.sources.profile(path)
    text = IndexedText(item.text.removeprefix(BYTE_ORDER_MARK), engine_for_size(server, profile, len(item.text)))
    # A cell is named after its notebook, so there only the language tells what it holds.
    name = None if item.uri.startswith("vscode-notebook-cell:") else path or PurePosixPath(item.uri)
    prompt = SourceFile(text, language_of(name, getattr(item.language_id, "value", item.language_id)))
    encoding = server.server_capabilities.position_encoding
    unit = _UNITS[getattr(encoding, "value", str(encoding))]
    snapshot = Snapshot(item.version, prompt, prompt, profile, unit, item.text.startswith(BYTE_ORDER_MARK))
    document = server.documents[item.uri] = Document(item.uri, path, configured(server, path, snapshot))
    diagnostics.schedule(server, document)


def _change(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    document = server.documents.get(params.text_document.uri)
    if document is None:  # VS Code reverts a document after it has closed it
        return
    snapshot = before = document.snapshot
    for change in params.content_changes:
        where = change.range if isinstance(change, types.TextDocumentContentChangePartial) else None
        snapshot = snapshot.changed(where, change.text)
        document.edited_line = where.start.line if where else document.edited_line
    snapshot = replace(snapshot, version=params.text_document.version)
    limit = snapshot.profile.max_file_size
    if (before.text.index.extent.bytes > limit) != (snapshot.text.index.extent.bytes > limit):
        snapshot = configured(server, document.path, snapshot)
    document.snapshot = snapshot
    document.drop_stale_work()
    diagnostics.schedule(server, document)


def _close(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    if document := server.documents.pop(params.text_document.uri, None):
        document.drop_stale_work()
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(document.uri, []))

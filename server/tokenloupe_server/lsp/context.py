"""What coding agents load, in the editor: a lens, import hints and links, a command, and the Context view."""

import asyncio
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from lsprotocol import types

from tokenloupe_server.analysis.context import in_editor
from tokenloupe_server.analysis.context.import_hints import ImportHints, may_show_imports
from tokenloupe_server.analysis.context.report import context_report
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.lsp import diagnostics
from tokenloupe_server.lsp.configuration import apply_settings
from tokenloupe_server.lsp.open_document import OpenDocument, path_of
from tokenloupe_server.lsp.protocol import invalid, log_failure
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.render.context import context_view, shares_line
from tokenloupe_server.render.records import Record

SHOW_FIGURES = "tokenloupe.context"
_OPEN_VIEW = "tokenloupe.showContext"
"""A command of the VS Code client."""
_PAUSE_SECONDS = 2 * diagnostics.PAUSE_SECONDS
_POLL_SECONDS = 1


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_DOCUMENT_LINK)(_links)
    server.feature("tokenloupe/context")(_view)
    server.command(SHOW_FIGURES)(_show_figures)


def follow_changes(server: Server, changed: OpenDocument) -> None:
    """After a document is opened, edited or closed, bring all the others up to date once typing pauses."""
    updates = server.context
    if updates.task:
        updates.task.cancel()
    updates.task = server.start_task(_keep_up_to_date(server))
    if changed.uri != updates.last_changed_uri:
        updates.last_changed_uri = changed.uri
        for opened in server.documents.values():
            opened.context.import_hints = None


def import_tokens(
    server: Server, opened: OpenDocument, first: int, stop: int
) -> Mapping[int, int] | Callable[[], Mapping[int, int]]:
    """Return what the imports on some lines bring, by line; or if that takes reading files, the work that finds out."""
    state, document = opened.context, opened.snapshot.document
    if not opened.is_file or not in_editor.may_be_loaded(document) or not may_show_imports(document, first, stop):
        return {}
    # Only a keystroke is answered from memory. An editor that asks again unprompted may know of a change on disk.
    is_typing = state.hinted_version != opened.snapshot.version and server.context.last_changed_uri == opened.uri
    state.hinted_version = opened.snapshot.version
    if is_typing and state.import_hints:
        remembered = state.import_hints.after_edits(document, first, stop)
        if remembered is not None:
            return remembered

    def work() -> Mapping[int, int]:
        hints = state.import_hints = ImportHints.of(server.project, document)
        state.imported_tokens = list(hints.tokens.values())
        return hints.tokens

    return work


def lenses(server: Server, opened: OpenDocument, document: Document) -> list[Record]:
    """Return the lens at the top of a file that agents load. It may read files."""
    shares = in_editor.agent_shares(server.project, document) if opened.is_file else []
    opened.context.shares = shares
    if not shares:
        return []
    command: Record = {"title": shares_line(shares), "command": ""}
    if _has_context_view(server):
        command |= {"command": _OPEN_VIEW, "arguments": [opened.uri]}
    top = {"line": 0, "character": 0}
    return [{"range": {"start": top, "end": top}, "command": command}]


def commands(server: Server, uri: str, document: Document) -> list[types.Command]:
    """Return the code action that shows the lens's figures, for editors without lenses. It may read files."""
    if document.path is None or not in_editor.may_be_loaded(document):
        return []
    if in_editor.start_folder(server.project, document.path) is None:
        return []
    return [types.Command("Tokenloupe: show what agents load", SHOW_FIGURES, arguments=[uri])]


def _show_figures(server: Server, uri: object) -> object:
    document = server.document(uri).snapshot.document

    async def answer() -> None:
        shares = await server.background.run(partial(in_editor.agent_shares, server.project, document))
        server.show(shares_line(shares) if shares else "no coding agent loads this file")

    return server.start_task(answer())


def _links(server: Server, params: types.DocumentLinkParams) -> object:
    opened = server.documents.get(params.text_document.uri)
    if opened is None or not opened.is_file or not in_editor.may_be_loaded(opened.snapshot.document):
        return []
    snapshot = opened.snapshot

    def work() -> list[types.DocumentLink]:
        links = in_editor.import_links(server.project, snapshot.document)
        return [types.DocumentLink(snapshot.range(*span), target.as_uri()) for span, target in links]

    return server.ask(opened, work)


def _view(server: Server, params: Any) -> object:
    path = path_of(str(params.get("uri"))) if isinstance(params, dict) else None
    if path is None:
        raise invalid("expected the URI of a file")
    server.context.shown_generation = server.project.agents.generation

    def work() -> Record:
        folder = in_editor.start_folder(server.project, path) or server.project.agents.root_of(path.parent)
        return context_view(context_report(server.project, folder), Path(os.path.realpath(path)))

    return server.background.run(work)


def _has_context_view(server: Server) -> bool:
    experimental = server.supports("experimental")
    return isinstance(experimental, dict) and bool(experimental.get("tokenloupeContext"))


async def _keep_up_to_date(server: Server) -> None:
    """Look for changes once typing has paused, and from then on for changes on disk, which any file may have."""
    await asyncio.sleep(_PAUSE_SECONDS)
    while server.documents:
        try:
            await _update(server)
        except Exception as error:
            log_failure("following what agents load", error)
        await asyncio.sleep(_POLL_SECONDS)


async def _update(server: Server) -> None:
    agents = server.project.agents
    files = [opened for opened in server.documents.values() if opened.is_file]
    if await server.background.run(agents.update_open_files):
        apply_settings(server)  # a file that has come to be imported is now a prompt
    for opened in files:
        if in_editor.may_be_loaded(opened.snapshot.document):
            await _update_document(server, opened, opened.snapshot)
    if server.context.shown_generation not in (None, agents.generation):
        server.context.shown_generation = agents.generation
        server.protocol.notify("tokenloupe/contextChanged")


async def _update_document(server: Server, opened: OpenDocument, snapshot: Snapshot) -> None:
    """Have the editor ask again for whatever it was told that no longer holds."""
    workspace, document, state = server.project, snapshot.document, opened.context
    marks = await server.background.run(partial(in_editor.context_marks, workspace, document))
    if marks != state.marks and opened.checking and opened.checking.done():
        diagnostics.schedule(server, opened)
    if state.shares is not None:
        shares = await server.background.run(partial(in_editor.agent_shares, workspace, document))
        if shares != state.shares:
            state.shares = shares
            server.refresh_lenses()
    if state.imported_tokens is not None:
        hints = state.import_hints = await server.background.run(partial(ImportHints.of, workspace, document))
        if list(hints.tokens.values()) != state.imported_tokens:
            state.imported_tokens = list(hints.tokens.values())
            server.refresh_hints()

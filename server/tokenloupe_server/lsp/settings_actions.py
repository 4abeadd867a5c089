"""Code actions that change the project's settings, and the request by which VS Code saves a tokenizer there.

The actions carry commands, and no edits: not every editor can create a file, and none would save it.
"""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from lsprotocol import types

from tokenloupe import TokenloupeError
from tokenloupe_server.analysis import settings_edits
from tokenloupe_server.analysis.findings import Finding
from tokenloupe_server.analysis.settings_edits import SettingsChange
from tokenloupe_server.analysis.tokenizers import choose_tokenizer
from tokenloupe_server.lsp import diagnostics
from tokenloupe_server.lsp.configuration import apply_settings
from tokenloupe_server.lsp.open_document import OpenDocument, path_of
from tokenloupe_server.lsp.protocol import invalid
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot

TURN_RULE_OFF = "tokenloupe.turnRuleOff"
MARK_AS_PROMPT = "tokenloupe.markAsPrompt"
SAVE_TOKENIZER = "tokenloupe/saveTokenizer"

_SYNC_SECONDS = 5


def register(server: Server) -> None:
    server.command(TURN_RULE_OFF)(_turn_rule_off)
    server.command(MARK_AS_PROMPT)(_mark_as_prompt)
    server.feature(SAVE_TOKENIZER)(_save_tokenizer)


def rule_actions(uri: str, snapshot: Snapshot, findings: Sequence[Finding]) -> Iterator[types.CodeAction]:
    """Yield a quick fix that turns the rule off, for each rule among the findings."""
    if snapshot.document.path is None:
        return
    for rule, finding in {finding.rule: finding for finding in findings}.items():
        title = f"Turn {rule} off for this file"
        yield types.CodeAction(
            title,
            types.CodeActionKind.QuickFix,
            diagnostics=[diagnostics.diagnostic(snapshot, finding)],
            command=types.Command(title, TURN_RULE_OFF, arguments=[uri, rule]),
        )


def prompt_commands(uri: str, snapshot: Snapshot) -> Iterator[types.Command]:
    """Yield the command that marks a file as a prompt, or as none."""
    is_prompt = settings_edits.other_prompt_mark(snapshot.document)
    if snapshot.document.path is not None and is_prompt is not None:
        title = "Tokenloupe: mark this file as a prompt" if is_prompt else "Tokenloupe: mark this file as not a prompt"
        yield types.Command(title, MARK_AS_PROMPT, arguments=[uri, is_prompt])


def _turn_rule_off(server: Server, uri: object, rule: object) -> object:
    if not isinstance(rule, str):
        raise invalid("expected the name of a rule")
    path = _file_at(uri)

    def warn_if_still_on() -> None:
        if server.project.settings.settings_for(path).rules.get(rule) != "off":
            server.warn(f"the editor's own settings keep {rule} on")

    async def answer() -> None:
        await _apply(server, settings_edits.rule_turned_off(server.project, path, rule), warn_if_still_on)

    return server.start_task(answer())


def _mark_as_prompt(server: Server, uri: object, is_prompt: object) -> object:
    if not isinstance(is_prompt, bool):
        raise invalid("expected true or false")
    path = _file_at(uri)

    async def answer() -> None:
        await _apply(server, settings_edits.marked_as_prompt(server.project, path, is_prompt))

    return server.start_task(answer())


def _save_tokenizer(server: Server, params: object) -> object:
    if not isinstance(params, dict) or not isinstance(params.get("name"), str):
        raise invalid("expected the name of a tokenizer")
    uri = params.get("uri")
    path = path_of(uri) if isinstance(uri, str) else None
    choice = choose_tokenizer(params["name"], "saved", server.project.settings.first_folder)

    async def answer() -> None:
        await server.background.run(partial(server.project.load, choice))  # one that does not load is not saved
        await _apply(server, settings_edits.tokenizer_saved(server.project, path, choice))

    return server.start_task(answer())


def _file_at(uri: object) -> Path:
    path = path_of(uri) if isinstance(uri, str) else None
    if path is None:
        raise invalid("expected the URI of a file")
    return path


async def _apply(server: Server, change: SettingsChange, when_in_force: Callable[[], None] = lambda: None) -> None:
    """Make a change and put it in force. A file that the editor has open is changed there, and not on the disk."""
    buffers = (opened for opened in server.documents.values() if opened.is_file)
    opened = next((each for each in buffers if each.snapshot.document.path == change.path), None)
    if opened is None:
        settings_edits.save(change)
        server.show(f"{'changed' if change.old else 'created'} {change.path}")
        apply_settings(server)
        when_in_force()
        return

    async def use_buffer() -> None:
        await _wait_for_text(opened, change.new_text)
        settings_edits.use_unsaved(server.project, change)
        apply_settings(server)
        when_in_force()

    await _edit_buffer(server, opened, change)
    server.show(f"changed {change.path}, which is open in the editor; save it to keep the change")
    server.start_task(use_buffer())  # Emacs tells us of the edit only after we have answered


async def _wait_for_text(opened: OpenDocument, text: str) -> None:
    """Wait until the editor has told us of an edit that gives this text, or for a few seconds at most."""
    deadline = time.monotonic() + _SYNC_SECONDS
    while str(opened.snapshot.document.text) != text and time.monotonic() < deadline:
        await asyncio.sleep(0.02)


async def _edit_buffer(server: Server, opened: OpenDocument, change: SettingsChange) -> None:
    snapshot = opened.snapshot
    if change.old and change.old.text == change.new_text:
        return
    if not server.supports("workspace.apply_edit"):
        raise TokenloupeError(f"this editor takes no edits from a server; close {change.path.name}, and try again")
    edits = snapshot.text_edits([change.edit()])
    edit = types.WorkspaceEdit({opened.uri: edits})
    if server.supports("workspace.workspace_edit.document_changes"):
        # With a version, the editor refuses the edit if the user has typed meanwhile.
        document = types.OptionalVersionedTextDocumentIdentifier(opened.uri, snapshot.version)
        edit = types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, edits)])

    reply = await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit, "Tokenloupe's settings"))
    if not isinstance(reply, dict) or not reply.get("applied"):
        raise TokenloupeError(f"the editor did not apply the change to {change.path.name}")

"""Code actions: the fixes, and every command, since this is how most editors run one."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce

from lsprotocol import types

from tokenloupe.catalog.names import FAMILIES, resolve
from tokenloupe_server.formatting import amount
from tokenloupe_server.lsp import commands, diagnostics
from tokenloupe_server.lsp.hover import place_at
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.render.words import word_at
from tokenloupe_server.rules.base import Edit, Finding, apply_edits
from tokenloupe_server.rules.checking import fix_all, safe_edits

_QUICK_FIX, _FIX_ALL, _COMMAND = "quickfix", "source.fixAll.tokenloupe", "source.tokenloupe"
_MOST_FIXES, _MOST_A_RULE = 50, 5000


def register(server: Server) -> None:
    options = types.CodeActionOptions(code_action_kinds=[_QUICK_FIX, _FIX_ALL, _COMMAND])
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, options)(_request)


def _request(server: Server, params: types.CodeActionParams) -> object:
    document = server.documents.get(params.text_document.uri)
    if document is None:
        return None
    snapshot, (checked, findings) = document.snapshot, document.findings or (None, [])
    diagnostics.follow_view(server, document, params.range.start.line)
    is_switched = server.sources.switched.tokenizer is not None
    work = partial(_actions, snapshot, findings if checked is snapshot else [], is_switched, params)
    return document.while_current(server.background.run(work))


def _actions(
    snapshot: Snapshot, known: list[Finding], is_switched: bool, params: types.CodeActionParams
) -> list[types.CodeAction]:
    uri, only = params.text_document.uri, [getattr(kind, "value", kind) for kind in params.context.only or []]
    start, end = snapshot.span(params.range)

    def wanted(kind: str) -> bool:
        return not only or any(f"{kind}.".startswith(f"{prefix}.") for prefix in only)

    def quick_fixes(findings: list[Finding]) -> list[types.CodeAction]:
        here = [finding for finding in findings if finding.fix and finding.start <= end and start <= finding.end]
        return [_quick_fix(uri, snapshot, finding) for finding in here[:_MOST_FIXES]]

    # Editors ask at every move of the cursor. Then only a fix that is already known is worth showing.
    if params.context.trigger_kind == types.CodeActionTriggerKind.Automatic and not only:
        return quick_fixes(known)
    findings = diagnostics.find(snapshot, [params.range.start.line], _MOST_A_RULE)
    actions = quick_fixes(findings) if wanted(_QUICK_FIX) else []
    if wanted(_FIX_ALL) and safe_edits(findings):
        actions.append(_fix_all(uri, snapshot, findings))
    if wanted(_COMMAND):
        offered = _commands(uri, snapshot, params.range, is_switched)
        actions += [types.CodeAction(command.title, _COMMAND, command=command) for command in offered]
    return actions


def _quick_fix(uri: str, snapshot: Snapshot, finding: Finding) -> types.CodeAction:
    assert finding.fix
    saves = f" (saves {amount(finding.saves, estimate=snapshot.text.engine.estimate)})" if finding.saves else ""
    return types.CodeAction(
        finding.fix.title + saves,
        _QUICK_FIX,
        diagnostics=[diagnostics.diagnostic(snapshot, finding)],
        is_preferred=finding.fix.safe,
        edit=_edit(uri, snapshot, finding.fix.edits),
    )


def _fix_all(uri: str, snapshot: Snapshot, findings: list[Finding]) -> types.CodeAction:
    if len(snapshot.text) > diagnostics.LARGEST_CHECKED_WHOLE:
        title, edits = "Tokenloupe: apply the safe fixes near here", safe_edits(findings)
    else:
        title, rounds = "Tokenloupe: apply all safe fixes", fix_all(snapshot.prompt, snapshot.profile.rules)
        # Later rounds have offsets into text that the editor never saw.
        if len(rounds) == 1:
            edits = rounds[0]
        else:
            edits = [Edit(0, len(snapshot.text), reduce(apply_edits, rounds, str(snapshot.text)))]
    return types.CodeAction(title, _FIX_ALL, edit=_edit(uri, snapshot, edits))


def _edit(uri: str, snapshot: Snapshot, edits: Sequence[Edit]) -> types.WorkspaceEdit:
    return types.WorkspaceEdit({uri: [types.TextEdit(snapshot.range(start, end), new) for start, end, new in edits]})


def _commands(uri: str, snapshot: Snapshot, where: types.Range, is_switched: bool) -> Iterator[types.Command]:
    place = place_at(snapshot, where.start)
    if place is None:
        return
    if word_at(place.text, place.offset):
        yield types.Command("Tokenloupe: show this word's steps", commands.TRACE, arguments=[uri, where.start])
    start, end = snapshot.span(where)
    if end - start > 1:  # in Helix, the cursor is itself a selection of one character
        title = "Tokenloupe: show statistics for the selection"
        yield types.Command(title, commands.STATS, arguments=[uri, where, commands.SHOW])
    yield types.Command(
        "Tokenloupe: show statistics for the file", commands.STATS, arguments=[uri, None, commands.SHOW]
    )
    for family in FAMILIES:
        if (source := resolve(family)) != snapshot.profile.tokenizer.source:
            yield types.Command(f"Tokenloupe: switch to {family} ({source.name})", commands.SWITCH, arguments=[family])
    if is_switched:
        yield types.Command("Tokenloupe: return to the configured tokenizer", commands.SWITCH, arguments=[])

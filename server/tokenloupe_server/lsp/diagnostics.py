"""Runs the rules when typing pauses, and pushes what they find."""

import asyncio
from functools import partial

from lsprotocol import types

from tokenloupe_server.analysis.context.in_editor import ContextMarks, Dimmed, context_marks, may_be_loaded
from tokenloupe_server.analysis.findings import (
    CHECKED_AROUND,
    LARGEST_CHECKED_WHOLE,
    Finding,
    find_in_editor,
    most_severe,
    rule_named,
)
from tokenloupe_server.lsp.open_document import OpenDocument
from tokenloupe_server.lsp.protocol import log_failure
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot

PAUSE_SECONDS = 0.15
_MOST_PER_RULE = 200
_MOST_IN_ALL = 1000
_SLOW_TO_READ = 2_000_000
_SEVERITIES = {
    "hint": types.DiagnosticSeverity.Hint,
    "information": types.DiagnosticSeverity.Information,
    "warning": types.DiagnosticSeverity.Warning,
    "error": types.DiagnosticSeverity.Error,
}


def schedule(server: Server, opened: OpenDocument) -> None:
    """Check a document once typing pauses, in place of any check that is under way."""
    if opened.checking:
        opened.checking.cancel()
    opened.checked_lines = [opened.viewed_line]
    if opened.edited_line is not None:
        opened.checked_lines.append(opened.edited_line)
    opened.checking = server.start_task(_publish(server, opened))


def follow_view(server: Server, opened: OpenDocument, line: int) -> None:
    """Note where the user is looking. A long document is checked again when that leaves the part that was checked."""
    opened.viewed_line = line
    document = opened.snapshot.document
    if len(document.text) <= LARGEST_CHECKED_WHOLE or line in opened.checked_lines:
        return
    start = document.line_start(line)
    if all(abs(start - document.line_start(checked)) > CHECKED_AROUND // 2 for checked in opened.checked_lines):
        schedule(server, opened)
        server.refresh_lenses()


def diagnostic(snapshot: Snapshot, finding: Finding) -> types.Diagnostic:
    """Return a finding as the editor takes it."""
    return types.Diagnostic(
        snapshot.range(finding.start, finding.end),
        finding.message,
        _SEVERITIES[finding.severity],
        code=finding.rule,
        code_description=types.CodeDescription(rule_named(finding.rule).page.as_uri()),
        source="tokenloupe",
    )


def log_rule_failure(error: Exception) -> None:
    log_failure("a rule", error)


async def _publish(server: Server, opened: OpenDocument) -> None:
    await asyncio.sleep(PAUSE_SECONDS)
    snapshot = opened.snapshot
    is_long = opened.findings is None and len(snapshot.document.text) > _SLOW_TO_READ
    with server.showing_progress("reading a long document", is_long):
        findings, diagnostics = await server.background.run(partial(_find, snapshot, opened.checked_lines))
    marks = ContextMarks()
    if opened.is_file and may_be_loaded(snapshot.document):
        marks = await server.background.run(partial(context_marks, server.project, snapshot.document))
    opened.findings, opened.context.marks = (snapshot, findings), marks
    diagnostics += [diagnostic(snapshot, finding) for finding in marks.findings]
    diagnostics += [_dimming(snapshot, dimmed) for dimmed in marks.dimmed]
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(opened.uri, diagnostics, snapshot.version))


def _dimming(snapshot: Snapshot, dimmed: Dimmed) -> types.Diagnostic:
    """Return text that an agent leaves out as the kind of diagnostic that editors draw faded."""
    where, tags = snapshot.range(*dimmed.span), [types.DiagnosticTag.Unnecessary]
    return types.Diagnostic(where, dimmed.reason, types.DiagnosticSeverity.Hint, source="tokenloupe", tags=tags)


def _find(snapshot: Snapshot, lines: list[int]) -> tuple[list[Finding], list[types.Diagnostic]]:
    findings = most_severe(find_in_editor(snapshot.document, lines, _MOST_PER_RULE, log_rule_failure), _MOST_IN_ALL)
    return findings, [diagnostic(snapshot, finding) for finding in findings]

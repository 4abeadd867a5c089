"""Runs the rules when typing pauses, and pushes what they find."""

import asyncio
from functools import partial

from lsprotocol import types

from tokenloupe_server.lsp.document import Document
from tokenloupe_server.lsp.protocol import log_failure
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import LARGEST_WITH_STRINGS, Snapshot
from tokenloupe_server.rules import not_counted
from tokenloupe_server.rules.base import SEVERITIES, Finding
from tokenloupe_server.rules.checking import check

LARGEST_CHECKED_WHOLE = 200_000
"""In characters. In a longer document, the rules read _AROUND characters either side of the view and the last edit."""
_AROUND = 20_000
_MOST_A_RULE, _MOST = 200, 1000
PAUSE_SECONDS = 0.15
_LONG = 2_000_000


def schedule(server: Server, document: Document) -> None:
    if document.checking:
        document.checking.cancel()
    document.checked_lines = [document.viewed_line] + ([] if document.edited_line is None else [document.edited_line])
    document.checking = server.start_task(_publish(server, document))


def follow_view(server: Server, document: Document, line: int) -> None:
    """A long document is checked again, and gets other lenses, when the view leaves the part that was checked."""
    document.viewed_line, index = line, document.snapshot.text.index
    if index.extent.characters <= LARGEST_CHECKED_WHOLE or line in document.checked_lines:
        return
    start = index.line_start(line)
    if all(abs(start - index.line_start(checked)) > _AROUND // 2 for checked in document.checked_lines):
        schedule(server, document)
        server.refresh_lenses()


def diagnostic(snapshot: Snapshot, finding: Finding) -> types.Diagnostic:
    return types.Diagnostic(
        snapshot.range(finding.start, finding.end),
        finding.message,
        types.DiagnosticSeverity(len(SEVERITIES) - SEVERITIES.index(finding.severity)),
        code=finding.rule,
        source="tokenloupe",
    )


async def _publish(server: Server, document: Document) -> None:
    await asyncio.sleep(PAUSE_SECONDS)
    snapshot = document.snapshot
    is_long = document.findings is None and len(snapshot.text) > _LONG
    with server.showing_progress("reading a long document", is_long):
        findings, diagnostics = await server.background.run(partial(_find, snapshot, document.checked_lines))
    document.findings = snapshot, findings
    server.text_document_publish_diagnostics(
        types.PublishDiagnosticsParams(document.uri, diagnostics, snapshot.version)
    )


def _find(snapshot: Snapshot, lines: list[int]) -> tuple[list[Finding], list[types.Diagnostic]]:
    findings = find(snapshot, lines, _MOST_A_RULE)
    if len(findings) > _MOST:
        findings = sorted(findings, key=lambda finding: -SEVERITIES.index(finding.severity))[:_MOST]
    return findings, [diagnostic(snapshot, finding) for finding in findings]


def find(snapshot: Snapshot, lines: list[int], most_a_rule: int) -> list[Finding]:
    """In the whole of a short document, and around these lines of a long one."""
    text, profile, kind = snapshot.text, snapshot.profile, snapshot.prompt.language
    if profile.excluded:
        return []
    spans: list[tuple[int, int]] | None = None
    if kind.has_strings and not snapshot.has_strings:
        spans = []
    elif len(text) > LARGEST_CHECKED_WHOLE:
        starts = sorted({text.index.line_start(line) for line in lines})
        starts = starts[:1] if starts[-1] - starts[0] < _AROUND // 2 else starts
        spans = [(max(0, start - _AROUND), min(len(text), start + _AROUND)) for start in starts]
    on_failure = partial(log_failure, "a rule")
    findings = check(snapshot.prompt, profile.rules, profile.budget, snapshot.judged, spans, most_a_rule, on_failure)
    if kind.is_source_code and spans == [] and profile.rules.get(not_counted.NAME) != "off":
        reason = f"strings are not looked for in a file of more than {LARGEST_WITH_STRINGS:,} bytes"
        findings.append(not_counted.at(text, 0, reason, profile.rules))
    return findings

"""Inlay hints: each line's count, and what strings cost as they are sent. This is the path of every keystroke."""

from lsprotocol import types

from tokenloupe.text.lines import lines, pending_characters
from tokenloupe_server.formatting import figure
from tokenloupe_server.lsp import diagnostics
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.lsp.string_costs import Sent, StringCosts
from tokenloupe_server.render.figures import placeholders
from tokenloupe_server.render.records import Record

_AT_ONCE_CHARACTERS, _AT_ONCE_LINES = 30_000, 500
"""Anything more goes to a thread, so that other documents are not kept waiting."""


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_INLAY_HINT)(_request)


def _request(server: Server, params: types.InlayHintParams) -> object:
    document = server.documents.get(params.text_document.uri)
    if document is None:
        return None
    snapshot, (start, end) = document.snapshot, (params.range.start, params.range.end)
    index = snapshot.text.index
    first, stop = start.line, min(end.line + (end.character > 0), index.extent.line_ends + 1)
    if stop - first <= _AT_ONCE_LINES:
        diagnostics.follow_view(server, document, (first + stop) // 2)

    strings = StringCosts.in_sight(server, document, first, stop)

    def work() -> list[Record]:
        return _hints(snapshot, first, stop, strings.by_line())

    if _is_quick(snapshot, first, stop) and strings.is_quick():
        return work()
    return document.while_current(server.background.run(work))


def _is_quick(snapshot: Snapshot, first: int, stop: int) -> bool:
    if stop - first > _AT_ONCE_LINES or snapshot.text.engine.estimate:
        return False
    return pending_characters(snapshot.text.index, first, stop, _AT_ONCE_CHARACTERS) < _AT_ONCE_CHARACTERS


def _hints(snapshot: Snapshot, first: int, stop: int, sent: Sent) -> list[Record]:
    estimate, index, kind = snapshot.text.engine.estimate, snapshot.text.index, snapshot.prompt.language
    if kind.is_source_code:
        return [
            _hint(line, snapshot.position(index.line_end(line)).character, _strings_label(costs, estimate, "tok"))
            for line, costs in sent.items()
        ]
    hints = []
    for number, width, tokens in lines(index, first, stop):
        if tokens is not None and (tokens or number in sent):
            label = f"{figure(tokens, estimate)} tok"
            if number in sent:
                label += f" · {_strings_label(sent[number], estimate, 'as sent')}"
            hints.append(_hint(number, width[snapshot.unit] + snapshot.margin(number), label))
    return hints


def _hint(line: int, column: int, label: str) -> Record:
    # A plain dictionary is written out several times faster than the protocol's type.
    return {"position": {"line": line, "character": column}, "label": label, "paddingLeft": True}


def _strings_label(costs: list[tuple[int, int]], estimate: bool, unit: str) -> str:
    counts = [tokens for tokens, _ in costs]
    figures = " + ".join(figure(tokens, estimate) for tokens in (counts if len(counts) <= 3 else [sum(counts)]))
    return f"{figures} {unit}{placeholders(sum(left_out for _, left_out in costs))}"

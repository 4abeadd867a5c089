"""Inlay hints: each line's count, and what strings cost as they are sent. This is the path of every keystroke."""

from collections import defaultdict
from contextlib import suppress
from functools import partial

from lsprotocol import types

from tokenloupe.errors import NotCountedError
from tokenloupe.text.lines import lines, pending_characters
from tokenloupe.text.unicode import LINE_END
from tokenloupe_server.lsp import diagnostics
from tokenloupe_server.lsp.document import Document
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.prompt.kinds import Kind
from tokenloupe_server.prompt.strings import find_prompts
from tokenloupe_server.views.figures import placeholders
from tokenloupe_server.views.records import Record
from tokenloupe_server.wording import figure

_AT_ONCE_CHARACTERS, _AT_ONCE_LINES = 30_000, 500
"""Anything more goes to a thread, so that other documents are not kept waiting."""

Sent = dict[int, list[tuple[int, int]]]
"""By line, the tokens and the placeholders of each string that starts there."""


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_INLAY_HINT)(_request)


def _request(server: Server, params: types.InlayHintParams) -> object:
    document = server.documents.get(params.text_document.uri)
    if document is None:
        return None
    snapshot, (start, end) = document.snapshot, (params.range.start, params.range.end)
    index, kind = snapshot.text.index, snapshot.prompt.kind
    first, stop = start.line, min(end.line + (end.character > 0), index.extent.line_ends + 1)
    if stop - first <= _AT_ONCE_LINES:
        diagnostics.follow_view(server, document, (first + stop) // 2)

    with_strings = snapshot.has_strings
    is_long_yaml = kind is Kind.YAML and len(snapshot.text) > _AT_ONCE_CHARACTERS
    if with_strings and is_long_yaml and not snapshot.prompt.has_found_literals:
        # Its line counts do not wait for a long parse; the editor is told when there is more.
        parsed = document.while_current(server.background.run(snapshot.prompt.literals))
        parsed.add_done_callback(lambda done: None if done.exception() else server.refresh_hints())
        with_strings = False
    work = partial(_hints, document, snapshot, first, stop, with_strings)
    if _is_quick(snapshot, first, stop, with_strings):
        return work()
    return document.while_current(server.background.run(work))


def _is_quick(snapshot: Snapshot, first: int, stop: int, with_strings: bool) -> bool:
    index = snapshot.text.index
    if stop - first > _AT_ONCE_LINES or snapshot.text.engine.estimate:
        return False
    if with_strings and snapshot.prompt.kind is not Kind.JSON:
        return False
    if with_strings and index.line_start(stop) - index.line_start(first) > 4 * _AT_ONCE_CHARACTERS:
        return False
    return pending_characters(index, first, stop, _AT_ONCE_CHARACTERS) < _AT_ONCE_CHARACTERS


def _hints(document: Document, snapshot: Snapshot, first: int, stop: int, with_strings: bool) -> list[Record]:
    estimate, index, kind = snapshot.text.engine.estimate, snapshot.text.index, snapshot.prompt.kind
    sent: Sent = {}
    if with_strings:
        with suppress(NotCountedError):
            sent = _sent_json(document, snapshot, first, stop) if kind is Kind.JSON else _sent(snapshot, first, stop)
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


def _sent(snapshot: Snapshot, first: int, stop: int) -> Sent:
    index, sent = snapshot.text.index, defaultdict(list)
    for literal in snapshot.prompt.literals(index.line_start(first), index.line_start(stop)):
        if first <= (line := index.line_of(literal.start)) < stop:
            sent[line].append((literal.tokens(snapshot.text.engine), len(literal.placeholders)))
    return sent


def _sent_json(document: Document, snapshot: Snapshot, first: int, stop: int) -> Sent:
    """A line of JSON decodes alone, so all but the edited line are known from the last request."""
    index, engine = snapshot.text.index, snapshot.text.engine
    known_with, known = document.memos.get(__name__, (None, {}))
    texts = LINE_END.split(index.slice(index.line_start(first), index.line_start(stop)))
    costs = {
        text: known[text]
        if known_with is engine and text in known
        else [(literal.tokens(engine), 0) for literal in find_prompts(text, Kind.JSON)]
        for text in texts
    }
    document.memos[__name__] = engine, costs
    return {line: costs[text] for line, text in enumerate(texts, first) if costs[text]}

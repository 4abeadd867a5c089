"""Code lenses: the file's total, each section's share, and what a file of chat messages costs as a request."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import partial

from lsprotocol import types

from tokenloupe.catalog.cache import TokenizerCache
from tokenloupe.errors import NotCountedError, TokenloupeError
from tokenloupe_server.chat.cost import chat_cost, read_conversations
from tokenloupe_server.formatting import amount, figure, share
from tokenloupe_server.lsp.diagnostics import LARGEST_CHECKED_WHOLE
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.render.figures import chat_summary
from tokenloupe_server.syntax.languages import Language

_NEAREST_SECTIONS = 200
"""In a long document, only this many around the view get a lens."""


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_CODE_LENS)(_request)


def _request(server: Server, params: types.CodeLensParams) -> object:
    document = server.documents.get(params.text_document.uri)
    if document is None:
        return None
    work = partial(_lenses, document.snapshot, document.viewed_line, server.shelf)
    return document.while_current(server.background.run(work))


def _lenses(snapshot: Snapshot, viewed_line: int, shelf: TokenizerCache) -> list[object]:
    try:
        is_prose = snapshot.prompt.language is Language.PROSE and len(snapshot.text) > 0
        titles = list(_sections(snapshot, viewed_line) if is_prose else _chat(snapshot, shelf))
    except NotCountedError:
        return []  # a diagnostic says why
    return [_lens(line, title) for line, title in titles]


def _lens(line: int, title: str) -> object:
    start = {"line": line, "character": 0}
    # With no command, a lens is a label.
    return {"range": {"start": start, "end": start}, "command": {"title": title, "command": ""}}


def _sections(snapshot: Snapshot, viewed_line: int) -> Iterator[tuple[int, str]]:
    text, estimate = snapshot.text, snapshot.text.engine.estimate
    total, sections = text.count(), snapshot.prompt.sections()
    yield 0, f"{amount(total, estimate=estimate)} in all · {text.engine.name}"
    if front_matter := snapshot.prompt.outline().front_matter:
        yield 0, f"front matter: {figure(text.count(0, front_matter), estimate)}"
    if len(text) > LARGEST_CHECKED_WHOLE:
        viewed = bisect_left(sections, text.index.line_start(viewed_line), key=lambda section: section.start)
        sections = sections[max(0, viewed - _NEAREST_SECTIONS // 2) :][:_NEAREST_SECTIONS]
    for section in sections:
        tokens = section.tokens(text)
        yield text.index.line_of(section.start), f"{amount(tokens, estimate=estimate)} · {share(tokens, total)}"


def _chat(snapshot: Snapshot, shelf: TokenizerCache) -> Iterator[tuple[int, str]]:
    text, choice = snapshot.text, snapshot.profile.tokenizer
    if (
        snapshot.prompt.language is not Language.JSON
        or not snapshot.has_strings
        or '"role"' not in (plain := str(text))
    ):
        return
    try:
        conversations = read_conversations(plain)
    except TokenloupeError:
        return  # some other JSON, or half typed
    text.count()  # a text that is refused gets a diagnostic, and no lens
    try:
        cost = chat_cost(
            conversations, choice.name, choice.source, text.engine, partial(shelf.load, choice.source, True)
        )
    except TokenloupeError as error:
        yield 0, f"Not counted as a chat: {error}"
    else:
        yield 0, chat_summary(cost, text.engine)

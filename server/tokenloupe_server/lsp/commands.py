"""The server's commands."""

import asyncio
from collections.abc import Callable
from functools import partial
from inspect import signature
from pathlib import Path

from lsprotocol import types

from tokenloupe.catalog.names import resolve
from tokenloupe.errors import TokenloupeError
from tokenloupe.reports.statistics import text_statistics
from tokenloupe.reports.tracing import TextTrace, trace
from tokenloupe_server.config.settings import Choice, Settings
from tokenloupe_server.lsp.configuration import apply_settings
from tokenloupe_server.lsp.hover import place_at
from tokenloupe_server.lsp.protocol import invalid
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.render.figures import statistics
from tokenloupe_server.render.records import Record, file_record, trace_record
from tokenloupe_server.render.steps import summary
from tokenloupe_server.render.words import spaced_word_at

SWITCH, STATS, TRACE = "tokenloupe.setTokenizer", "tokenloupe.stats", "tokenloupe.trace"
SHOW = "show"
"""A third argument to STATS, by which a code action has the figures shown, as it cannot show them itself."""


def register(server: Server) -> None:
    server.command(SWITCH)(_switch)
    server.command(STATS)(_stats)
    server.command(TRACE)(_trace)
    server.feature(types.WORKSPACE_EXECUTE_COMMAND)(_execute)


def _execute(server: Server, params: types.ExecuteCommandParams) -> object:
    # pygls's own dispatch ignores default arguments, and cannot cancel.
    command, arguments = server.protocol.fm.commands.get(params.command), params.arguments or []
    if command is None:
        raise invalid(f"there is no command {params.command}")
    try:
        signature(command).bind(*arguments)
    except TypeError as error:
        raise invalid(f"{params.command}: {error}") from None
    return command(*arguments)


def _switch(server: Server, name: object = None) -> object:
    if not isinstance(name, str | None):
        raise invalid("expected the name of a tokenizer")
    choice = Choice(name, resolve(name, server.sources.root or Path()), "switched") if name else None
    if server.switching:
        server.switching.cancel()  # the later choice stands, however long the earlier download takes
    server.switching = server.start_task(_switch_to(server, choice))
    return server.switching


async def _switch_to(server: Server, choice: Choice | None) -> None:
    if choice:
        source, special = choice.source, server.sources.profile(None).special
        with server.showing_progress(f"loading {source.name}") as report:
            if source.kind == "hub":
                await server.background.run(partial(_download, source.name, asyncio.get_running_loop(), report))
            await server.background.run(partial(server.shelf.load, source, special))
    server.sources.switched = Settings(tokenizer=choice)
    apply_settings(server)


def _download(name: str, loop: asyncio.AbstractEventLoop, report: Callable[[str], None]) -> None:
    from tokenloupe.catalog import hub

    def progress(done: int, _size: int | None) -> None:
        loop.call_soon_threadsafe(report, f"{done / 1e6:.1f} MB downloaded")

    hub.ensure(name, progress)


def _stats(server: Server, uri: object, where: object = None, mode: object = None) -> object:
    document, selection = server.document(uri), server.optional(where, types.Range)
    snapshot = document.snapshot

    async def answer() -> Record:
        counted = await server.background.run(lambda: text_statistics(snapshot.selected(selection)))
        engine = snapshot.text.engine
        if mode == SHOW:
            known = (f"{label.lower()} {value}" for label, value, _ in statistics(counted, engine) if value != "–")
            server.show(f"{engine.name}: {'; '.join(known)}")
        return file_record(str(document.path or document.uri), counted, engine)

    return server.start_task(answer())


def _trace(server: Server, uri: object, where: object) -> object:
    snapshot, position = server.document(uri).snapshot, server.protocol.structure(where, types.Position)

    async def answer() -> Record:
        traced = await server.background.run(partial(_trace_word, snapshot, position))
        server.show(summary(traced))
        return trace_record(traced)

    return server.start_task(answer())


def _trace_word(snapshot: Snapshot, position: types.Position) -> TextTrace:
    place = place_at(snapshot, position)
    word = place and spaced_word_at(place.text, place.offset)
    if not place or not word:
        raise TokenloupeError("there is no word at that position")
    return trace(place.text.engine, place.text.index.slice(*word))

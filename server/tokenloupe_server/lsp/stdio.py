"""The transport: a thread reads whole messages, and the event loop handles them in order."""

import asyncio
import logging
import os
import sys
from collections.abc import Callable
from threading import Event, Thread
from types import SimpleNamespace
from typing import Any, NoReturn, cast

from pygls.io_ import StdoutWriter, run

from tokenloupe_server.lsp.protocol import Protocol, log_failure

# How long a busy thread may keep the GIL from one that wants it. Python's 5 ms is paid many times for each answer.
_SWITCH_SECONDS = 0.0002


def run_on_stdio(protocol: Protocol, on_message: Callable[[], None]) -> NoReturn:
    """Handle messages until the editor leaves. `on_message` is called in the reading thread, as each arrives."""
    # The protocol gets streams of its own, so that no stray print, in Python or below it, can corrupt them.
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    protocol.set_writer(StdoutWriter(writer))
    logging.getLogger("pygls").setLevel(logging.CRITICAL + 1)  # it logs whole messages, and so the user's text
    sys.setswitchinterval(_SWITCH_SECONDS)

    loop = asyncio.new_event_loop()
    loop.set_exception_handler(lambda _, context: log_failure("a background task", context.get("exception")))

    def pass_on(message: object) -> None:
        on_message()
        loop.call_soon_threadsafe(protocol.receive, message)

    def read() -> None:
        relay = cast(Any, SimpleNamespace(structure_message=None, handle_message=pass_on))
        try:
            run(Event(), reader, relay, error_handler=lambda *_: loop.call_soon_threadsafe(protocol.reject_unreadable))
        finally:
            loop.call_soon_threadsafe(protocol.exit)

    Thread(target=read, daemon=True).start()
    try:
        loop.run_forever()
    finally:
        protocol.exit()

"""The state that features share, and the ways in which they reach the editor."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, TypeVar
from uuid import uuid4

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from tokenloupe.catalog.cache import TokenizerCache
from tokenloupe.errors import TokenloupeError
from tokenloupe_server import VERSION
from tokenloupe_server.lsp.background import Background
from tokenloupe_server.lsp.document import Document
from tokenloupe_server.lsp.protocol import Protocol, invalid, log_failure
from tokenloupe_server.lsp.sources import SettingsResolver
from tokenloupe_server.render.escaping import printable

T = TypeVar("T")


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__("tokenloupe", VERSION, protocol_cls=Protocol)
        self.documents: dict[str, Document] = {}
        self.sources = SettingsResolver(self.warn)
        self.shelf = TokenizerCache()
        self.background = Background()
        self.switching: asyncio.Task[Any] | None = None
        self.settings_pushed = 0
        self._tasks: set[asyncio.Task[Any]] = set()

    def document(self, uri: object) -> Document:
        if not isinstance(uri, str):
            raise invalid("expected the URI of an open document")
        if uri not in self.documents:
            raise TokenloupeError(f"{uri} is not open")
        return self.documents[uri]

    def optional(self, value: object, kind: type[T]) -> T | None:
        """A protocol value among a command's arguments."""
        return None if value is None else self.protocol.structure(value, kind)

    def start_task(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        task = asyncio.create_task(work)
        self._tasks.add(task)  # the loop itself holds tasks only weakly
        task.add_done_callback(self._tasks.discard)
        return task

    def supports(self, capability: str) -> Any:
        try:
            return attrgetter(capability)(self.client_capabilities)
        except AttributeError:  # the editor left out a whole group
            return None

    def warn(self, message: str) -> None:
        self.show(message, types.MessageType.Warning)

    def show(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        # VS Code makes a link of [text](target) in a message, and a link can run a command.
        self.window_show_message(
            types.ShowMessageParams(kind, f"Tokenloupe: {printable(message)}".replace("](", "] ("))
        )

    def refresh_hints(self) -> None:
        if self.supports("workspace.inlay_hint.refresh_support"):
            self.workspace_inlay_hint_refresh(None)

    def refresh_lenses(self) -> None:
        if self.supports("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)

    @contextmanager
    def showing_progress(self, title: str, is_long: bool = True) -> Iterator[Callable[[str], None]]:
        """Gives a function that adds a message to the title."""
        if not (is_long and self.supports("window.work_done_progress")):
            yield lambda _: None
            return
        token = uuid4().hex
        # Not awaited: editors handle messages in order, and a load that holds the GIL must be announced first.
        self.window_work_done_progress_create(types.WorkDoneProgressCreateParams(token))
        self.progress(types.ProgressParams(token, types.WorkDoneProgressBegin(title=f"Tokenloupe: {title}")))
        try:
            yield lambda message: self.progress(
                types.ProgressParams(token, types.WorkDoneProgressReport(message=message))
            )
        finally:
            self.progress(types.ProgressParams(token, types.WorkDoneProgressEnd()))

    def report_server_error(self, error: Exception, source: object) -> None:
        log_failure("initialize", error)

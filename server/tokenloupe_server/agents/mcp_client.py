"""Asks one MCP server for its instructions and tools. Nothing else starts or contacts a server."""

import logging
import os
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from tempfile import TemporaryFile
from typing import Any, TextIO

import anyio
import httpx2
import psutil
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import ValidationError

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.agents.mcp_server import Launch, Recording, Tool, read_tool

SECONDS = 30
MOST_PAGES = 200
MOST_CHARACTERS = 2_000_000
"""Of instructions and tools together."""
_MOST_BYTES_IN_PASSING = 200_000_000
"""The most that our memory and the server's standard error may grow, as the package buffers a message of any length."""
_WATCH_SECONDS = 0.05
_ERROR_CHARACTERS = 300


def ask_server(launch: Launch) -> Recording:
    """Return what the server offers, with no fingerprint. The launch's variables are expanded already."""
    logging.disable(logging.CRITICAL)  # the package logs a traceback for each line that a server gets wrong
    started: set[psutil.Process] = set()
    with TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            return anyio.run(_ask_within_limits, launch, errors, started)
        except Exception as error:
            raise TokenloupeError(_explain(error, errors)) from error
        finally:
            _end_all(started)
            logging.disable(logging.NOTSET)


async def _ask_within_limits(launch: Launch, errors: TextIO, started: set[psutil.Process]) -> Recording:
    own_process = psutil.Process()
    memory_before, earlier_children = own_process.memory_info().rss, own_process.children(recursive=True)

    def note_processes() -> None:
        started.update(set(own_process.children(recursive=True)).difference(earlier_children))

    async def watch() -> None:
        while True:
            note_processes()
            taken = own_process.memory_info().rss - memory_before + os.fstat(errors.fileno()).st_size
            if taken > _MOST_BYTES_IN_PASSING:
                raise _too_much()
            await anyio.sleep(_WATCH_SECONDS)

    with anyio.fail_after(SECONDS):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch)
            async with Client(_transport(launch, errors)) as client:
                answer = await _list_all(client)
                note_processes()
            tasks.cancel_scope.cancel()
    return answer


@asynccontextmanager
async def _transport(launch: Launch, errors: TextIO) -> AsyncIterator[Any]:
    if launch.command:
        command, *arguments = launch.command
        environment = {**os.environ, **dict(launch.environment)}
        parameters = StdioServerParameters(command=command, args=arguments, env=environment, cwd=launch.folder)
        async with stdio_client(parameters, errors) as streams:
            yield streams
    elif launch.uses_sse:
        async with sse_client(launch.url, dict(launch.headers), SECONDS) as streams:
            yield streams
    else:
        http = httpx2.AsyncClient(headers=dict(launch.headers), timeout=SECONDS, event_hooks={"response": [_check]})
        async with http, streamable_http_client(launch.url, http_client=http) as streams:
            yield streams


async def _check(response: httpx2.Response) -> None:
    if response.status_code in (401, 403):
        raise TokenloupeError(f"it asks for a login (HTTP {response.status_code}), and only declared headers are sent")


async def _list_all(client: Client) -> Recording:
    instructions = client.instructions or ""
    tools: list[Tool] = []
    characters, cursor = len(instructions), None
    for _ in range(MOST_PAGES):
        if client.server_capabilities.tools is not None:
            page = await client.list_tools(cursor=cursor)
            tools += [read_tool(tool.model_dump(mode="json", by_alias=True)) for tool in page.tools]
            characters += len(page.model_dump_json(exclude_none=True))
            cursor = page.next_cursor
        if characters > MOST_CHARACTERS:
            raise _too_much()
        if not cursor:
            return Recording("", instructions, tools, client.server_capabilities.resources is not None)
    raise TokenloupeError(f"its list of tools goes on past {MOST_PAGES} pages, which is the limit")


def _too_much() -> TokenloupeError:
    return TokenloupeError(f"it sends more than {MOST_CHARACTERS:,} characters, which is the limit")


def _explain(error: BaseException, errors: TextIO) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TokenloupeError):
        return str(error)
    problem = str(error).partition("\n")[0][:_ERROR_CHARACTERS] or type(error).__name__
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        problem = f"its answer does not follow the protocol, at {field}: {first['msg']}"[:_ERROR_CHARACTERS]
    if isinstance(error, TimeoutError):
        problem = f"it did not answer within {SECONDS} seconds"
    errors.seek(max(0, os.fstat(errors.fileno()).st_size - _ERROR_CHARACTERS))
    last_words = " ".join(errors.read().split())
    return f"{problem}; it last wrote: {last_words}" if last_words else problem


def _end_all(processes: set[psutil.Process]) -> None:
    """End what a server has left running. The package does that only for a server that does not end by itself."""
    for process in processes:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)  # a server leads a group of its own
        with suppress(psutil.Error):
            process.kill()

"""MCP on standard input and output. The process is one connection, and so one run."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from threading import Lock

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server

from memvouch import Client, MemvouchError
from memvouch.notices import notify
from memvouch_server.mcp.advice import explained
from memvouch_server.mcp.server import TooPowerful, build, served_agent


def serve(profile: str, open_client: Callable[[], Client]) -> None:
    """Serve until the host closes standard input.

    Hosts show little of a server that exits. So one whose ledger does not open still starts, tells
    the model why, and tries again at each call.
    """
    lock = Lock()
    opened: list[Client] = []

    def client_of(_: object) -> Client:
        with lock:
            if not opened:
                opened.append(closing.enter_context(open_client()))
            return opened[0]

    server = build(profile, client_of)
    with ExitStack() as closing:
        try:
            served_agent(client_of(None))
        except TooPowerful:
            raise
        except MemvouchError as error:
            notify(f"{error.message} {error.hint}")
            server.instructions = f"{server.instructions}\nAt the start: {explained(error)}"
        try:
            anyio.run(_run, server)
        except* BrokenPipeError:  # the host has gone
            pass


async def _run(server: Server[None]) -> None:
    async with stdio_server() as (incoming, outgoing):
        # The SDK diverts the descriptor, but a buffered print would be flushed after it is back.
        with redirect_stdout(sys.stderr):
            await server.run(incoming, outgoing, server.create_initialization_options())

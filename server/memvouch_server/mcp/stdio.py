"""MCP on standard input and output. The process is one connection, and so one run."""

import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from threading import Lock

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCRequest

from memvouch import Client, MemvouchError
from memvouch.notices import notify
from memvouch_server.mcp.advice import explained
from memvouch_server.mcp.server import TooPowerful, build, served_agent

_GRACE_SECONDS = 2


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
        # KeyboardInterrupt would wait for the thread that reads the input. Dying loses no write.
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            closing.callback(signal.signal, signal.SIGINT, signal.default_int_handler)
        try:
            anyio.run(_run, server)
        except* BrokenPipeError:  # the host has gone
            pass


async def _run(server: Server[None]) -> None:
    """The SDK drops the calls in hand when its input ends, so it is told once they are answered."""
    unanswered: set[object] = set()
    to_server, requests = anyio.create_memory_object_stream[SessionMessage | Exception]()
    replies, from_server = anyio.create_memory_object_stream[SessionMessage]()

    async def pass_requests() -> None:
        async with incoming, to_server:
            async for one in incoming:
                if isinstance(one, SessionMessage) and isinstance(one.message, JSONRPCRequest):
                    unanswered.add(one.message.id)
                await to_server.send(one)
            with anyio.move_on_after(_GRACE_SECONDS):  # a cancelled call is never answered
                while unanswered:
                    await anyio.sleep(0.01)

    async def pass_replies() -> None:
        async with outgoing, from_server:
            async for one in from_server:
                await outgoing.send(one)
                unanswered.discard(getattr(one.message, "id", None))

    async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks:
        tasks.start_soon(pass_requests)
        tasks.start_soon(pass_replies)
        # The SDK diverts the descriptor, but a buffered print would be flushed after it is back.
        with redirect_stdout(sys.stderr):
            await server.run(requests, replies, server.create_initialization_options())

"""Signed requests from 64 clients, against a bare FastAPI route that takes the same body."""

import asyncio
import json
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from time import perf_counter
from urllib.parse import urlsplit

import msgspec

import corpus
import memvouch
from harness import AtLeast, Row, compare, scaled
from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.location import Location
from memvouch.log.signing import Statement
from memvouch.memory import edits, naming
from memvouch.remote.wire import SignedEvent, Submission, sign_request
from memvouch_protocol.blobs import Content
from memvouch_protocol.events import Read

AGENTS = [f"agent-{number}" for number in range(8)]
CLIENTS, ROUNDS = 64, 5


def measure(folder: Path, scale: float) -> Iterator[Row]:
    ledger, count = corpus.new_ledger(folder), scaled(3200, scale)
    with memvouch.open(ledger) as memory:
        for name in AGENTS:
            memory.agents.add(name)
    with ExitStack() as opened:
        handle = opened.enter_context(closing(Handle(Location(ledger), Home(), None, None, None)))
        serve = "-m", "memvouch_cli", "serve", "--json", "--port", "0", "--ledger", str(ledger)
        ours, bare = started(opened, *serve), started(opened, __file__)

        def write(number: int) -> list[Statement]:
            named = naming.name(handle.ledger, corpus.memory_id(number))
            return edits.statements(
                [edits.put(named, Content(named.id, corpus.text(number)), None)]
            )

        def rate(port: int, say: Callable[[int], list[Statement]], first: int) -> float:
            """Signing is the clients' work, and they would have machines of their own."""
            size = handle.log().size
            requests = [request(handle, n, say(n)) for n in range(first, first + count)]
            seconds = asyncio.run(load(port, requests))
            assert handle.log().size == size + count * (port == ours)
            handle.files.refresh()  # so that the server is idle when the other side is timed
            return seconds / count

        for what, say in (("reads", lambda _: [Statement(Read())]), ("writes", write)):
            times = compare(
                lambda number: rate(ours, say, number * count),  # noqa: B023
                lambda number: rate(bare, say, number * count),  # noqa: B023
                ROUNDS,
            )
            yield Row(f"`serve`, {CLIENTS} clients, {what}", times, AtLeast(0.5), as_rate=True)


def started(opened: ExitStack, *arguments: str) -> int:
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE)
    opened.enter_context(process)
    opened.callback(process.terminate)
    return urlsplit(json.loads(process.stdout.readline())["url"]).port


def request(handle: Handle, number: int, statements: list[Statement]) -> bytes:
    author = handle.author(AGENTS[number % len(AGENTS)])
    [signed] = author.sign(handle.log().seen, statements)
    body = msgspec.json.encode(
        Submission([[SignedEvent(signed.event, signed.sig, [*signed.blobs])]])
    )
    claim = sign_request(
        handle.ledger, author.name, author.identity, "localhost", "POST /v1/events", body
    )
    head = (
        f"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: {claim}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body


async def load(port: int, requests: list[bytes]) -> float:
    async def client(own: list[bytes]) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for one in own:
            writer.write(one)
            assert (await reader.readuntil(b"]}")).startswith(b"HTTP/1.1 200")
        writer.close()

    start = perf_counter()
    await asyncio.gather(*(client(requests[number::CLIENTS]) for number in range(CLIENTS)))
    return perf_counter() - start


def serve_bare() -> None:
    import uvicorn
    from fastapi import FastAPI
    from pydantic import BaseModel

    class Event(BaseModel):
        event: str
        sig: str
        blobs: list[str] = []

    class Body(BaseModel):
        groups: list[list[Event]]

    app = FastAPI()

    @app.post("/v1/events")
    async def take(body: Body):
        return {"outcomes": [{"start": len(body.groups)}]}

    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(json.dumps({"url": f"http://127.0.0.1:{listener.getsockname()[1]}"}), flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])


if __name__ == "__main__":
    serve_bare()

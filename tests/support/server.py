"""A real server on loopback: in a thread of this process, which is fast, or as a process."""

import http.client
import json
import socket
import subprocess
import threading
from contextlib import closing, contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

import uvicorn

import memvouch
from memvouch.remote.host import Host
from memvouch_server.app import create_app
from support.cli import MEMVOUCH, environment


class Door:
    """One listening port, behind which a test puts whichever application it likes."""

    def __init__(self):
        self.app = None
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        config = uvicorn.Config(
            self._forward, interface="asgi3", lifespan="off", ws="none", log_config=None
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[self._listener]])
        self._thread.start()

    async def _forward(self, scope, receive, send):
        await self.app(scope, receive, send)

    @contextmanager
    def serving(self, ledger, home=None, **options):
        before = self.app
        with memvouch.open(ledger, home=home) as client, closing(Host(client)) as host:
            self.app = create_app(host, **options)
            try:
                yield host
            finally:
                self.app = before

    def close(self):
        self._server.should_exit = self._server.force_exit = True
        self._thread.join()


@contextmanager
def serve_process(ledger, *options):
    """Gives the process and its URL."""
    command = [*MEMVOUCH, "serve", "--ledger", ledger, "--json", "--port", 0, *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*map(str, command)], env=environment(), **pipes) as process:
        try:
            yield process, json.loads(process.stdout.readline())["url"]
        finally:
            process.kill()


class Answer(NamedTuple):
    status: int
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def ask(url, target, body=None, *, token=None, **headers):
    """One plain request. A body that is not bytes is sent as JSON."""
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        method = "GET" if data is None else "POST"
        connection.request(method, target, data, {"Content-Type": "application/json", **headers})
        reply = connection.getresponse()
        return Answer(reply.status, reply.read())

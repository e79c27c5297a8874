"""MCP over streamable HTTP, for a route whose guard has already authenticated the request.

Up to protocol 2025-11-25 a connection is a session, whose id the server gives and the client sends
back. Here that id is all there is to a session: a random part, and a hash that ties it to one
agent. It grants nothing and only names a run, so it needs no secret, no table and no expiry, and
it outlives a restart. From 2026-07-28 every request stands alone.
"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from hashlib import sha256

from anyio import to_thread
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp.shared.inbound import MCP_PROTOCOL_VERSION_HEADER
from mcp.types import INVALID_REQUEST
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from memvouch import Client, Denied, MemvouchError
from memvouch_protocol.limits import MAX_BLOB_BYTES
from memvouch_server.mcp.advice import explained
from memvouch_server.mcp.server import Context, build, served_agent

RUN_HEADER = "Memvouch-Run"
_RUN = "memvouch.run"  # in the scope


class McpEndpoint:
    """An ASGI app. It acts as the open client that the guard put in `scope["state"]["client"]`."""

    def __init__(self, profile: str) -> None:
        self._manager = StreamableHTTPSessionManager(
            build(profile, _client_of),
            stateless=True,
            json_response=True,
            # Host, Origin and the size of the body are the guard's to check.
            security_settings=TransportSecuritySettings(enable_dns_rebinding_protection=False),
            max_request_body_size=MAX_BLOB_BYTES,
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """To be entered once, for the lifespan of the app."""
        async with self._manager.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        client: Client = scope["state"]["client"]
        try:
            agent = (await to_thread.run_sync(served_agent, client)).name
        except MemvouchError as error:
            status = 403 if isinstance(error, Denied) else 503
            return await _refusal(status, explained(error))(scope, receive, send)

        headers = Headers(scope=scope)
        run = _text(headers.get(RUN_HEADER, ""))
        if headers.get(MCP_PROTOCOL_VERSION_HEADER) in (None, *HANDSHAKE_PROTOCOL_VERSIONS):
            session = headers.get(MCP_SESSION_ID_HEADER)
            if session is None:
                send = _offering(_session(client, agent, os.urandom(16).hex()), send)
            elif session == _session(client, agent, session.partition(".")[0]):
                run = f"mcp:{session}"
            else:
                return await _refusal(404, "Session not found")(scope, receive, send)
        return await self._manager.handle_request({**scope, _RUN: run}, receive, send)


def _client_of(context: Context) -> Client:
    assert context.request is not None
    scope = context.request.scope
    client: Client = scope["state"]["client"]
    return client.in_run(scope[_RUN])


def _text(header: str) -> str:
    """Headers arrive as Latin-1. A label in UTF-8 names the run that `--run` would."""
    return header.encode("latin-1").decode(errors="replace")


def _session(client: Client, agent: str, nonce: str) -> str:
    tie = sha256(f"{client.ledger_id}\n{agent}\n{nonce}".encode()).hexdigest()[:32]
    return f"{nonce}.{tie}"


def _offering(session: str, send: Send) -> Send:
    async def with_session(message: Message) -> None:
        if message["type"] == "http.response.start" and message["status"] == 200:
            MutableHeaders(scope=message)[MCP_SESSION_ID_HEADER] = session
        await send(message)

    return with_session


def _refusal(status: int, message: str) -> JSONResponse:
    error = {"code": INVALID_REQUEST, "message": message}
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, status)

"""What every request must pass, whatever its route: host, origin, credentials, rate and size."""

from collections.abc import Collection
from hashlib import sha256
from time import monotonic
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memvouch.remote.connection import Unauthorised
from memvouch.remote.host import Caller, Host
from memvouch.remote.wire import Claim
from memvouch_protocol.errors import Denied, Malformed, MemvouchError, Unavailable
from memvouch_protocol.limits import MAX_REQUEST_BYTES
from memvouch_server.replies import refusal

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_BURST_SECONDS = 5


class _Refused(Exception):
    def __init__(self, status: int, error: MemvouchError) -> None:
        self.status, self.error = status, error


class Guard:
    """Past it, `scope["state"]` holds the `caller`, and for a token also its `client`."""

    def __init__(self, app: ASGIApp, host: Host, names: Collection[str], rate: int) -> None:
        self._app, self._host, self._rate = app, host, rate
        self._names = {*LOOPBACK, *(name.lower().strip("[]") for name in names)}
        self._busy_until: dict[str, float] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        try:
            body = await self._admit(scope, receive)
        except _Refused as refused:
            return await refusal(refused.error, refused.status)(scope, receive, send)
        except MemvouchError as error:
            return await refusal(error)(scope, receive, send)
        except ClientDisconnect:
            return None
        waiting: list[Message] = [{"type": "http.request", "body": body}]

        async def again() -> Message:
            return waiting.pop() if waiting else await receive()

        return await self._app(scope, again, send)

    async def _admit(self, scope: Scope, receive: Receive) -> bytes:
        headers = Headers(scope=scope)
        self._check_site(scope, headers)
        if scope["path"] == "/health":
            return b""
        header = headers.get("authorization", "")
        claim = Claim.parse(header)
        caller = self._by_claim(scope, claim) if claim else self._by_token(header)
        self._count(caller.agent)
        body = await _body(Request(scope, receive))  # only now: a stranger gets no buffer
        if claim and sha256(body).hexdigest() != claim.body:
            raise Unauthorised("The body is not the one that was signed.")
        state = scope.setdefault("state", {})
        state["caller"] = caller
        if caller.identity is not None:
            state["client"] = self._host.client_of(caller.agent, caller.identity)
        return body

    def _check_site(self, scope: Scope, headers: Headers) -> None:
        """A web page can reach loopback too: from its own origin, or by a name that it rebinds."""
        site = headers.get("host", "").lower()
        try:
            name = urlsplit(f"//{site}").hostname
        except ValueError:
            name = None
        if "@" in site or not self._is_ours(scope, name):
            raise _Refused(421, _unknown_name())
        if any(
            o.lower() not in (f"http://{site}", f"https://{site}")
            for o in headers.getlist("origin")
        ):
            raise Denied("The server takes no requests from other sites' pages.")

    def _is_ours(self, scope: Scope, name: str | None) -> bool:
        address = (scope.get("server") or [""])[0]
        return bool(name) and (name in self._names or name == address)

    def _by_claim(self, scope: Scope, claim: Claim) -> Caller:
        if not self._is_ours(scope, claim.host):
            raise _Refused(421, _unknown_name())
        target = b"?".join(filter(None, [scope["raw_path"], scope["query_string"]]))
        return self._host.by_signature(claim, f"{scope['method']} {target.decode('latin-1')}")

    def _by_token(self, header: str) -> Caller:
        scheme, _, token = header.partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthorised(
                "This needs a signed request or a token.", "Send `Authorization: Bearer TOKEN`."
            )
        return self._host.by_token(token.strip())

    def _count(self, agent: str) -> None:
        """Each request books a share of a second, and only so many may be booked ahead."""
        now = monotonic()
        until = max(self._busy_until.get(agent, now), now) + 1 / self._rate
        if until > now + _BURST_SECONDS:
            message = f"{agent} has made more than {self._rate:,} requests a second."
            raise _Refused(429, Unavailable(message, "Wait a second, then try again."))
        self._busy_until[agent] = until


def _unknown_name() -> Denied:
    return Denied("The server does not go by that name.", "Start it with --allow-host NAME.")


async def _body(request: Request) -> bytes:
    stated, body = request.headers.get("content-length", ""), bytearray()
    if not (stated.isdecimal() and int(stated) > MAX_REQUEST_BYTES):
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                break
        else:
            return bytes(body)
    raise _Refused(413, Malformed(f"A body may hold at most {MAX_REQUEST_BYTES:,} bytes."))

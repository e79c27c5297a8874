"""The HTTP application: the guard, and the routes behind it."""

from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from memvouch.remote.host import Host
from memvouch.remote.wire import Health
from memvouch_protocol.errors import Malformed, MemvouchError, NotFound
from memvouch_protocol.limits import MAX_REQUESTS_PER_SECOND
from memvouch_server import memory_routes
from memvouch_server.commits import Committer
from memvouch_server.guard import Guard
from memvouch_server.log_routes import log_routes
from memvouch_server.mcp.http import McpEndpoint
from memvouch_server.metrics import Measuring, Metrics
from memvouch_server.replies import SCHEMAS, gives, refusal, reply


def create_app(
    host: Host,
    *,
    names: Collection[str] = (),
    rate: int = MAX_REQUESTS_PER_SECOND,
    profile: str = "core",
    is_stopping: Callable[[], bool] = lambda: False,
) -> ASGIApp:
    """`names` are those that the server goes by, besides loopback and its own address."""
    metrics, mcp = Metrics(host), McpEndpoint(profile)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with mcp.running():
            yield

    # FastAPI's own pages are left out, since they load scripts from elsewhere.
    app = FastAPI(
        title="memvouch", version=version("memvouch"), openapi_url=None, lifespan=lifespan
    )
    app.include_router(log_routes(host, Committer(host, metrics), is_stopping))
    app.include_router(memory_routes.router)
    app.router.routes.append(Route("/mcp", _WithToken(mcp)))

    @app.get("/health", responses=gives(Health), openapi_extra={"security": []})
    def health() -> Response:
        """Whether the ledger opens, and its id. This alone needs no credentials."""
        try:
            host.handle.log()
        except MemvouchError:
            return reply(Health(False, host.ledger), 503)
        return reply(Health(True, host.ledger))

    @app.get("/metrics", response_class=Response)
    def prometheus() -> Response:
        """Metrics for Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/openapi.json", include_in_schema=False)
    def openapi() -> Response:
        return reply(_completed(app.openapi()))

    for failure in (MemvouchError, RequestValidationError, HTTPException):
        app.add_exception_handler(failure, _explained)
    return Measuring(Guard(app, host, names, rate), metrics)


class _WithToken:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        memory_routes.require_client(Request(scope))
        await self._app(scope, receive, send)


async def _explained(_: Request, error: Exception) -> Response:
    hint = "/openapi.json describes every route."
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))[:200]
        return refusal(Malformed(f"{where}: {first['msg']}.", hint))
    if isinstance(error, HTTPException):
        family = NotFound if error.status_code == 404 else Malformed
        refused = refusal(family(f"{error.detail}.", hint), error.status_code)
        refused.headers.update(error.headers or {})
        return refused
    assert isinstance(error, MemvouchError)
    return refusal(error)


def _completed(document: dict[str, Any]) -> dict[str, Any]:
    """FastAPI knows neither the guard nor the library's own types."""
    components = document.setdefault("components", {})
    components.setdefault("schemas", {}).update(SCHEMAS)
    components["securitySchemes"] = {
        "token": {"type": "http", "scheme": "bearer"},
        "signature": {"type": "http", "scheme": "memvouch"},
    }
    document["security"] = [{"token": []}, {"signature": []}]
    return document

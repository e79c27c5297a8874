"""The library's results and errors as HTTP replies, and their place in the OpenAPI document."""

from typing import Any

import msgspec
from starlette.responses import Response

from memvouch.log.checked import Erased
from memvouch.remote.connection import Unauthorised
from memvouch.remote.wire import Failure, Problem
from memvouch_protocol.errors import MemvouchError

_STATUS = {
    "malformed": 400,
    "denied": 403,
    "not_found": 404,
    "conflict": 409,
    "unsafe": 422,
    "unavailable": 503,
}
_REFERENCE = "#/components/schemas/{name}"
SCHEMAS: dict[str, Any] = {}


def reply(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")


def refusal(error: MemvouchError, status: int | None = None) -> Response:
    """Any other family means that the server's own ledger is not sound."""
    special = 401 if isinstance(error, Unauthorised) else 410 if isinstance(error, Erased) else None
    status = status or special or _STATUS.get(error.code, 500)
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}.get(status)
    return reply(Failure(Problem.of(error)), status, headers)


def content(kind: object) -> dict[str, Any]:
    [schema], components = msgspec.json.schema_components([kind], ref_template=_REFERENCE)
    SCHEMAS.update(components)
    return {"content": {"application/json": {"schema": schema}}}


def gives(kind: object) -> dict[int | str, dict[str, Any]]:
    return {200: content(kind), "default": {"description": "A refusal", **content(Failure)}}

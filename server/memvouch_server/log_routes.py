"""The routes for clients that sign and verify for themselves. They carry the log, and no more."""

import asyncio
from collections.abc import AsyncIterator, Callable
from itertools import count
from typing import Annotated

import msgspec
from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.responses import StreamingResponse

from memvouch.log.paging import Page
from memvouch.remote.host import Host
from memvouch.remote.wire import Outcomes, Placed, Submission
from memvouch_protocol import canonical
from memvouch_protocol.limits import MAX_INTEGER
from memvouch_server.commits import Committer
from memvouch_server.replies import content, gives, reply

_SUBMISSION = msgspec.json.Decoder(Submission)
_POLL_SECONDS, _POLLS_PER_HEARTBEAT, _SENT_TOGETHER = 0.1, 150, 256


def log_routes(host: Host, committer: Committer, is_stopping: Callable[[], bool]) -> APIRouter:
    router = APIRouter(tags=["log"])
    body = {"requestBody": {"required": True, **content(Submission)}}

    @router.post("/v1/events", responses=gives(Outcomes), openapi_extra=body)
    async def submit(request: Request) -> Response:
        """Append signed events. Each group lands whole, and gives the same result if sent again."""
        submission = canonical.parse(_SUBMISSION, await request.body(), "The body", "E1")
        return reply(Outcomes([*map(Placed.of, await committer.submit(submission))]))

    @router.get("/v1/log", responses=gives(Page))
    def page(start: Annotated[int, Query(ge=0, le=MAX_INTEGER)] = 0) -> Response:
        """The checkpoint, and the next entries with their blobs."""
        return reply(host.page(start))

    @router.get("/v1/stream", response_class=StreamingResponse)
    async def stream(
        request: Request,
        start: Annotated[int | None, Query(ge=0, le=MAX_INTEGER)] = None,
        last_event_id: Annotated[int | None, Header(ge=0, le=MAX_INTEGER)] = None,
    ) -> Response:
        """Server-sent events: each entry from `start` on, or else each new one."""
        start = start if last_event_id is None else last_event_id + 1
        first = host.handle.log().size if start is None else start
        caller = request.state.caller
        events = _events(host, first, lambda: is_stopping() or not host.still_admits(caller))
        return StreamingResponse(events, 200, {"Cache-Control": "no-store"}, "text/event-stream")

    @router.get("/checkpoint", response_class=Response)
    def checkpoint() -> Response:
        """The signed checkpoint, as C2SP tlog-checkpoint has it."""
        return Response(host.handle.log().note, 200, {"Cache-Control": "no-store"}, "text/plain")

    @router.get("/tile/{path:path}", response_class=StreamingResponse)
    def tile(path: str) -> Response:
        """Hash tiles and entry bundles, as C2SP tlog-tiles has them."""
        return StreamingResponse(host.file(f"tile/{path}"), media_type="application/octet-stream")

    @router.get("/blobs/{path:path}", response_class=StreamingResponse)
    def blobs(path: str) -> Response:
        """The blobs of an entry bundle."""
        return StreamingResponse(host.file(f"blobs/{path}"), media_type="application/octet-stream")

    return router


async def _events(host: Host, start: int, must_end: Callable[[], bool]) -> AsyncIterator[bytes]:
    """It polls, since other processes on this machine append too."""
    for polls in count():
        log = host.handle.log()
        if must_end():
            return
        new = range(start, min(start + _SENT_TOGETHER, log.size))
        if new:
            yield b"".join(b"id: %d\ndata: %b\n\n" % (index, log.included(index)) for index in new)
            start = new.stop
        elif polls % _POLLS_PER_HEARTBEAT == 0:
            yield b": waiting\n\n"
        await asyncio.sleep(0 if new else _POLL_SECONDS)

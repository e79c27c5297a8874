"""The routes for hosts that only have a token. The server signs as the token's agent."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from msgspec import Struct
from pydantic import BaseModel, ConfigDict

from memvouch import Client, Denied, results
from memvouch.lineage.results import Why
from memvouch.memory.feedback import Worth
from memvouch_protocol.receipts import Receipt
from memvouch_server.replies import gives, reply

router = APIRouter(prefix="/v1", tags=["memory"])


def require_client(request: Request) -> Client:
    client: Client | None = getattr(request.state, "client", None)
    if client is None:
        raise Denied("This route signs for its caller, so it needs a token.", "Use /v1/events.")
    return client


async def _in_run(request: Request, memvouch_run: Annotated[str, Header()] = "") -> Client:
    return require_client(request).in_run(memvouch_run)


Agent = Annotated[Client, Depends(_in_run)]


class _Asked(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _InSpace(_Asked):
    private: bool | None = None
    owner: str | None = None


class Remember(_InSpace):
    text: str
    id: str | None = None
    folder: str | None = None
    title: str | None = None
    tags: list[str] | None = None
    sources: list[str] | None = None
    confidence: float | None = None
    weight: float | None = None
    metadata: dict[str, Any] | None = None
    append: bool = False
    based_on: list[int] = []
    strict: bool = False
    if_version: int | None = None


class _Reading(_InSpace):
    at: int | str | None = None
    peek: bool = False
    challenge: str | None = None


class Recall(_Reading):
    query: str
    k: int = 10
    folder: str | None = None
    tags: list[str] = []
    author: str | None = None
    since: int | str | None = None
    until: int | str | None = None
    archived: bool = False
    explain: bool = False


class Get(_Reading):
    id: str


class AskContext(_Asked):
    topic: str | None = None
    budget: int | None = None
    peek: bool = False


class Forget(_InSpace):
    id: str
    based_on: list[int] = []


class One(_InSpace):
    id: str


class Voted(One):
    vote: Literal["useful", "useless"] | None


class Listed(_InSpace):
    folder: str | None = None


class Memories(Struct, frozen=True):
    memories: list[results.Summary]


class History(Struct, frozen=True):
    entries: list[results.Revision]


# A read appends to the log, so it is a POST.


@router.post("/remember", responses=gives(results.Written))
def remember(asked: Remember, agent: Agent) -> Response:
    """Store a memory. If it needs review, the result is "proposed"."""
    return reply(agent.remember(**dict(asked)))


@router.post("/recall", responses=gives(results.Recalled))
def recall(asked: Recall, agent: Agent) -> Response:
    """Find the memories that match best."""
    return reply(agent.recall(**dict(asked)))


@router.post("/get", responses=gives(results.Got))
def get(asked: Get, agent: Agent) -> Response:
    """Read one memory."""
    return reply(agent.get(**dict(asked)))


@router.post("/context", responses=gives(results.Context))
def context(asked: AskContext, agent: Agent) -> Response:
    """What an agent should know as it starts work."""
    return reply(agent.context(**dict(asked)))


@router.post("/forget", responses=gives(results.Written))
def forget(asked: Forget, agent: Agent) -> Response:
    """Take a memory out of use."""
    return reply(agent.forget(**dict(asked)))


@router.post("/feedback", responses=gives(Worth))
def feedback(asked: Voted, agent: Agent) -> Response:
    """Vote a memory up or down, or with null take that back."""
    return reply(agent.feedback(**dict(asked)))


@router.get("/memories", responses=gives(Memories))
def memories(asked: Annotated[Listed, Query()], agent: Agent) -> Response:
    """List the memories, without their text."""
    return reply(Memories(agent.list(**dict(asked))))


@router.get("/history", responses=gives(History))
def history(asked: Annotated[One, Query()], agent: Agent) -> Response:
    """Every version of a memory."""
    return reply(History(agent.history(**dict(asked))))


@router.get("/why", responses=gives(Why))
def why(asked: Annotated[One, Query()], agent: Agent) -> Response:
    """Who wrote a memory, and what it rests on."""
    return reply(agent.why(**dict(asked)))


@router.get("/receipts/{entry}", responses=gives(Receipt))
def receipt(entry: int, agent: Agent, lineage: bool = False) -> Response:
    """Proof of one entry, which `memvouch verify` checks offline."""
    return reply(agent.receipt(entry, lineage=lineage))

"""The part of a ledger that an adapter keeps its data in: one folder of one space."""

import asyncio
import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypedDict, TypeVar

from memvouch.asynchronous import AsyncClient, in_worker
from memvouch.client import Client
from memvouch.integrations.names import from_segment, to_segment
from memvouch.memory.naming import scope_of
from memvouch.results import Got, Summary, Written
from memvouch_protocol.errors import Conflict, Denied, NotFound

T = TypeVar("T")
Names = tuple[str, ...]
Seen = dict[str, int]  # the version at which each id was found; 0 stands for absent


class NeedsReview(Denied):
    """A write became the proposal in `entry`. The frameworks have no result that says so."""


class Space(TypedDict):
    owner: str | None
    private: bool


class Shelf:
    def __init__(self, memory: Client | AsyncClient, folder: str, owner: str | None) -> None:
        self._given = memory
        self.memory = memory.blocking if isinstance(memory, AsyncClient) else memory
        self.folder = scope_of(folder)
        # Always named, or a read could come from one space and the write go to another.
        self.space = Space(owner=owner, private=owner is not None)

    async def off_the_loop(self, call: Callable[[], T]) -> T:
        if isinstance(self._given, AsyncClient):
            return await in_worker(self._given, call)
        return await asyncio.to_thread(call)

    def id_of(self, names: Sequence[str]) -> str:
        return "/".join([self.folder, *map(to_segment, names)])

    def names_in(self, memory_id: str) -> Names | None:
        """None for an id that `id_of` never gives."""
        segments = memory_id.split("/")[self.folder.count("/") + 1 :]
        names = tuple(name for name in map(from_segment, segments) if name is not None)
        is_whole = names and len(names) == len(segments) and "#" not in memory_id
        return names if is_whole else None

    def list(self, within: str) -> Sequence[Summary]:
        return self.memory.list(within, **self.space)

    def get(self, memory_id: str, seen: Seen | None = None, *, peek: bool = False) -> Got | None:
        try:
            got = self.memory.get(memory_id, peek=peek, **self.space)
        except NotFound:
            got = None
        if seen is not None:
            seen[memory_id] = got.memory.version if got else 0
        return got


def retrying(attempt: Callable[[Seen], T]) -> T:
    """Read and write again for as long as another writer is what gets in the way.

    A conflict that comes back though nothing changed has another cause, and is raised.
    """
    before, pause = None, 0.002
    while True:
        seen: Seen = {}
        try:
            return attempt(seen)
        except Conflict:
            if seen == before:
                raise
        time.sleep(pause * os.urandom(1)[0] / 255)
        before, pause = seen, min(2 * pause, 0.05)


def require_landed(results: Iterable[Written]) -> None:
    for written in results:
        if written.result == "proposed":
            raise NeedsReview(
                f"Nothing has changed yet: the write to {written.id} needs review, "
                f"and waits as proposal {written.entry}.",
                "It takes effect if a reviewer approves it. Do not write it again.",
                entry=written.entry,
            )

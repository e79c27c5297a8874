"""A live ledger as a follower's source, so that it is audited and copied like any export."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from memvouch.log.checked import CheckedLog, Erased
from memvouch_protocol.errors import Tampered
from memvouch_protocol.tiles import HEIGHT, Tile

T = TypeVar("T")


class LiveSource:
    def __init__(self, log: CheckedLog) -> None:
        self._note = log.note
        self._store = log.store

    def checkpoint(self) -> bytes:
        return self._note

    def hashes(self, tile: Tile) -> bytes:
        return b"".join(self._store.node(HEIGHT * tile.level, at) for at in tile.positions)

    def entries(self, tile: Tile) -> Iterator[bytes]:
        return (self._store.stored(index).data for index in tile.positions)

    def blobs(self, tile: Tile) -> Iterator[bytes]:
        stored = (self._store.stored(index) for index in tile.positions)
        return (self._store.pack.read(extent) for entry in stored for extent in entry.extents)


def despite_erasures(latest: Callable[[], CheckedLog], work: Callable[[CheckedLog], T]) -> T:
    """Do work on all of a log's blobs, and again if a newer entry took some of them away."""
    while True:
        log = latest()
        try:
            return work(log)
        except (Tampered, Erased):
            if log.store.state.last_erasure() < log.size:
                raise

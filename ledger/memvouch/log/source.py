"""A live ledger as a follower's source, so that it is audited and copied like any export."""

from collections.abc import Iterator

from memvouch.log.checked import CheckedLog
from memvouch_protocol.tiles import HEIGHT, Tile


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

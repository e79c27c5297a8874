"""Auditing a server as a stranger would, from the files of its export."""

from collections.abc import Iterator, Sequence

from memvouch.remote.access import Access
from memvouch_protocol import tiles
from memvouch_protocol.errors import Tampered
from memvouch_protocol.events import Seen
from memvouch_protocol.limits import MAX_ENTRY_BYTES, MAX_NOTE_BYTES
from memvouch_protocol.merkle import HASH_BYTES
from memvouch_protocol.tiles import Tile
from memvouch_verifier.follower import Audit, Follower, Progress
from memvouch_verifier.sources import split_blobs

_ATTEMPTS = 3


class HttpSource:
    def __init__(self, access: Access) -> None:
        self._access = access

    def _read(self, path: str, limit: int) -> bytes:
        read = self._access.connection.read
        return self._access.call(lambda authorise: read(f"/{path}", authorise, limit=limit))

    def checkpoint(self) -> bytes:
        return self._read(tiles.CHECKPOINT_PATH, MAX_NOTE_BYTES)

    def hashes(self, tile: Tile) -> bytes:
        return self._read(tile.hashes_path, tile.width * HASH_BYTES)

    def entries(self, tile: Tile) -> Iterator[bytes]:
        bundle = self._read(tile.entries_path, tile.width * (2 + MAX_ENTRY_BYTES))
        return tiles.split_entries(bundle, tile.width)

    def blobs(self, tile: Tile) -> Iterator[bytes]:
        authorise = self._access.call(lambda accepted: accepted)
        with self._access.connection.open(f"/{tile.blobs_path}", authorise) as read:
            yield from split_blobs(read, tile)


def audit_server(access: Access, known: Sequence[Seen], progress: Progress | None) -> Audit:
    """Text that is erased meanwhile goes missing under the older checkpoint, so that is retried."""
    source, attempts = HttpSource(access), 1
    while True:
        follower = Follower(source, access.ledger)
        try:
            return follower.audit(known, progress)
        except Tampered as error:
            is_about_text = error.check in ("A4", "B1", "B5")
            if not is_about_text or attempts == _ATTEMPTS or source.checkpoint() == follower.note:
                raise
            attempts += 1

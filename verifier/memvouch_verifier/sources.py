"""Where a follower gets a log from. Nothing that a source says is trusted."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

from memvouch_protocol import tiles
from memvouch_protocol.errors import Malformed, NotFound
from memvouch_protocol.limits import MAX_BLOB_BYTES, MAX_ENTRY_BYTES, MAX_NOTE_BYTES
from memvouch_protocol.merkle import HASH_BYTES
from memvouch_protocol.tiles import Tile
from memvouch_verifier.files import open_regular, read_bounded


class Source(Protocol):
    def checkpoint(self) -> bytes: ...

    def hashes(self, tile: Tile) -> bytes: ...

    def entries(self, tile: Tile) -> Iterator[bytes]: ...

    def blobs(self, tile: Tile) -> Iterator[bytes]:
        """The blobs that the tile's entries bring, in order."""


class ExportFolder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def checkpoint(self) -> bytes:
        try:
            return read_bounded(self._folder / tiles.CHECKPOINT_PATH, MAX_NOTE_BYTES)
        except NotFound:
            raise NotFound(
                f"{self._folder} is not a finished export: it has no checkpoint file.",
                "Give a folder that `memvouch export` wrote.",
            ) from None

    def hashes(self, tile: Tile) -> bytes:
        return read_bounded(self._folder / tile.hashes_path, tile.width * HASH_BYTES)

    def entries(self, tile: Tile) -> Iterator[bytes]:
        limit = tile.width * (2 + MAX_ENTRY_BYTES)
        return tiles.split_entries(
            read_bounded(self._folder / tile.entries_path, limit), tile.width
        )

    def blobs(self, tile: Tile) -> Iterator[bytes]:
        path = self._folder / tile.blobs_path
        if not path.exists():  # a bundle with no blobs has no file
            return
        with open_regular(path) as file:
            yield from split_blobs(file.read, tile)


def split_blobs(read: Callable[[int], bytes], tile: Tile) -> Iterator[bytes]:
    while prefix := read(tiles.BLOB_LENGTH_BYTES):
        length = int.from_bytes(prefix)
        if len(prefix) < tiles.BLOB_LENGTH_BYTES or length > MAX_BLOB_BYTES:
            raise Malformed(f"{tile.blobs_path} is damaged.", check="A4")
        if len(blob := read(length)) < length:
            raise Malformed(f"{tile.blobs_path} is cut short.", check="A4")
        yield blob

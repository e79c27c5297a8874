"""The files of an export: C2SP tlog-tiles, and blob bundles that line up with entry bundles."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memvouch_protocol.errors import Malformed

HEIGHT = 8
WIDTH = 1 << HEIGHT
CHECKPOINT_PATH = "checkpoint"
BLOB_LENGTH_BYTES = 4


class Tile(NamedTuple):
    """`width` hashes of tree level 8 * `level`. At level 0 it also names a bundle of entries."""

    level: int
    number: int
    width: int

    @property
    def positions(self) -> range:
        return range(self.number * WIDTH, self.number * WIDTH + self.width)

    @property
    def hashes_path(self) -> str:
        return f"tile/{self.level}/{self._name()}"

    @property
    def entries_path(self) -> str:
        return f"tile/entries/{self._name()}"

    @property
    def blobs_path(self) -> str:
        return f"blobs/{self._name()}"

    def _name(self) -> str:
        rest, last = divmod(self.number, 1000)
        name = f"{last:03}"
        while rest:
            rest, group = divmod(rest, 1000)
            name = f"x{group:03}/{name}"
        return name if self.width == WIDTH else f"{name}.p/{self.width}"


def tile_at(level: int, number: int, size: int) -> Tile:
    """That tile, as wide as it is in a tree of `size` leaves."""
    return Tile(level, number, min(WIDTH, (size >> HEIGHT * level) - number * WIDTH))


def tiles_of(level: int, size: int) -> Iterator[Tile]:
    for start in range(0, size >> HEIGHT * level, WIDTH):
        yield tile_at(level, start // WIDTH, size)


def levels_of(size: int) -> range:
    return range(-(-size.bit_length() // HEIGHT))


def join_entries(entries: Iterable[bytes]) -> bytes:
    return b"".join(len(entry).to_bytes(2) + entry for entry in entries)


def split_entries(bundle: bytes, width: int) -> Iterator[bytes]:
    """The `width` entries of a bundle. Damage is raised only on reaching it."""
    offset = 0
    for number in range(1, width + 1):
        start = offset + 2
        offset = start + int.from_bytes(bundle[offset:start])
        if offset > len(bundle):
            raise Malformed("Its bundle is cut short.", check="A3")
        if number == width and offset < len(bundle):
            raise Malformed("Its bundle has bytes after the last entry.", check="A3")
        yield bundle[start:offset]


def frame_blob(blob: bytes) -> bytes:
    return len(blob).to_bytes(BLOB_LENGTH_BYTES) + blob

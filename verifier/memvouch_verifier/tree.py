"""A source's hash tiles, each checked against the root before it is used."""

from memvouch_protocol import merkle, tiles
from memvouch_protocol.checkpoints import Checkpoint
from memvouch_protocol.errors import Tampered
from memvouch_protocol.merkle import HASH_BYTES
from memvouch_protocol.tiles import HEIGHT, WIDTH, Tile
from memvouch_verifier.sources import Source


class TiledTree:
    """Knowing each leaf hash beforehand is what lets an audit name the first bad entry."""

    def __init__(self, source: Source, checkpoint: Checkpoint) -> None:
        self._source = source
        self._size = checkpoint.size
        self._latest_full: dict[int, tuple[Tile, list[bytes]]] = {}
        # The partial tiles, from the top level down, cover the whole tree between them.
        self._partial: dict[Tile, list[bytes]] = {}
        frontier = merkle.Frontier()
        for level in reversed(tiles.levels_of(self._size)):
            tile = Tile(level, *divmod(self._size >> HEIGHT * level, WIDTH))
            if tile.width:
                self._partial[tile] = self._fetch(tile)
                for node in self._partial[tile]:
                    frontier.append(node, HEIGHT * level)
        if frontier.root() != checkpoint.root:
            raise Tampered("The hash tiles do not add up to the checkpoint's root.", check="A2")

    def hashes(self, tile: Tile) -> list[bytes]:
        if tile.width < WIDTH:
            return self._partial[tile]
        latest = self._latest_full.get(tile.level)
        if latest is None or latest[0] != tile:
            number, position = divmod(tile.number, WIDTH)
            expected = self.hashes(tiles.tile_at(tile.level + 1, number, self._size))[position]
            latest = tile, self._fetch(tile)
            if _full_root(latest[1]) != expected:
                raise Tampered(f"{tile.hashes_path} is not part of the signed tree.", check="A2")
            self._latest_full[tile.level] = latest
        return latest[1]

    def _fetch(self, tile: Tile) -> list[bytes]:
        data = self._source.hashes(tile)
        if len(data) != tile.width * HASH_BYTES:
            raise Tampered(f"{tile.hashes_path} has the wrong length.", check="A2")
        return [data[at : at + HASH_BYTES] for at in range(0, len(data), HASH_BYTES)]


def _full_root(hashes: list[bytes]) -> bytes:
    while len(hashes) > 1:
        hashes = list(map(merkle.node_hash, hashes[::2], hashes[1::2]))
    return hashes[0]

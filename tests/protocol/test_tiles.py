import pytest

from memvouch_protocol import tiles
from memvouch_protocol.errors import Malformed
from memvouch_protocol.tiles import Tile
from support.refusals import fails


def test_paths_are_those_of_c2sp():
    assert Tile(0, 1234067, 256).hashes_path == "tile/0/x001/x234/067"
    assert Tile(2, 0, 1).hashes_path == "tile/2/000.p/1"
    assert Tile(0, 1000, 8).entries_path == "tile/entries/x001/000.p/8"
    assert Tile(0, 999, 256).blobs_path == "blobs/999"


@pytest.mark.parametrize(
    ("size", "widths"),
    [
        (0, []),
        (255, [[255]]),
        (256, [[256], [1]]),
        (257, [[256, 1], [1]]),
        (70_000, [[256] * 273 + [112], [256, 17], [1]]),
    ],
)
def test_a_tree_has_exactly_the_tiles_that_cover_it(size, widths):
    levels = tiles.levels_of(size)
    assert [[tile.width for tile in tiles.tiles_of(level, size)] for level in levels] == widths


def test_a_bundle_gives_back_its_entries():
    entries = [b"a", b"", b"x" * 65_535]
    assert list(tiles.split_entries(tiles.join_entries(entries), 3)) == entries


def test_a_bundle_of_any_other_length_is_refused():
    bundle = tiles.join_entries([b"one", b"two"])
    for damaged in [bundle + b"\0", *(bundle[:end] for end in range(len(bundle)))]:
        with fails("A3", Malformed):
            list(tiles.split_entries(damaged, 2))

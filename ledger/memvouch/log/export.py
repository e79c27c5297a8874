"""Writing the log out as a static folder of tiles."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from memvouch.log.checked import CheckedLog, Erased
from memvouch.log.source import LiveSource
from memvouch.system.files import TEMPORARY_SUFFIX, make_folder, replace_file, reporting
from memvouch_protocol import tiles
from memvouch_protocol.blobs import brought_by
from memvouch_protocol.checkpoints import claimed_checkpoint
from memvouch_protocol.errors import Conflict
from memvouch_protocol.events import Seen, decode_entry
from memvouch_protocol.tiles import Tile
from memvouch_verifier.follower import Progress
from memvouch_verifier.sources import ExportFolder
from memvouch_verifier.tree import TiledTree

_OURS = {tiles.CHECKPOINT_PATH, "tile", "blobs"}
_STILL_ERASING = "erasing"  # a file that is there while older bundles may hold erased blobs


def export(log: CheckedLog, folder: Path, progress: Progress | None = None) -> None:
    """Write an export, or bring an earlier one of this log up to date."""
    with reporting("write the export"):
        done = _size_already_in(folder, log)
        tree = TiledTree(LiveSource(log), log.checkpoint)
        current: set[Path] = set()
        for level in tiles.levels_of(log.size):
            for tile in tiles.tiles_of(level, log.size):
                paths = [tile.hashes_path, *([tile.entries_path, tile.blobs_path] * (level == 0))]
                current.update(folder / path for path in paths)
                if tile == tiles.tile_at(level, tile.number, done) and _is_there(log, folder, tile):
                    continue
                _write(folder / tile.hashes_path, tree.hashes(tile))
                if level == 0:
                    _write_bundles(log, folder, tile)
                    if progress is not None:
                        progress(tile.positions.stop, log.size)
        marker = folder / _STILL_ERASING
        if 0 < done <= log.store.state.last_erasure():
            _write(marker, [])
        # Only now, so that a checkpoint never names a tile that is not there...
        _write(folder / tiles.CHECKPOINT_PATH, [log.note])
        _remove_outdated(folder, current)
        # ...and no blob goes before the checkpoint covers the entry that erases it.
        if marker.exists():
            _drop_erased(log, folder)
            marker.unlink()


def _drop_erased(log: CheckedLog, folder: Path) -> None:
    for tile in tiles.tiles_of(0, log.size):
        extents = [extent for index in tile.positions for extent in log.store.stored(index).extents]
        size = sum(tiles.BLOB_LENGTH_BYTES + length for _, length in extents)
        if extents and (folder / tile.blobs_path).stat().st_size != size:
            _write_bundles(log, folder, tile)


def _size_already_in(folder: Path, log: CheckedLog) -> int:
    names = {path.name for path in folder.iterdir()} if folder.exists() else set()
    if tiles.CHECKPOINT_PATH not in names:
        if any(not name.endswith(TEMPORARY_SUFFIX) for name in names - _OURS):
            raise Conflict(f"{folder} holds other files.", "Export into a new or empty folder.")
        return 0
    earlier = claimed_checkpoint(ExportFolder(folder).checkpoint())
    if not log.extends(Seen(earlier.size, earlier.root)):
        raise Conflict(
            f"{folder} holds an export that this ledger does not extend.",
            "Export into a new or empty folder.",
        )
    return earlier.size


def _is_there(log: CheckedLog, folder: Path, tile: Tile) -> bool:
    paths = [tile.hashes_path]
    if tile.level == 0:
        paths.append(tile.entries_path)
        if any(log.store.stored(index).extents for index in tile.positions):
            paths.append(tile.blobs_path)
    return all((folder / path).exists() for path in paths)


def _write_bundles(log: CheckedLog, folder: Path, tile: Tile) -> None:
    entries = [log.included(index) for index in tile.positions]
    _write(folder / tile.entries_path, [tiles.join_entries(entries)])
    blobs = _blobs(log, tile, entries)
    if first := next(blobs, None):
        _write(folder / tile.blobs_path, chain([first], blobs))


def _blobs(log: CheckedLog, tile: Tile, entries: Iterable[bytes]) -> Iterator[bytes]:
    for index, data in zip(tile.positions, entries, strict=True):
        for position, bringer in enumerate(brought_by(decode_entry(data).event)):
            try:
                yield tiles.frame_blob(log.stored_blob(index, position, bringer))
            except Erased:
                if log.store.state.last_erasure() >= log.size:
                    raise  # this checkpoint may not account for it
                yield tiles.frame_blob(b"")


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    make_folder(path.parent)
    replace_file(path, chunks)


def _remove_outdated(folder: Path, current: set[Path]) -> None:
    """Partial tiles that have since grown, and what an interrupted export left."""
    for top in (folder / "tile", folder / "blobs"):
        for path in [*top.rglob("*.p/[0-9]*"), *top.rglob(f".*{TEMPORARY_SUFFIX}")]:
            if path not in current:
                path.unlink()
        for partials in list(top.rglob("*.p")):
            if not any(partials.iterdir()):
                partials.rmdir()

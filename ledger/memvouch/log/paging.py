"""Handing the log to others: in pages for a mirror, and as the files of an export."""

import re
from collections.abc import Iterable

from msgspec import Struct

from memvouch.log.checked import CheckedLog, Erased
from memvouch.log.source import LiveSource
from memvouch_protocol import tiles
from memvouch_protocol.errors import NotFound
from memvouch_protocol.limits import MIB

_ENTRIES, _BYTES = 4096, 4 * MIB  # a page ends with the entry that reaches either
_TILE = re.compile(r"(?:tile/([0-7])|tile/entries|blobs)/([x0-9/]{3,40})(?:\.p/([0-9]{1,3}))?")


class PagedEntry(Struct, frozen=True, omit_defaults=True):
    entry: bytes
    blobs: list[bytes] = []  # an erased one is empty


class Page(Struct, frozen=True):
    """The latest checkpoint, and some of the entries that it covers."""

    checkpoint: str
    entries: list[PagedEntry]


def page_of(log: CheckedLog, start: int) -> Page:
    """Nothing is checked here, since whoever asked will check it all."""
    store, entries, size = log.store, [], 0
    for index in range(start, min(start + _ENTRIES, log.size)):
        stored = store.stored(index)
        entries.append(PagedEntry(stored.data, [*map(store.pack.read, stored.extents)]))
        size += len(stored.data) + sum(length for _, length in stored.extents)
        if size >= _BYTES:
            break
    if entries and store.state.last_erasure() >= log.size:
        raise Erased("Text was erased while it was being read.")
    return Page(log.note.decode(), entries)


def export_file(log: CheckedLog, path: str) -> Iterable[bytes]:
    """What an export of this log, or of any earlier size of it, has at that path."""
    if found := _TILE.fullmatch(path):
        level, number = int(found[1] or 0), int("0" + re.sub("[x/]", "", found[2]))
        tile, source = tiles.Tile(level, number, int(found[3] or tiles.WIDTH)), LiveSource(log)
        if 0 < tile.width <= tiles.tile_at(level, number, log.size).width:
            if path == tile.hashes_path:
                return [source.hashes(tile)]
            if path == tile.entries_path:
                return [tiles.join_entries(source.entries(tile))]
            if path == tile.blobs_path:
                return map(tiles.frame_blob, source.blobs(tile))
    raise NotFound("The log has no such file.", "Its checkpoint says how far it reaches.")

"""How the log is laid out in LMDB and the pack. Nothing read here has been checked yet."""

from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from pathlib import Path
from typing import ClassVar, TypeVar
from weakref import WeakValueDictionary

import msgspec

from memvouch.log.environment import Environment, Table, Transaction
from memvouch.log.pack import Extent, Pack
from memvouch.system import forks
from memvouch_protocol.errors import Tampered
from memvouch_protocol.merkle import HASH_BYTES
from memvouch_protocol.state import Row, State

T = TypeVar("T")

TIP_KEY = b"tip"
REPLAY_HINT = "Run `memvouch replay` to rebuild it from the log."
_SCAN_BATCH = 1024


class Tip(msgspec.Struct, frozen=True, array_like=True):
    """Where the log ends."""

    note: bytes  # the signed checkpoint
    pack_length: int
    set_aside: tuple[Extent, ...] = ()  # pack bytes of no entry, found after a crash
    # An erasure is finished by whoever next finds these, so that a crash cannot stop it halfway.
    to_zero: tuple[Extent, ...] = ()
    to_scrub: int = 0  # the latest entry whose erased text the shared views may still hold


class StoredEntry(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """An entry shares a row with what was derived from it, so that a commit dirties few pages."""

    data: bytes
    hashes: bytes  # its leaf hash, then the root of each subtree that it completes
    extents: tuple[Extent, ...]  # where the blobs that it brings lie in the pack


encode_row = msgspec.msgpack.Encoder().encode
_TIP = msgspec.msgpack.Decoder(Tip)
_STORED_ENTRY = msgspec.msgpack.Decoder(StoredEntry)
_ROW: "msgspec.msgpack.Decoder[Row]" = msgspec.msgpack.Decoder(Row)


def entry_key(index: int) -> bytes:
    return index.to_bytes(8)


def decode_row(value: bytes) -> Row:
    return _decode(_ROW, value, "The state table", REPLAY_HINT)


def _decode(decoder: "msgspec.msgpack.Decoder[T]", value: bytes | None, what: str, hint: str) -> T:
    try:
        return decoder.decode(value or b"")
    except (msgspec.DecodeError, UnicodeError):
        raise Tampered(f"{what} is missing or damaged.", hint) from None


class Tables:
    """Reads the tables, inside a transaction or outside one."""

    def __init__(self, get: Callable[[Table, bytes], bytes | None]) -> None:
        self._get = get

    def tip(self) -> Tip:
        return _decode(_TIP, self._get("main", TIP_KEY), "The checkpoint", "Restore a backup.")

    def stored(self, index: int) -> StoredEntry:
        value = self._get("entries", entry_key(index))
        return _decode(_STORED_ENTRY, value, f"Entry {index}", "Restore a backup.")

    def has_entry(self, index: int) -> bool:
        return index >= 0 and self._get("entries", entry_key(index)) is not None

    def node(self, level: int, position: int) -> bytes:
        hashes = self.stored(((position + 1) << level) - 1).hashes
        return hashes[level * HASH_BYTES : (level + 1) * HASH_BYTES]

    def row(self, key: bytes) -> Row | None:
        value = self._get("state", key)
        return None if value is None else decode_row(value)


class Store(Tables):
    """A process may open an LMDB environment only once, so its handles share one of these."""

    _open: ClassVar[WeakValueDictionary[Path, "Store"]] = WeakValueDictionary()

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.environment = Environment(folder, create=create)
        self.pack = Pack(folder)
        self.state = State(self.row)
        self._users = 0
        super().__init__(self.environment.get)

    @classmethod
    def acquire(cls, folder: Path) -> "Store":
        with forks.registry_lock:
            store = cls._open.get(folder)
            if store is None or store._users == 0:
                if store is not None:  # a call that outlived its handle may have opened it again
                    store.environment.close()
                store = cls._open[folder] = cls(folder)
            store._users += 1
            return store

    def release(self) -> None:
        with forks.registry_lock:
            self._users -= 1
            if self._users <= 0:
                self.environment.close()

    def rows(self, prefix: bytes) -> Iterator[tuple[bytes, Row]]:
        batch = self._batch(prefix, prefix)
        while True:
            yield from ((key, decode_row(value)) for key, value in batch)
            if len(batch) < _SCAN_BATCH:
                return
            batch = self._batch(prefix, batch[-1][0] + b"\x00")

    def _batch(self, prefix: bytes, start: bytes) -> list[tuple[bytes, bytes]]:
        return self.environment.read(lambda t: list(islice(under(t, prefix, start), _SCAN_BATCH)))


def under(
    transaction: Transaction, prefix: bytes, start: bytes = b""
) -> Iterator[tuple[bytes, bytes]]:
    """The state's rows whose keys have this prefix."""
    rows = transaction.items("state", start or prefix)
    return takewhile(lambda row: row[0].startswith(prefix), rows)

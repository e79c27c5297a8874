"""The pack: every blob, end to end, in one append-only file.

Blobs stay out of LMDB because its freed pages keep their bytes. Here they can be zeroed in place.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from memvouch.system.files import BINARY, reporting
from memvouch_protocol.errors import Tampered
from memvouch_protocol.limits import MAX_BLOB_BYTES, MIB

PACK_FILE = "blobs.pack"

Extent = tuple[int, int]
"""An offset and a length."""
GONE: Extent = (0, 0)

_sync_data = getattr(os, "fdatasync", os.fsync)


class Pack:
    def __init__(self, folder: Path) -> None:
        self._path = folder / PACK_FILE

    def length(self, committed: int) -> int:
        """The file's length, which a crash can leave above the committed one but never below."""
        with reporting("read the ledger's text"):
            length = self._path.stat().st_size
        if length < committed:
            raise Tampered(
                f"{self._path} holds {length:,} bytes, but {committed:,} were committed.",
                "Restore a backup.",
            )
        return length

    def read(self, extent: Extent) -> bytes:
        offset, length = extent
        with reporting("read the ledger's text"):
            descriptor = os.open(self._path, os.O_RDONLY | BINARY)  # far quicker than a file object
            try:
                os.lseek(descriptor, offset, os.SEEK_SET)
                return os.read(descriptor, max(0, min(length, MAX_BLOB_BYTES)))
            finally:
                os.close(descriptor)

    def append(self, offset: int, blobs: Sequence[bytes]) -> None:
        """Write durably at the end of the file. The caller holds the log's write lock."""
        with reporting("store the text"), self._path.open("r+b", buffering=0) as file:
            try:
                file.seek(offset)
                rest = memoryview(b"".join(blobs))
                while rest:
                    rest = rest[file.write(rest) :]
                _sync_data(file.fileno())
            except OSError:
                file.truncate(offset)
                raise

    def cut(self, length: int) -> None:
        """For a mirror, whose stray bytes can always be fetched again."""
        with reporting("store the text"):
            if self.length(length) > length:
                os.truncate(self._path, length)

    def zero(self, extents: Iterable[Extent]) -> None:
        with reporting("erase the text"), self._path.open("r+b") as file:
            end = file.seek(0, os.SEEK_END)
            for offset, length in extents:
                file.seek(offset)
                for at in range(offset, min(offset + length, end), MIB):
                    file.write(bytes(min(MIB, offset + length - at)))
            file.flush()
            _sync_data(file.fileno())

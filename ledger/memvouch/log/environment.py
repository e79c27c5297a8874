"""One LMDB environment, safe to share among threads, which grows by itself.

No transaction outlives a call. The log only grows, so a reader needs no snapshot to see it
consistently, and the map can be resized or closed between any two calls.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, TypeVar

import lmdb

from memvouch.system import forks
from memvouch_protocol.errors import MemvouchError, Tampered, Unavailable
from memvouch_protocol.limits import MIB

T = TypeVar("T")
Table = Literal["main", "entries", "state"]

DATA_FILE = "data.mdb"
FIRST_MAP_BYTES = 64 * MIB
_READERS = 4096  # one for each process that has the ledger open
_DAMAGE = (
    lmdb.CorruptedError,
    lmdb.InvalidError,
    lmdb.PageNotFoundError,
    lmdb.VersionMismatchError,
)


class Transaction:
    def __init__(self, transaction: Any, tables: dict[Table, Any]) -> None:
        self._transaction = transaction
        self._tables = tables

    def get(self, table: Table, key: bytes) -> bytes | None:
        value: bytes | None = self._transaction.get(key, None, self._tables[table])
        return value

    def items(self, table: Table, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        cursor = self._transaction.cursor(self._tables[table])
        return iter(cursor) if cursor.set_range(start) else iter(())

    def put(self, table: Table, key: bytes, value: bytes) -> None:
        self._transaction.put(key, value, db=self._tables[table])

    def append(self, table: Table, key: bytes, value: bytes) -> None:
        if not self._transaction.put(key, value, append=True, db=self._tables[table]):
            raise Tampered("The log holds entries past its checkpoint.", "Restore a backup.")

    def delete(self, table: Table, key: bytes) -> None:
        self._transaction.delete(key, db=self._tables[table])

    def clear(self, table: Table) -> None:
        self._transaction.drop(self._tables[table], delete=False)


class Environment:
    lock_order = 2

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self._folder = folder
        self._data_file = os.fspath(folder / DATA_FILE)
        self._create = create
        self.read_only = not os.access(folder if create else self._data_file, os.W_OK)
        # Each guards one kind of transaction. Resizing and closing take both, in this order.
        self.writing = threading.RLock()
        self._reading = threading.RLock()
        self._lmdb: Any = None
        self._tables: dict[Table, Any] = {}
        self._file_id = (0, 0)
        forks.suspend_across_forks(self)

    def get(self, table: Table, key: bytes) -> bytes | None:
        return self.read(lambda transaction: transaction.get(table, key))

    def read(self, work: Callable[[Transaction], T]) -> T:
        return self._run(work, self._reading, write=False)

    def write(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` and commit durably. It runs again if the map has to grow."""
        if self.read_only:
            raise Unavailable(
                f"The ledger at {self._folder.parent} is read-only.",
                "Check the permissions of its folder.",
            )
        return self._run(work, self.writing, write=True)

    def _run(self, work: Callable[[Transaction], T], lock: threading.RLock, *, write: bool) -> T:
        try:
            while True:
                try:
                    with lock:
                        if self._lmdb is not None:
                            with self._lmdb.begin(write=write) as transaction:
                                return work(Transaction(transaction, self._tables))
                    self._open()
                except lmdb.MapResizedError:  # by another process; opening takes on its size
                    self.close()
                except lmdb.MapFullError:
                    with self.writing, self._reading:
                        if self._lmdb is not None:
                            self._lmdb.set_mapsize(2 * self._lmdb.info()["map_size"])
        except (lmdb.Error, OSError) as error:
            self.close()  # after a failed commit LMDB may refuse everything until reopened
            raise self._explain(error) from None

    def _open(self) -> None:
        with self.writing, self._reading:
            if self._lmdb is not None:
                return
            size = 0 if self._create else Path(self._data_file).stat().st_size
            if not self._create and size == 0:  # LMDB would make a new, empty database of it
                raise lmdb.InvalidError("the file is empty")
            opened = lmdb.open(
                os.fspath(self._folder),
                map_size=max(FIRST_MAP_BYTES, 1 << size.bit_length()),
                max_dbs=2,
                max_readers=_READERS,
                readonly=self.read_only,
                lock=not self.read_only,
                create=False,
                mode=0o777,  # the umask decides, as for the other files
                lib_version=0,
            )
            try:
                self._refuse_truncated(opened)
                self._tables = {
                    "main": opened.open_db(),
                    "entries": opened.open_db(b"entries", create=self._create),
                    "state": opened.open_db(b"state", create=not self.read_only),
                }
                opened.reader_check()  # a killed reader would keep old pages from being reused
                self._file_id = self._current_file_id()
            except BaseException:
                opened.close()
                raise
            self._lmdb = opened

    def _refuse_truncated(self, opened: Any) -> None:
        """Touching a mapped page past the end of the file would kill the process."""
        in_use = (opened.info()["last_pgno"] + 1) * opened.stat()["psize"]
        if Path(self._data_file).stat().st_size < in_use:
            from lmdb.verify import VerifyError, verify

            # A sound file is short too if its last pages are free, which only a walk can tell.
            with opened.begin(write=not self.read_only), suppress(VerifyError):
                if not verify(self._data_file):  # type: ignore[no-untyped-call]
                    return
            raise lmdb.InvalidError("the file has been cut short")

    def _current_file_id(self) -> tuple[int, int]:
        status = os.stat(self._data_file)  # noqa: PTH116 (on the path of every call)
        return status.st_dev, status.st_ino

    def _is_in_place(self) -> bool:
        try:
            return self._current_file_id() == self._file_id
        except OSError:
            return False

    def follow_path(self) -> None:
        """Let go of a file that has been removed or replaced: a write to it would be lost."""
        if not self._is_in_place():
            self.close()

    def require_in_place(self) -> None:
        """For a writer that holds the lock. A restore may have had it first."""
        if not self._is_in_place():
            raise OSError("its files were replaced during the write, which did not land")

    def _explain(self, error: Exception) -> MemvouchError:
        if isinstance(error, (*_DAMAGE, lmdb.NotFoundError)):
            return Tampered(f"{self._data_file} is damaged: {error}.", "Restore a backup.")
        return Unavailable(
            f"Cannot use the ledger at {self._folder.parent}: {error}.",
            "Check its files, their permissions and the free space on their disk.",
        )

    @contextmanager
    def suspended(self) -> Iterator[None]:
        with self.writing, self._reading:
            self.close()
            yield

    def close(self) -> None:
        """The next call opens it again."""
        with self.writing, self._reading:
            if self._lmdb is not None:
                self._lmdb.close()
                self._lmdb = None

"""The SQLite file that holds the views, shared by threads and processes."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from memvouch.log.store import REPLAY_HINT
from memvouch.system import forks
from memvouch.system.files import reporting
from memvouch_protocol.errors import Tampered, Unavailable

_BUSY_SECONDS = 600  # as long as another process may need to index a large import


class Database:
    """With no path it is kept in memory, and begins as `image` if that gives one."""

    lock_order = 1

    def __init__(self, path: Path | None, image: Callable[[], bytes | None] = lambda: None) -> None:
        self._path = path
        self._image = image
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        forks.suspend_across_forks(self)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                if self._connection is None:
                    self._connection = self._connect()
                yield self._connection
            except sqlite3.Error as error:
                self.close()
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                    raise Tampered(f"The index is damaged: {error}.", REPLAY_HINT) from None
                raise Unavailable(
                    f"Cannot use the index {self._path}: {error}.",
                    "Check its permissions and the free space on its disk.",
                ) from None

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self.reading() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def _connect(self) -> sqlite3.Connection:
        if self._path is not None:
            with reporting("create the index"):
                self._path.parent.mkdir(exist_ok=True)
        connection = sqlite3.connect(
            self._path or ":memory:", _BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            if self._path is not None:
                _enter_wal_mode(connection)
            else:
                connection.execute("PRAGMA temp_store = MEMORY")
                if image := self._image():
                    connection.deserialize(image)
            connection.execute("PRAGMA synchronous = NORMAL")  # the log has whatever is lost
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("PRAGMA trusted_schema = OFF")
        except BaseException:
            connection.close()
            raise
        return connection

    def discard(self) -> None:
        """Remove a file that SQLite can no longer read."""
        with self._lock, reporting("remove the damaged index"):
            self.close()
            if self._path is not None:
                for suffix in ("", "-wal", "-shm"):
                    Path(f"{self._path}{suffix}").unlink(missing_ok=True)

    @contextmanager
    def suspended(self) -> Iterator[None]:
        with self._lock:
            self.close()
            yield

    def close(self) -> None:
        """The next call opens it again."""
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None


_DAMAGE = (
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_ERROR,  # a missing table or column
    sqlite3.SQLITE_CONSTRAINT,
)


def _enter_wal_mode(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for the lock that this needs on a new file."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.005)

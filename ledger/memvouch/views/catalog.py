"""The catalog: every active memory of one space, by key, by page and by word.

It only ever suggests addresses. What is served is read from the log, and checked there.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memvouch.log.checked import CheckedLog, Held
from memvouch.log.checker import Checker
from memvouch.views import terms
from memvouch.views.database import Database
from memvouch.views.view import View
from memvouch_protocol.blobs import Blob
from memvouch_protocol.events import WriteEvent, decode_entry
from memvouch_verifier.follower import Progress

_TABLES = {
    "memories": """CREATE TABLE memories (
        number INTEGER PRIMARY KEY, address BLOB NOT NULL UNIQUE, version INTEGER NOT NULL,
        key TEXT NOT NULL, folder TEXT NOT NULL, page TEXT NOT NULL, name TEXT NOT NULL)""",
    "words": f"""CREATE VIRTUAL TABLE words USING fts5(
        title, tags, text, tokenize="{terms.TOKENIZER}")""",
    # The pages whose files may be out of date, and the entry that last changed each.
    "stale_pages": """CREATE TABLE stale_pages (
        page TEXT PRIMARY KEY, version INTEGER NOT NULL) WITHOUT ROWID""",
}
_INDEXES = (
    "CREATE INDEX by_page ON memories (page)",
    "CREATE INDEX by_name ON memories (name)",
    "CREATE INDEX by_folder ON memories (folder, version)",
)


class Catalog(View):
    VERSION, TABLES, INDEXES = 1, _TABLES, _INDEXES
    owner: str | None = None

    def __init__(self, folder: Path | None, checker: Checker) -> None:
        super().__init__(Database(folder and folder / "index.sqlite"), checker.latest)

    def _catch_up(
        self, connection: sqlite3.Connection, log: CheckedLog, start: int, progress: Progress | None
    ) -> None:
        state = log.store.state
        for index in range(start, log.size):
            entry = decode_entry(log.included(index))
            changes = entry.event.body.changes if isinstance(entry.event, WriteEvent) else ()
            for change in (change for change in changes if change.owner == self.owner):
                replaced = state.past(change.address(), index)
                if replaced is None or replaced.replaced_by >= log.size:
                    self._take(connection, log, Held(index, entry, change))
            if progress is not None:
                progress(index + 1 - start, log.size - start)

    def _take(self, connection: sqlite3.Connection, log: CheckedLog, held: Held) -> None:
        address = held.change.address()
        if held.change.prev is not None:
            _remove(connection, address, held.version)
        if held.change.status == "active" and (blob := log.blob_if_there(held)):
            _add(connection, address, held.version, blob)

    def has_stale_pages(self) -> bool:
        with self.current() as (connection, _):
            return connection.execute("SELECT 1 FROM stale_pages").fetchone() is not None


class PastCatalog(Catalog):
    """A copy in memory, wound back to when the log had `size` entries. Close its database."""

    def __init__(self, present: Catalog, size: int) -> None:
        self.owner, self.database = present.owner, Database(None)
        with self.database.reading() as connection:
            with present.current() as (source, _):
                source.backup(connection)
            log = self._log = present.log()  # no older than the copy
            for address, place in log.changed_since(size).items():
                if place.owner == self.owner:
                    _remove(connection, address, 0)
                    if held := log.current(address, size):
                        self._take(connection, log, held)

    @contextmanager
    def current(
        self, progress: Progress | None = None
    ) -> Iterator[tuple[sqlite3.Connection, CheckedLog]]:
        with self.database.reading() as connection:
            yield connection, self._log


def _remove(connection: sqlite3.Connection, address: bytes, version: int) -> None:
    row = connection.execute("SELECT number, page FROM memories WHERE address = ?", (address,))
    for number, page in row.fetchall():
        connection.execute("DELETE FROM memories WHERE number = ?", (number,))
        connection.execute("DELETE FROM words WHERE rowid = ?", (number,))
        connection.execute("REPLACE INTO stale_pages VALUES (?, ?)", (page, version))


def _add(connection: sqlite3.Connection, address: bytes, version: int, blob: Blob) -> None:
    memory, key = blob.memory, blob.key
    page = key.partition("#")[0]
    name = key.rpartition("/")[2]
    number = connection.execute(
        "INSERT INTO memories VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (address, version, key, page.partition("/")[0], page, name),
    ).lastrowid
    connection.execute(
        "INSERT INTO words (rowid, title, tags, text) VALUES (?, ?, ?, ?)",
        (number, *map(terms.indexable, (memory.title, " ".join(memory.tags), memory.text))),
    )
    connection.execute("REPLACE INTO stale_pages VALUES (?, ?)", (page, version))

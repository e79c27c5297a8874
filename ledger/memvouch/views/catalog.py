"""The catalog: every active memory of one space, by key, by page and by word.

It only ever suggests addresses. What is served is read from the log, and checked there.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import astuple

from memvouch.log.checked import CheckedLog, Held
from memvouch.log.checker import Checker
from memvouch.views import terms
from memvouch.views.database import Database
from memvouch_protocol.blobs import Blob
from memvouch_protocol.errors import Tampered
from memvouch_protocol.events import Seen, WriteEvent, decode_entry
from memvouch_verifier.follower import Progress

SCHEMA_VERSION = 1
_TABLES = {
    "cursor": "CREATE TABLE cursor (size INTEGER NOT NULL, root BLOB NOT NULL)",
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


class Catalog:
    owner: str | None = None

    def __init__(self, folder: Path | None, checker: Checker) -> None:
        self.database = Database(folder and folder / "index.sqlite")
        self.log = checker.latest

    @contextmanager
    def current(
        self, progress: Progress | None = None
    ) -> Iterator[tuple[sqlite3.Connection, CheckedLog]]:
        """The catalog, caught up with the log. Another process may take it further meanwhile."""
        with self.database.reading() as connection:
            cursor = self.cursor()
            log = self.log()
            if cursor != log.seen:
                with self.database.writing():
                    cursor = self.cursor()
                    log = self.log()
                    if cursor is None or not log.extends(cursor):
                        _create(connection)
                        cursor = None
                    self._catch_up(connection, log, cursor.size if cursor else 0, progress)
                    connection.execute("UPDATE cursor SET size = ?, root = ?", astuple(log.seen))
            yield connection, log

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

    def cursor(self) -> Seen | None:
        with self.database.reading() as connection:
            if connection.execute("PRAGMA user_version").fetchone()[0] != SCHEMA_VERSION:
                return None
            row = connection.execute("SELECT size, root FROM cursor").fetchone()
            return Seen(*row) if row and type(row[0]) is int and row[0] > 0 else None

    def has_stale_pages(self) -> bool:
        with self.current() as (connection, _):
            return connection.execute("SELECT 1 FROM stale_pages").fetchone() is not None

    def clear(self) -> None:
        try:
            with self.database.writing() as connection:
                _create(connection)
        except Tampered:
            self.database.discard()


def _create(connection: sqlite3.Connection) -> None:
    for name, statement in _TABLES.items():
        connection.execute(f"DROP TABLE IF EXISTS {name}")
        connection.execute(statement)
    for statement in _INDEXES:
        connection.execute(statement)
    connection.execute("INSERT INTO cursor VALUES (0, x'')")
    connection.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")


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

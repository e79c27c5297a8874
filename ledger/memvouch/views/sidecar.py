"""What each Markdown file shows. Unlike the catalog this cannot be derived, so it outlasts it."""

import sqlite3
from codecs import BOM_UTF8
from hashlib import sha256
from typing import NamedTuple

_TABLES = (
    """CREATE TABLE IF NOT EXISTS shown (
        page TEXT PRIMARY KEY, path TEXT NOT NULL, version INTEGER, hash BLOB, coming BLOB
        ) WITHOUT ROWID""",
    # The proposal that was made of a file, and the file's fingerprint at the time.
    """CREATE TABLE IF NOT EXISTS proposed (
        page TEXT PRIMARY KEY, hash BLOB NOT NULL, proposal INTEGER NOT NULL) WITHOUT ROWID""",
)


class Shown(NamedTuple):
    page: str
    path: str
    version: int | None = None  # the file was written as the page stood just after this entry
    hash: bytes | None = None
    coming: bytes | None = None  # noted before a file is written: after a crash, either is ours

    def wrote(self, found: bytes | None) -> bool:
        return found is not None and found in (self.hash, self.coming)


def fingerprint(data: bytes) -> bytes:
    """Git and editors change line ends, the last one included, and add a BOM. That is no edit."""
    plain = data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
    return sha256(plain.removesuffix(b"\n") + b"\n").digest()


def create(connection: sqlite3.Connection) -> None:
    for statement in _TABLES:
        connection.execute(statement)


def shown(connection: sqlite3.Connection, page: str) -> Shown | None:
    row = connection.execute("SELECT * FROM shown WHERE page = ?", (page,)).fetchone()
    return row and Shown(*row)


def all_shown(connection: sqlite3.Connection) -> list[Shown]:
    return [Shown(*row) for row in connection.execute("SELECT * FROM shown")]


def proposal_of(connection: sqlite3.Connection, page: str, found: bytes) -> int | None:
    query = "SELECT proposal FROM proposed WHERE page = ? AND hash = ?"
    row = connection.execute(query, (page, found)).fetchone()
    return row[0] if row else None


def note_proposal(connection: sqlite3.Connection, page: str, found: bytes, proposal: int) -> None:
    connection.execute("REPLACE INTO proposed VALUES (?, ?, ?)", (page, found, proposal))


def note_path(connection: sqlite3.Connection, page: str, path: str) -> None:
    """The page is in this file, until the view has moved it to the name that it would choose."""
    connection.execute(
        "INSERT INTO shown (page, path) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET path = ?2",
        (page, path),
    )


def mark_stale(connection: sqlite3.Connection, page: str) -> None:
    connection.execute("INSERT OR IGNORE INTO stale_pages VALUES (?, 0)", (page,))


def members(connection: sqlite3.Connection, page: str) -> list[bytes]:
    """The addresses of a page's active memories."""
    rows = connection.execute("SELECT address FROM memories WHERE page = ? ORDER BY key", (page,))
    return [address for (address,) in rows]

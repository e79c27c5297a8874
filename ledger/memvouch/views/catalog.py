"""The catalog: every active memory of one space, by key, by page and by word.

It only ever suggests addresses. What is served is read from the log, and checked there.
"""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import ClassVar

import msgspec

from memvouch.log.checked import CheckedLog, Held
from memvouch.log.checker import Checker
from memvouch.search.indexing import indexed
from memvouch.search.words import TOKENIZER
from memvouch.views.database import Database
from memvouch.views.view import View
from memvouch_protocol.blobs import Blob, Layout
from memvouch_protocol.events import (
    Entry,
    FeedbackEvent,
    ReadEvent,
    Status,
    WriteEvent,
    decode_entry,
)
from memvouch_protocol.ids import fold
from memvouch_protocol.rules.review import DAY_MS
from memvouch_verifier.follower import Progress

_TABLES = {
    # A thread is a page of sections, or one agent's writes to one folder in one run or day.
    "memories": """CREATE TABLE memories (
        number INTEGER PRIMARY KEY, address BLOB NOT NULL UNIQUE, version INTEGER NOT NULL,
        key TEXT NOT NULL, folder TEXT NOT NULL, page TEXT NOT NULL, name TEXT NOT NULL,
        origin INTEGER, time INTEGER, author TEXT, tags TEXT, weight REAL, confidence REAL,
        thread BLOB, place BLOB, length INTEGER, speaker TEXT, asks INTEGER, says_when INTEGER)""",
    "texts": "CREATE TABLE texts (number INTEGER PRIMARY KEY, text TEXT NOT NULL, spellings TEXT)",
    "words": f"""CREATE VIRTUAL TABLE words USING fts5(
        terms, columnsize=0, tokenize="{TOKENIZER}")""",
    "uses": "CREATE VIRTUAL TABLE uses USING fts5vocab(words, instance)",
    # Every term and spelling so far, for prefixes and typos. Only an erasure takes any out.
    "vocabulary": "CREATE TABLE vocabulary (term TEXT PRIMARY KEY) WITHOUT ROWID",
    "totals": "CREATE TABLE totals AS SELECT 0 AS memories, 0 AS length",
    "usage": """CREATE TABLE usage (
        address BLOB PRIMARY KEY, uses INTEGER NOT NULL, time INTEGER NOT NULL) WITHOUT ROWID""",
    "votes": """CREATE TABLE votes (address BLOB, author TEXT, origin INTEGER, vote TEXT,
        entry INTEGER, PRIMARY KEY (address, author)) WITHOUT ROWID""",
    # The pages whose files may be out of date, and the entry that last changed each.
    "stale_pages": """CREATE TABLE stale_pages (
        page TEXT PRIMARY KEY, version INTEGER NOT NULL) WITHOUT ROWID""",
}
_INDEXES = (
    "CREATE INDEX by_page ON memories (page)",
    "CREATE INDEX by_name ON memories (name)",
    "CREATE INDEX by_folder ON memories (folder, version)",
    "CREATE INDEX by_thread ON memories (thread, place, asks)",
    "CREATE INDEX heavy ON memories (weight) WHERE weight > 1",
    "CREATE INDEX by_time ON memories (time)",
)


class Catalog(View):
    VERSION, TABLES, INDEXES = 2, _TABLES, _INDEXES
    STATUS: ClassVar[Status] = "active"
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
            if self.owner is None:
                _count_use(connection, log, index, entry)
            if progress is not None:
                progress(index + 1 - start, log.size - start)

    def _take(self, connection: sqlite3.Connection, log: CheckedLog, held: Held) -> None:
        address = held.change.address()
        if held.change.prev is not None:
            _remove(connection, address, held.version)
        if held.change.status == self.STATUS and (blob := log.blob_if_there(held)):
            _add(connection, log, held, blob)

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


class ArchiveCatalog(PastCatalog):
    """The archived memories of a space. They are seldom asked for, so it is made each time."""

    STATUS = "archived"

    def __init__(self, owner: str | None, log: CheckedLog, size: int | None) -> None:
        self.owner, self.database, self._log = owner, Database(None), log
        with self.database.writing() as connection:
            self._create(connection)
            for held in log.everything(f"{owner or ''}/".encode(), size):
                self._take(connection, log, held)


def _count_use(connection: sqlite3.Connection, log: CheckedLog, index: int, entry: Entry) -> None:
    event = entry.event
    if isinstance(event, ReadEvent):
        connection.executemany(
            """INSERT INTO usage VALUES (?1, 1, ?2)
            ON CONFLICT DO UPDATE SET uses = uses + 1, time = ?2""",
            [(one.address(), entry.time) for one in event.body.versions if one.entry is not None],
        )
    elif isinstance(event, FeedbackEvent):
        address, vote = event.body.version.address(), event.body.vote
        # A vote is on a text, so it lapses when that is replaced.
        origin = log.origin(log.held(address, event.body.version.entry or 0)).version
        row = address, event.author, origin, vote and "+-"[vote == "useless"], index
        connection.execute("REPLACE INTO votes VALUES (?, ?, ?, ?, ?)", row)


def _remove(connection: sqlite3.Connection, address: bytes, version: int) -> None:
    rows = connection.execute(
        "SELECT number, page, length FROM memories WHERE address = ?", (address,)
    )
    for number, page, length in rows.fetchall():
        for table in ("memories", "texts", "words"):
            connection.execute(f"DELETE FROM {table} WHERE rowid = ?", (number,))
        connection.execute(
            "UPDATE totals SET memories = memories - 1, length = length - ?", (length or 0,)
        )
        connection.execute("REPLACE INTO stale_pages VALUES (?, ?)", (page, version))


def _add(connection: sqlite3.Connection, log: CheckedLog, held: Held, blob: Blob) -> None:
    memory, key, change = blob.memory, blob.key, held.change
    page, name = key.partition("#")[0], key.rpartition("/")[2]
    terms, spellings, *traits = indexed(memory)
    tags = _json([fold(tag) for tag in memory.tags])
    number = connection.execute(
        f"INSERT INTO memories VALUES (NULL{', ?' * 18})",
        (
            *(change.address(), held.version, key, change.folder, page, name),
            *(change.keeps or held.version, held.entry.time, log.authors(held)[0], tags),
            *(memory.weight, memory.confidence, *_position(held, blob), *traits),
        ),
    ).lastrowid
    text = f"{memory.title}\n{memory.text}".casefold()
    connection.execute("INSERT INTO texts VALUES (?, ?, ?)", (number, text, _json(spellings)))
    connection.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (number, " ".join(terms)))
    connection.execute(
        "INSERT OR IGNORE INTO vocabulary SELECT value FROM json_each(?)",
        (_json({*terms, *spellings}),),
    )
    connection.execute("UPDATE totals SET memories = memories + 1, length = length + ?", traits[:1])
    connection.execute("REPLACE INTO stale_pages VALUES (?, ?)", (page, held.version))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _position(held: Held, blob: Blob) -> tuple[bytes, bytes]:
    """Its thread, and its place there. All come from the log, so a rebuild gives the same."""
    event, (page, is_section, _) = held.entry.event, blob.key.partition("#")
    assert isinstance(event, WriteEvent)
    period = event.run.hex() if event.run else held.entry.time // DAY_MS
    thread = page if is_section else f"{event.author} {period} {held.change.folder}"
    place = (blob.memory.layout or Layout()).position if is_section else 0
    [bits] = struct.unpack(">Q", struct.pack(">d", place))
    in_order = bits ^ (2**64 - 1 if bits >> 63 else 2**63)  # so that floats sort as bytes
    turn = struct.pack(">QQH", in_order, held.version, event.body.changes.index(held.change))
    return blake2b(thread.encode(), digest_size=8).digest(), turn

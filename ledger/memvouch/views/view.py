"""A view: tables derived from the log, and a cursor that commits with them."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import ClassVar

from msgspec.structs import astuple

from memvouch.log.checked import CheckedLog
from memvouch.views.database import Database
from memvouch_protocol.errors import Tampered
from memvouch_protocol.events import Seen
from memvouch_verifier.follower import Progress

_CURSOR = "CREATE TABLE cursor (size INTEGER NOT NULL, root BLOB NOT NULL)"


class View(ABC):
    VERSION: ClassVar[int]  # a file of any other is rebuilt
    TABLES: ClassVar[Mapping[str, str]]  # the statement that creates each
    INDEXES: ClassVar[Sequence[str]] = ()

    def __init__(self, database: Database, log: Callable[[], CheckedLog]) -> None:
        self.database = database
        self.log = log

    @contextmanager
    def current(
        self, progress: Progress | None = None
    ) -> Iterator[tuple[sqlite3.Connection, CheckedLog]]:
        """The view, caught up with the log. Another process may take it further meanwhile."""
        with self.database.reading() as connection:
            cursor = self.cursor()
            log = self.log()
            if cursor != log.seen:
                with self.database.writing():
                    cursor = self.cursor()
                    log = self.log()
                    if cursor is None or not log.extends(cursor):
                        self._create(connection)
                        cursor = None
                    self._catch_up(connection, log, cursor.size if cursor else 0, progress)
                    connection.execute("UPDATE cursor SET size = ?, root = ?", astuple(log.seen))
            yield connection, log

    @abstractmethod
    def _catch_up(
        self, connection: sqlite3.Connection, log: CheckedLog, start: int, progress: Progress | None
    ) -> None:
        """Take in the entries from `start` on."""

    def cursor(self) -> Seen | None:
        with self.database.reading() as connection:
            if connection.execute("PRAGMA user_version").fetchone()[0] != self.VERSION:
                return None
            row = connection.execute("SELECT size, root FROM cursor").fetchone()
            return Seen(*row) if row and type(row[0]) is int and row[0] > 0 else None

    def clear(self) -> None:
        try:
            with self.database.writing() as connection:
                self._create(connection)
        except Tampered:
            self.database.discard()

    def _create(self, connection: sqlite3.Connection) -> None:
        for name, statement in {"cursor": _CURSOR, **self.TABLES}.items():
            connection.execute(f"DROP TABLE IF EXISTS {name}")
            connection.execute(statement)
        for statement in self.INDEXES:
            connection.execute(statement)
        connection.execute("INSERT INTO cursor VALUES (0, x'')")
        connection.execute(f"PRAGMA user_version = {self.VERSION}")

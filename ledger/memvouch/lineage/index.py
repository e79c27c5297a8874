"""The lineage view: for each term, the entries that have it.

It only suggests entries. Each is then read from the log and its terms are worked out again, so an
edited view can hide a link but cannot invent one.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path

from memvouch.lineage.terms import Term, terms_of
from memvouch.log.checked import CheckedLog
from memvouch.log.checker import Checker
from memvouch.views.database import Database
from memvouch.views.view import View
from memvouch_protocol.events import decode_entry
from memvouch_verifier.follower import Progress

_TABLE = "CREATE TABLE links (term BLOB, entry INTEGER, PRIMARY KEY (term, entry)) WITHOUT ROWID"
_ALSO = " AND EXISTS (SELECT 1 FROM links WHERE term = ? AND entry = found.entry)"
_ENTRIES_SORTED_TOGETHER = 8192
_FETCHED = 64
_REMEMBERED = 1024


def _stored(term: Term) -> bytes:
    """Its first bytes stay, so that the links to recent entries lie together in the file."""
    return term if len(term) < 16 else term[:8] + blake2b(term, digest_size=8).digest()


class LineageView(View):
    VERSION, TABLES = 1, {"links": _TABLE}

    def __init__(self, folder: Path | None, checker: Checker) -> None:
        super().__init__(Database(folder and folder / "lineage.sqlite"), checker.latest)

    def links(self, progress: Progress | None = None) -> "Links":
        with self.current(progress) as (_, log):
            return Links(self.database, log)

    def _catch_up(
        self, connection: sqlite3.Connection, log: CheckedLog, start: int, progress: Progress | None
    ) -> None:
        for first in range(start, log.size, _ENTRIES_SORTED_TOGETHER):
            batch = range(first, min(first + _ENTRIES_SORTED_TOGETHER, log.size))
            rows = [
                (_stored(term), index)
                for index in batch
                for term in terms_of(decode_entry(log.included(index)).event)
            ]
            rows.sort(key=lambda row: row[0])
            connection.executemany("INSERT OR IGNORE INTO links VALUES (?, ?)", rows)
            if progress is not None:
                progress(batch.stop - start, log.size - start)


class Links:
    """Lookups in one checkpoint's log. Each costs in proportion to what is taken from it."""

    def __init__(self, database: Database, log: CheckedLog) -> None:
        self.log = log
        self._database = database
        self._terms = lru_cache(_REMEMBERED)(lambda index: terms_of(log.entry(index).event))

    def find(
        self, term: Term, within: range | None = None, also: Sequence[Term] = (), back: bool = False
    ) -> Iterator[int]:
        """The entries with this term and `also` those: oldest first, or newest if going `back`."""
        start, stop = (0, self.log.size) if within is None else (within.start, within.stop)
        start, stop = max(start, 0), min(stop, self.log.size)
        query = f"""SELECT entry FROM links AS found WHERE entry >= ? AND entry < ? AND term = ?
            AND typeof(entry) = 'integer' {_ALSO * len(also)}
            ORDER BY entry {"DESC" * back} LIMIT {_FETCHED}"""
        wanted = term, *also
        while True:
            with self._database.reading() as connection:
                rows = connection.execute(query, (start, stop, *map(_stored, wanted))).fetchall()
            yield from (index for (index,) in rows if self._terms(index).issuperset(wanted))
            if len(rows) < _FETCHED:
                return
            start, stop = (start, rows[-1][0]) if back else (rows[-1][0] + 1, stop)

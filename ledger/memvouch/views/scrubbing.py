"""Finishing an erasure, so that no file of the ledger still holds the erased bytes."""

import time
from typing import TYPE_CHECKING

from memvouch.log.erasing import note_scrubbed, zero_unlinked
from memvouch.semantic.table import drop_if_orphaned
from memvouch.system.files import reporting
from memvouch.views.database import Database
from memvouch.views.private_catalog import remove_outdated
from memvouch_protocol.errors import Tampered, Unavailable

if TYPE_CHECKING:
    from memvouch.handle import Handle

_ATTEMPTS = 100


def finish_erasing(handle: "Handle") -> None:
    """Safe to repeat, and for several processes to do at once."""
    store = handle.store
    tip = store.tip()
    if tip.to_zero:
        with reporting("remove a private index"):
            remove_outdated(handle.location.views, store.state)
        zero_unlinked(store)
    if tip.to_scrub:
        try:
            handle.files.refresh()
        except Tampered:  # a damaged index still holds words, and must not stop their erasure
            handle.catalog.clear()
            handle.files.refresh(everything=True)
        _rewrite(handle.catalog.database)
        note_scrubbed(store, tip.to_scrub)


def _rewrite(database: Database) -> None:
    """Deleted words linger in FTS5's segments, in the gaps of pages, and in the write-ahead log."""
    with database.writing() as connection:
        drop_if_orphaned(connection)
        connection.execute("INSERT INTO words (words) VALUES ('rebuild')")
        connection.execute("DELETE FROM vocabulary")
        connection.execute(
            """INSERT INTO vocabulary SELECT term FROM uses
            UNION SELECT value FROM texts, json_each(spellings)"""
        )
    with database.reading() as connection:
        connection.execute("VACUUM")
        # SQLite waits for readers, but not for another process's checkpoint.
        for _ in range(_ATTEMPTS):
            if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                return
            time.sleep(0.05)
    raise Unavailable("Another program is holding the index open.", "Close it, then try again.")

"""The catalog of a private space. It lives in memory, and reaches the disk only sealed whole."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memvouch.log.checked import CheckedLog, Held
from memvouch.log.checker import Checker
from memvouch.system.files import make_folder, replace_file
from memvouch.views.catalog import Catalog
from memvouch.views.database import Database
from memvouch_protocol.state import State
from memvouch_verifier.follower import Progress

_FOLDER = "private"
_WORTH_SAVING = 64  # entries and memories that the next process would have to go through again


class PrivateCatalog(Catalog):
    owner: str

    def __init__(self, views: Path, checker: Checker, owner: str) -> None:
        self.owner = owner
        self.database = Database(None, self._load)
        self.log = checker.latest
        self._checker = checker
        self._views = views
        self._name = ""
        self._unsaved = 0

    @contextmanager
    def current(
        self, progress: Progress | None = None
    ) -> Iterator[tuple[sqlite3.Connection, CheckedLog]]:
        self._checker.space_keys(self.owner)  # a grant may have been revoked since the last call
        name = _file_name(self._checker.store.state, self.owner)
        if name != self._name:
            # In one step, or another thread could save the old contents under the new name.
            with self.database.suspended():
                self._name = name
        with super().current(progress) as (connection, log):
            if self._unsaved >= _WORTH_SAVING:
                self.save(connection)
            yield connection, log

    def _catch_up(
        self, connection: sqlite3.Connection, log: CheckedLog, start: int, progress: Progress | None
    ) -> None:
        if start:
            self._unsaved += log.size - start
            super()._catch_up(connection, log, start, progress)
        else:  # a space is mostly a small part of the log
            versions = log.everything(f"{self.owner}/".encode())
            for held in sorted(versions, key=lambda held: held.version):
                self._take(connection, log, held)
        connection.execute("DELETE FROM stale_pages")  # a private space has no files

    def _take(self, connection: sqlite3.Connection, log: CheckedLog, held: Held) -> None:
        self._unsaved += 1
        super()._take(connection, log, held)

    def _load(self) -> bytes | None:
        try:
            sealed = (self._views / _FOLDER / self._name).read_bytes()
        except OSError:
            return None
        return self._checker.space_keys(self.owner).unseal_view(sealed)

    def save(self, connection: sqlite3.Connection) -> None:
        self._unsaved = 0
        sealed = self._checker.space_keys(self.owner).seal_view(connection.serialize())
        file = self._views / _FOLDER / self._name
        with suppress(OSError):  # it only saves time, and the ledger may be read-only
            make_folder(file.parent)
            replace_file(file, [sealed])
            if _file_name(self._checker.store.state, self.owner) != file.name:
                file.unlink()


def _file_name(state: State, owner: str) -> str:
    """It changes with each grant and erasure, after which nothing made before may be kept."""
    space = state.space(owner)
    return f"space-{owner}@{max(space.entry, space.erased_in) if space else 0}"


def remove_outdated(views: Path, state: State) -> None:
    for file in (views / _FOLDER).glob("*"):
        owner = file.name.removeprefix("space-").rpartition("@")[0]
        if file.name != _file_name(state, owner):
            file.unlink(missing_ok=True)

"""What a check is given, and what it gives back."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from memvouch.admin.backup_folders import BackupFolders
from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.identity.pins import PinFile
from memvouch.location import Location
from memvouch_protocol.errors import MemvouchError

Severity = Literal["ok", "note", "warning", "critical"]


class Finding(Struct, frozen=True):
    name: str  # stable, for programs to match on
    severity: Severity
    message: str
    mend: str | None = None  # a shell command, if one will do
    value: int | None = None  # what was measured, if anything


class Case:
    """A ledger's location. It has a handle only while the log is not known to be unsound."""

    def __init__(self, location: Location, home: Home, *, named: bool) -> None:
        self.location = location
        self.home = home
        self.pin = PinFile(home.pin(location.named))
        self.handle: Handle | None = None
        self.was_erasing = False
        self._option = ["--ledger", location.named] if named else []

    def memvouch(self, *words: str | Path) -> str:
        return shell("memvouch", *words, *self._option)

    def pinned_id(self) -> str | None:
        with suppress(MemvouchError):
            pin = self.pin.load()
            return pin.ledger if pin else None
        return None

    def restoring(self) -> str | None:
        """The command that puts the newest known backup in this ledger's place."""
        ledger = self.pinned_id() or (self.handle and self.handle.ledger)
        for noted in BackupFolders(self.home, ledger).newest_first() if ledger else ():
            if Path(noted.path).is_dir():
                where = ["--ledger", self.location.named]
                return shell("memvouch", "backup", "restore", noted.path, "--replace", *where)
        return None


Check = Callable[[Case], Iterator[Finding]]
OpenCheck = Callable[[Case, Handle], Iterator[Finding]]


def shell(*words: object) -> str:
    return shlex.join(map(str, words))

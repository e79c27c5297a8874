"""Backups: exports that the home keeps track of."""

import builtins
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from memvouch.admin.backup_folders import BackupFolders, Noted, turn_on
from memvouch.handle import Handle
from memvouch.identity.keyfiles import Passphrase
from memvouch.log.checked import CheckedLog
from memvouch.system import clock
from memvouch.system.files import expand, make_folder, reporting
from memvouch.upkeep import export_ledger
from memvouch_protocol.checkpoints import claimed_checkpoint
from memvouch_protocol.errors import Malformed, MemvouchError, NotFound
from memvouch_protocol.events import EraseEvent, Seen, decode_entry
from memvouch_verifier.follower import Progress
from memvouch_verifier.sources import ExportFolder

if TYPE_CHECKING:
    from memvouch.admin.drill import Drill

StrPath = str | os.PathLike[str]
Condition = Literal["present", "missing", "unreadable", "diverged"]
"""A diverged backup holds entries that the ledger does not, as it may after a restore."""


class Backup(Struct, frozen=True):
    path: str
    time: int  # of its last refresh, in milliseconds since 1970
    status: Condition
    size: int | None
    behind: int | None  # entries that it lacks
    may_hold_erased: bool


class Failure(Struct, frozen=True):
    path: str
    cause: str
    hint: str


class Refreshed(Struct, frozen=True):
    backups: list[Backup]
    failed: list[Failure]


class Backups:
    """`client.backups`. To restore one, call `memvouch.restore_backup`."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self._known = BackupFolders(handle.home, handle.ledger)

    def create(self, folder: StrPath, *, progress: Progress | None = None) -> Backup:
        """Write a backup, or bring one up to date. Others may write to the ledger meanwhile."""
        handle, path = self._handle, expand(folder).resolve()
        handle.log()
        if path.is_relative_to(handle.location.folder):
            raise Malformed("A backup cannot go inside the ledger.", "Choose another folder.")
        with reporting("write the backup"):
            make_folder(path)
            with turn_on(path):
                began = clock.now()
                noted = Noted(str(path), began, export_ledger(handle, path, progress).size)
                self._known.note(noted)
        return self._describe(noted)

    def refresh(self, *, progress: Progress | None = None) -> Refreshed:
        """Bring every known backup up to date. One that fails does not stop the rest."""
        refreshed = Refreshed([], [])
        for noted in known_backups(self._known):
            try:
                _checkpoint_in(noted.path)  # a disk that is not mounted must not be stood in for
                refreshed.backups.append(self.create(noted.path, progress=progress))
            except MemvouchError as error:
                refreshed.failed.append(Failure(noted.path, error.message, error.hint))
        return refreshed

    def list(self) -> builtins.list[Backup]:
        """The known backups, newest first. Only their checkpoints are read: `drill` reads all."""
        self._handle.require_open()
        return [self._describe(noted) for noted in self._known.newest_first()]

    def prune(self) -> builtins.list[Backup]:
        """Stop keeping track of the backups that cannot be refreshed. No folder is touched."""
        unusable = [backup for backup in self.list() if backup.status != "present"]
        for backup in unusable:
            self._known.forget(backup.path)
        return unusable

    def drill(
        self,
        folder: StrPath | None = None,
        *,
        recovery_key: str | None = None,
        passphrase: Passphrase = None,
        progress: Progress | None = None,
    ) -> "Drill":
        """Rehearse restoring a backup, or the newest one, and compare it with this ledger."""
        from memvouch.admin.drill import drill

        handle = self._handle
        return drill(folder, handle, handle.home, recovery_key, passphrase, progress)

    def _describe(self, noted: Noted) -> Backup:
        status: Condition = "present"
        try:
            seen = _checkpoint_in(noted.path)
        except MemvouchError as error:
            seen, status = None, "missing" if isinstance(error, NotFound) else "unreadable"
        log = self._handle.log()  # after the checkpoint, which a refresh may be moving
        if seen and not log.extends(seen):
            return Backup(
                noted.path, noted.time, "diverged", seen.size, None, any(erasures(log, 0))
            )
        size = seen.size if seen else None
        erased = any(erasures(log, min(noted.cleared, size or noted.cleared)))
        return Backup(noted.path, noted.time, status, size, size and log.size - size, erased)


def known_backups(known: BackupFolders) -> list[Noted]:
    if noted := known.newest_first():
        return noted
    raise NotFound(
        "This home knows of no backup of this ledger.",
        "Give a folder, or make one with `memvouch backup create DIR`.",
    )


def _checkpoint_in(path: str) -> Seen:
    try:
        checkpoint = claimed_checkpoint(ExportFolder(Path(path)).checkpoint())
    except NotFound:
        raise NotFound(
            f"The backup {path} is missing.",
            "Connect its disk, name it to write it anew, or run `memvouch backup list --prune`.",
        ) from None
    return Seen(checkpoint.size, checkpoint.root)


def erasures(log: CheckedLog, start: int) -> Iterator[int]:
    """The entries from `start` on that erased text, latest first."""
    for index in range(min(log.store.state.last_erasure(), log.size - 1), start - 1, -1):
        if isinstance(decode_entry(log.included(index)).event, EraseEvent):
            yield index

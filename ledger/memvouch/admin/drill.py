"""Rehearsing a restore in a scratch folder. Neither the home nor the ledger is changed."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from memvouch.admin.backup_copy import RecoveryKey, become_operator, opened_copy
from memvouch.admin.backup_folders import BackupFolders
from memvouch.admin.backups import erasures, known_backups
from memvouch.admin.grants import Grants
from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.identity.keyfiles import Passphrase
from memvouch.identity.recovery import read_recovery_key
from memvouch.location import Location, locate
from memvouch.log.checked import CheckedLog, Erased, Held
from memvouch.memory.history import shown_id
from memvouch.memory.places import SHARED, Where, is_active
from memvouch.memory.recall import Search, recall
from memvouch.notices import notify
from memvouch.search.words import words_of
from memvouch.system.files import expand, reporting
from memvouch_protocol import tiles
from memvouch_protocol.blobs import Blob, brought_by
from memvouch_protocol.errors import MemvouchError, NotFound, Untrusted
from memvouch_protocol.events import Change, decode_entry
from memvouch_protocol.limits import MAX_QUERY_CHARS, MAX_RESULTS
from memvouch_verifier.follower import Progress
from memvouch_verifier.sources import ExportFolder

StrPath = str | os.PathLike[str]
_SAMPLES = 3  # from each space


class Lacking(Struct, frozen=True):
    """What a restore would lose."""

    entries: int
    memories: list[str]  # written, changed or forgotten since; a private one has no id here
    erasures: list[int]  # the entries that ordered them


class Drill(Struct, frozen=True):
    ok: bool  # the backup passed its audit, or there would be no result, and nothing else failed
    problems: list[str]
    ledger: str
    path: str
    size: int
    memories: int  # opened, the private ones included
    private: int
    spaces: int
    recalls: int  # samples that found their memory
    lacks: Lacking | None  # None if there is no ledger to compare with that extends the backup
    erased_yet_held: list[int]  # entries whose text is erased, and is still in the backup
    left_over: list[str]  # files from an interrupted refresh, which may hold any text


def drill_backup(
    backup: StrPath | None = None,
    ledger: StrPath | None = None,
    *,
    recovery_key: RecoveryKey = None,
    passphrase: Passphrase = None,
    home: StrPath | None = None,
    progress: Progress | None = None,
) -> Drill:
    """As `client.backups.drill`, but a backup that is named needs no ledger that opens."""
    own_home, live = Home(home), None
    with ExitStack() as opened:
        try:
            live = Handle(locate(ledger, own_home), own_home, None, "", None, pinned=False)
            opened.callback(live.close, refresh=False)
        except MemvouchError as error:
            if backup is None or (ledger is not None and isinstance(error, NotFound)):
                raise
            notify(f"The backup is not compared with a ledger. {error.message}")
        return drill(backup, live, own_home, recovery_key, passphrase, progress)


def drill(
    backup: StrPath | None,
    live: Handle | None,
    home: Home,
    recovery_key: RecoveryKey,
    passphrase: Passphrase,
    progress: Progress | None,
) -> Drill:
    if isinstance(recovery_key, str):
        read_recovery_key(recovery_key)
    if backup is None:
        assert live is not None
        backup = known_backups(BackupFolders(home, live.ledger))[0].path
    folder = expand(backup).resolve()
    with (
        reporting("drill the backup"),
        TemporaryDirectory(prefix="memvouch-drill-") as scratch,
        opened_copy(folder, Location(scratch), home, passphrase, progress) as copy,
    ):
        if live is not None and live.ledger != copy.ledger:
            raise Untrusted(
                f"{folder} is a backup of another ledger, {copy.ledger}.",
                "Name that ledger with --ledger, or drill another folder.",
            )
        become_operator(copy, recovery_key)
        log, trial = copy.log(), _Trial(copy)
        owners = [space.owner for space in Grants(copy).list()]
        shared, private = trial.open(None), sum(map(trial.open, owners))
        later = live.log() if live else None
        if later and not later.extends(log.seen):
            trial.problems.append("The backup holds entries that the ledger does not.")
            later = None
        return Drill(
            ok=not trial.problems,
            problems=trial.problems,
            ledger=log.ledger,
            path=str(folder),
            size=log.size,
            memories=shared + private,
            private=private,
            spaces=len(owners),
            recalls=trial.recalls,
            lacks=_lacking(later, log.size) if later else None,
            erased_yet_held=sorted(set(_erased_yet_held(folder, log.size, later or log))),
            left_over=_left_over(folder, log.size),
        )


class _Trial:
    """Uses the copy as its agents would."""

    def __init__(self, copy: Handle) -> None:
        self._copy = copy
        self.problems: list[str] = []
        self.recalls = 0

    def open(self, owner: str | None) -> int:
        """Read every memory of a space and recall a few. Gives the number in use."""
        log, active = self._copy.log(), []
        try:
            if owner is not None:
                self._copy.spaces.keys(owner)
        except MemvouchError as error:
            self.problems.append(error.message)
            return 0
        for held in log.everything(f"{owner or ''}/".encode()):
            try:
                log.blob(held)
                active += [held] * is_active(held)
            except Erased:
                continue
            except MemvouchError as error:
                self.problems.append(f"Entry {held.version}: {error.message}")
        for held in active[:_SAMPLES]:  # they are in the order of their hashes, so as if by lot
            self._recall(held, log.blob(held))
        return len(active)

    def _recall(self, held: Held, blob: Blob) -> None:
        # Whole words only, and within its own id, so that no other memory can crowd it out.
        query = blob.memory.text[:MAX_QUERY_CHARS]
        query = query if query == blob.memory.text else query.rpartition(" ")[0]
        if not words_of(query):
            return
        where = Where(held.change.owner) if held.change.owner else SHARED
        page = blob.key.partition("#")[0]
        found = recall(self._copy, Search(query, MAX_RESULTS, where, page), peek=True)
        if any(memory.id == blob.memory.id for memory in found.memories):
            self.recalls += 1
        else:
            self.problems.append(f"A recall did not find what entry {held.version} wrote.")


def _lacking(live: CheckedLog, size: int) -> Lacking:
    changed = (h for h in live.everything(b"") if h.version >= size and not live.erasure(h))
    names = [
        f"{held.change.folder}/(private to {held.change.owner})"
        if held.change.owner
        else shown_id(live, held)
        for held in changed
    ]
    return Lacking(live.size - size, sorted(names), sorted(erasures(live, size)))


def _erased_yet_held(folder: Path, size: int, latest: CheckedLog) -> Iterator[int]:
    """The copy has shed such text already, so this looks in the backup itself."""
    source, state = ExportFolder(folder), latest.store.state
    for tile in tiles.tiles_of(0, size if state.last_erasure() else 0):
        blobs = source.blobs(tile)
        for index, data in zip(tile.positions, source.entries(tile), strict=True):
            for bringer, blob in zip(brought_by(decode_entry(data).event), blobs, strict=False):
                if blob and isinstance(bringer, Change) and state.erasure(bringer, index):
                    yield index


def _left_over(folder: Path, size: int) -> list[str]:
    files = (path for path in (folder / "blobs").rglob("*") if path.is_file())
    names = {path.relative_to(folder).as_posix() for path in files}
    return sorted(names - {tile.blobs_path for tile in tiles.tiles_of(0, size)})

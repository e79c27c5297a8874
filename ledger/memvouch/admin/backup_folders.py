"""The backup folders that a home knows of, and taking turns on one."""

import json
import os
import sys
import tempfile
from contextlib import AbstractContextManager
from hashlib import sha256
from pathlib import Path

import msgspec

from memvouch.identity.home import Home
from memvouch.notices import notify
from memvouch.system.files import PRIVATE_FILE, PRIVATE_FOLDER, make_folder, replace_file, reporting
from memvouch.system.locks import locked
from memvouch_protocol.errors import MemvouchError
from memvouch_protocol.limits import MAX_SMALL_FILE_BYTES
from memvouch_verifier.files import read_bounded


class Noted(msgspec.Struct, frozen=True):
    """The last refresh of a folder that ran to its end."""

    path: str
    time: int
    cleared: int  # the folder holds no text that an entry before this one erased


class BackupFolders:
    """Each folder has a file of its own, so that no two refreshes write the same one."""

    def __init__(self, home: Home, ledger: str) -> None:
        self._notes = home.folder / "backups" / ledger

    def newest_first(self) -> list[Noted]:
        known = []
        for file in self._notes.glob("*.json"):
            try:
                data = read_bounded(file, MAX_SMALL_FILE_BYTES)
                known.append(msgspec.convert(json.loads(data), Noted))
            except (MemvouchError, ValueError, RecursionError):
                notify(f"{file} is damaged, so a backup is left out. Delete it and back up again.")
        return sorted(known, key=lambda noted: (-noted.time, noted.path))

    def note(self, noted: Noted) -> None:
        data = json.dumps(msgspec.to_builtins(noted))  # which, unlike msgspec, takes any path
        with reporting("note the backup in your home"):
            make_folder(self._notes, PRIVATE_FOLDER)
            replace_file(self._file(noted.path), [data.encode()], PRIVATE_FILE)

    def forget(self, path: str) -> None:
        with reporting("forget the backup"):
            self._file(path).unlink(missing_ok=True)

    def _file(self, path: str) -> Path:
        return self._notes / f"{_tag(path)}.json"


def turn_on(folder: Path) -> AbstractContextManager[int]:
    """Wait for whoever is writing or reading a backup. Nothing is put in its folder."""
    if sys.platform == "win32":  # which cannot lock a folder
        return locked(Path(tempfile.gettempdir(), f"memvouch-{_tag(folder.resolve())}.lock"))
    return locked(folder, os.O_RDONLY)


def _tag(path: str | Path) -> str:
    return sha256(os.fsencode(path)).hexdigest()[:32]

"""The home's own note of what was revoked or erased, so that a restore cannot bring it back."""

import os
from collections.abc import Iterator
from pathlib import Path

from memvouch.handle import Handle
from memvouch.identity.keyfiles import KeyFolder
from memvouch.notices import notify
from memvouch.system.files import PRIVATE_FOLDER, make_folder
from memvouch.system.locks import locked


def _journal(keys: KeyFolder) -> Path:
    return keys.folder / "retractions"


def note_retraction(handle: Handle, index: int) -> None:
    """A line holds an index and its entry. Entries are signed, and hold no text."""
    line = b"\n%d %b" % (index, handle.log().included(index))
    try:
        make_folder(handle.keys.folder, PRIVATE_FOLDER)
        with locked(_journal(handle.keys), os.O_WRONLY | os.O_CREAT | os.O_APPEND) as descriptor:
            os.write(descriptor, line)
            os.fsync(descriptor)
    except OSError as error:
        notify(f"Entry {index} could not be noted in the home: {error.strerror}. Back up soon.")


def noted_retractions(keys: KeyFolder) -> Iterator[tuple[int, bytes]]:
    journal = _journal(keys)
    for line in journal.read_bytes().splitlines() if journal.exists() else ():
        index, _, entry = line.partition(b" ")
        if index.isdigit():
            yield int(index), entry

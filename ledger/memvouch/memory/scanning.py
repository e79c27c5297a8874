"""The scanner over what is already written: a ledger's memories, or any files."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import astuple

from memvouch.importers.found import Refused
from memvouch.importers.walk import shown, unreadable, walk
from memvouch.scanner.findings import Finding
from memvouch.scanner.scan import masked, scan_memory, scan_text
from memvouch.system.files import expand
from memvouch_protocol.errors import MemvouchError, NotFound
from memvouch_protocol.limits import MAX_MARKDOWN_FILE_BYTES
from memvouch_verifier.files import read_bounded

if TYPE_CHECKING:
    from memvouch.handle import Handle

Progress = Callable[[int, int], None]


class Located(Finding, frozen=True):
    """A finding in the memory `id` of the space of `owner`, or else in the file at `path`."""

    id: str | None = None
    owner: str | None = None
    path: str | None = None


class Unread(Struct, frozen=True):
    path: str
    cause: str


class Scanned(Struct, frozen=True):
    scanned: int  # memories or files
    findings: list[Located]
    skipped: list[str] = []
    unread: list[Unread] = []


def scan_ledger(handle: "Handle", progress: Progress | None = None) -> Scanned:
    """Scan the active memories that the agent can read. No read is logged."""
    from memvouch.memory.places import ANYWHERE, is_active, owners

    spaces, log = owners(handle, ANYWHERE), handle.log()
    everything = (held for owner in spaces for held in log.everything(f"{owner or ''}/".encode()))
    active = list(filter(is_active, everything))
    findings, scanned = [], 0
    for done, held in enumerate(active, 1):
        if blob := log.blob_if_there(held):
            scanned += 1
            findings += [
                Located(*astuple(finding), id=masked(blob.memory.id), owner=held.change.owner)
                for finding in scan_memory(blob.memory)
            ]
        if progress:
            progress(done, len(active))
    return Scanned(scanned, sorted(findings, key=lambda one: (one.owner or "", one.id or "")))


def scan_paths(
    paths: Iterable[str | os.PathLike[str]], progress: Progress | None = None
) -> Scanned:
    """Scan these files, and all text files under these folders."""
    files = list(dict.fromkeys(file for path in paths for file in walk(_existing(path))))
    findings: list[Located] = []
    skipped, unread = [], []
    for done, file in enumerate(files, 1):
        path = masked(file.path if isinstance(file, Refused) else shown(file))
        text = file if isinstance(file, Refused) else _read(file)
        if isinstance(text, str):
            findings += [Located(*astuple(finding), path=path) for finding in scan_text(text)]
        elif text is None or text.cause.startswith("a link"):
            skipped.append(path)
        else:
            unread.append(Unread(path, text.cause))
        if progress:
            progress(done, len(files))
    return Scanned(len(files) - len(skipped) - len(unread), findings, skipped, unread)


def _existing(path: str | os.PathLike[str]) -> Path:
    if not os.path.lexists(expanded := expand(path)):
        raise NotFound(f"There is no file or folder {shown(expanded)}.", "Check the path.")
    return expanded


def _read(path: Path) -> str | Refused | None:
    """A file's text, or None if it is binary. A stray byte does not hide the rest."""
    try:
        data = read_bounded(path, MAX_MARKDOWN_FILE_BYTES)
    except MemvouchError as error:
        return Refused(shown(path), error.message.replace(str(path), "it"))
    except OSError as error:
        return unreadable(path, error)
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return Refused(shown(path), "it is UTF-16; save it as UTF-8")
    return None if b"\0" in data[:1024] else data.decode("utf-8-sig", "replace")

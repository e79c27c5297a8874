"""The scanner over what is already written: a ledger's memories, or any files."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from stat import S_ISREG
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import asdict

from memvouch.importers.walk import shown
from memvouch.scanner.findings import Finding
from memvouch.scanner.scan import masked, scan_memory, scan_text
from memvouch.system.files import expand
from memvouch_protocol.errors import Malformed, MemvouchError, NotFound
from memvouch_protocol.limits import MAX_MARKDOWN_FILE_BYTES
from memvouch_verifier.files import open_regular, read_bounded

if TYPE_CHECKING:
    from memvouch.handle import Handle

Progress = Callable[[int, int], None]

_NOT_ENTERED = (".git", ".hg", ".venv", "node_modules")
_ALWAYS_TEXT = (".md", ".markdown", ".txt", ".jsonl")  # a planted NUL must not hide a note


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
                Located(**asdict(finding), id=masked(blob.memory.id), owner=held.change.owner)
                for finding in scan_memory(blob.memory)
            ]
        if progress:
            progress(done, len(active))
    return Scanned(scanned, sorted(findings, key=lambda one: (one.owner or "", one.id or "")))


def scan_paths(
    paths: Iterable[str | os.PathLike[str]], progress: Progress | None = None
) -> Scanned:
    """Scan these files, and all text files under these folders, hidden ones included."""
    findings: list[Located] = []
    skipped: list[str] = []
    unread: list[Unread] = []

    def give_up(error: OSError) -> None:
        unread.append(Unread(_name(Path(error.filename)), f"cannot be read: {error.strerror}"))

    roots = [_existing(path) for path in paths]
    files = list(dict.fromkeys(file for root in roots for file in _under(root, give_up)))
    scanned = 0
    for done, file in enumerate(files, 1):
        path = _name(file)
        try:
            # A cloned repository must not lead the scan to files outside it.
            text = _read(file) if file in roots or S_ISREG(file.lstat().st_mode) else None
        except MemvouchError as error:
            unread.append(Unread(path, error.message.replace(str(file), "it")))
        except OSError as error:
            unread.append(Unread(path, f"cannot be read: {error.strerror}"))
        else:
            if text is None:
                skipped.append(path)
            else:
                scanned += 1
                findings += [Located(**asdict(finding), path=path) for finding in scan_text(text)]
        if progress:
            progress(done, len(files))
    return Scanned(scanned, findings, skipped, unread)


def _existing(path: str | os.PathLike[str]) -> Path:
    if not os.path.lexists(expanded := expand(path)):
        raise NotFound(f"There is no file or folder {_name(expanded)}.", "Check the path.")
    return expanded


def _under(root: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """All but the folders that are entered. Agents' instructions often live in hidden ones."""
    if not root.is_dir():
        yield root
        return
    for parent, folders, files in os.walk(root, onerror=on_error):
        left = {name for name in folders if name in _NOT_ENTERED or Path(parent, name).is_symlink()}
        folders[:] = sorted(set(folders) - left)
        yield from (Path(parent, name) for name in sorted([*files, *left]))


def _name(path: Path) -> str:
    return masked(shown(path))


def _read(path: Path) -> str | None:
    """A file's text, or None if it is binary. A stray byte does not hide the rest."""
    with open_regular(path) as file:
        head = file.read(1024)
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise Malformed("it is UTF-16, and must be saved as UTF-8")
    if b"\0" in head and path.suffix.lower() not in _ALWAYS_TEXT:
        return None
    data = read_bounded(path, MAX_MARKDOWN_FILE_BYTES)
    if data.count(0) > len(data) // 4:
        raise Malformed("it is not UTF-8 text")
    return data.decode("utf-8-sig", "replace")

"""Which files differ from the ledger. One that is as the view wrote it is hashed, not parsed."""

from collections import defaultdict
from contextlib import nullcontext
from pathlib import PurePosixPath
from typing import NamedTuple

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory import naming
from memvouch.pages.parse import page_id_at
from memvouch.pages.paths import page_path
from memvouch.sync.listing import list_files
from memvouch.sync.results import FileState, SyncedFile
from memvouch.system import clock
from memvouch.views import hand_edits, sidecar
from memvouch.views.hand_edits import HandEdit
from memvouch.views.sidecar import Shown, fingerprint
from memvouch_protocol.errors import Conflict, Malformed, MemvouchError
from memvouch_protocol.rules.review import expiry


class PageFile(NamedTuple):
    """A file that is not as the view wrote it."""

    path: str
    data: bytes
    page_id: str
    page: str  # the key
    shown: Shown | None


class Survey(NamedTuple):
    files: list[PageFile]
    refused: list[SyncedFile]
    missing: dict[str, str]  # paths, by page
    abandoned: list[str]  # pages in the sidecar that have neither a file nor a memory


class Examined(NamedTuple):
    state: FileState
    edits: list[HandEdit]
    proposal: int | None = None


def differences(handle: Handle) -> dict[str, FileState]:
    found, log = survey(handle), handle.log()
    states: dict[str, FileState] = dict.fromkeys(found.missing.values(), "missing")
    states.update((file.path, file.state) for file in found.refused)
    for file in found.files:
        try:
            examined = examine(handle, log, file)
        except Malformed:
            states[file.path] = "refused"
        else:
            if examined.edits:
                states[file.path] = examined.state
    return dict(sorted(states.items()))


def survey(handle: Handle) -> Survey:
    with nullcontext() if handle.read_only else handle.files.paused():
        with handle.catalog.current() as (connection, _):
            sidecar.create(connection)
            rows = {row.page: row for row in sidecar.all_shown(connection)}
            active = {page for (page,) in connection.execute("SELECT DISTINCT page FROM memories")}
            stale = {page for (page,) in connection.execute("SELECT page FROM stale_pages")}
        by_path = {row.path: row for row in rows.values()}
        paths: defaultdict[str, list[str]] = defaultdict(list)
        files, refused = [], []
        for path, data in list_files(handle.location.pages):
            if row := by_path.get(path):
                paths[row.page].append(path)
            if isinstance(data, MemvouchError):
                refused.append(refusal(path, data))
            elif row is None or not row.wrote(fingerprint(data)):
                try:
                    page_id, page = _page_of(handle.ledger, path, data)
                except Malformed as error:
                    refused.append(refusal(path, error))
                    continue
                files.append(PageFile(path, data, page_id, page, rows.get(page)))
                if row is None:
                    paths[page].append(path)

    rivals = {file.path: rival for file in files if (rival := _rivalry(file, paths[file.page]))}
    missing = {
        page: rows[page].path if page in rows else str(page_path(page))
        for page in active - paths.keys()
        if page in rows or page not in stale  # or else it is about to be written
    }
    return Survey(
        sorted((file for file in files if file.path not in rivals), key=lambda file: file.path),
        refused + [refusal(path, rival) for path, rival in rivals.items()],
        {page: path for page, path in missing.items() if not _is_hidden(handle, path)},
        [*rows.keys() - active - paths.keys()],
    )


def refusal(path: str, error: MemvouchError) -> SyncedFile:
    return SyncedFile(_printable(path), "refused", cause=error.message, hint=error.hint)


def _printable(path: str) -> str:
    return path.encode(errors="backslashreplace").decode()


def _is_hidden(handle: Handle, path: str) -> bool:
    """Something is there, though the listing passed over it or refused it."""
    return (handle.location.pages / path).exists()


def _page_of(ledger: str, path: str, data: bytes) -> tuple[str, str]:
    """The page's id and its key."""
    if _printable(path) != path:
        raise Malformed("Its name is not UTF-8.", "Rename it.")
    page_id = page_id_at(PurePosixPath(path), data)
    # Named through a section, since a page's name may end in a space where an id cannot.
    named = naming.name(ledger, f"{page_id}#_")
    return named.id.partition("#")[0], named.key.partition("#")[0]


def _rivalry(file: PageFile, paths: list[str]) -> Malformed | None:
    """Of several files for one page, only the one that the view wrote stands for it."""
    others = sorted(path for path in paths if path != file.path)
    if not others or (file.shown and file.shown.path == file.path):
        return None
    return Malformed(f"{others[0]} has the same id, {file.page_id}.", "Rename one of them.")


def examine(handle: Handle, log: CheckedLog, file: PageFile) -> Examined:
    """It has no edits if the file holds nothing that the ledger lacks."""
    folder = file.page.partition("/")[0]
    with handle.catalog.current() as (connection, _):
        members = sidecar.members(connection, file.page)
        proposal = sidecar.proposal_of(connection, file.page, fingerprint(file.data))
    version = file.shown and file.shown.version
    merged = hand_edits.merge(log, log.size, file.data, file.page_id, version, members)
    if any(merged) and log.store.state.policy().folder(folder).private:
        raise Malformed(
            f"The folder {folder} is private, and these files are shared.",
            "Write it with `memvouch remember`, then delete the file.",
        )
    if merged.conflicts:
        return Examined("conflicting", merged.conflicts)
    if proposal is not None and _is_open(log, proposal):
        return Examined("waiting", merged.edits, proposal)
    return Examined("edited" if members else "new", merged.edits)


def shown_in_missing_file(handle: Handle, log: CheckedLog, page: str) -> list[Held]:
    """A page's memories, provided that whoever deleted its file had seen them as they are."""
    with handle.catalog.current() as (connection, _):
        members, shown = sidecar.members(connection, page), sidecar.shown(connection, page)
    versions = list(filter(None, map(log.current, members)))
    if any(held.version > (shown.version or 0 if shown else 0) for held in versions):
        raise Conflict(
            "The page has changed since its file was written, so it is not forgotten.",
            "Look at it, then use `memvouch forget`.",
        )
    return versions


def _is_open(log: CheckedLog, proposal: int) -> bool:
    state = log.store.state
    row = state.proposal(proposal)
    return row is not None and row.closed_in is None and clock.now() < expiry(state, row)

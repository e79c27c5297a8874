"""Holding the index and the Markdown files against the log."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from memvouch.doctor.case import Case, Finding, shell
from memvouch.handle import Handle
from memvouch.memory.places import is_active
from memvouch.pages.paths import page_path
from memvouch.pages.render import render_page
from memvouch.sync.results import FileState
from memvouch.sync.survey import differences
from memvouch.views.catalog import Catalog
from memvouch.views.sidecar import fingerprint
from memvouch_protocol.blobs import Blob
from memvouch_protocol.errors import Tampered, Unavailable

_ROWS = """SELECT address, version, key, folder, page, name, origin, time, author, tags, weight,
    confidence, thread, place, length, speaker, asks, says_when, terms, text
    FROM memories LEFT JOIN words ON words.rowid = number LEFT JOIN texts USING (number)"""
_STRAY_WORDS = "SELECT count(*) FROM words WHERE rowid NOT IN (SELECT number FROM memories)"


def index(case: Case, handle: Handle) -> Iterator[Finding]:
    size, fresh = handle.log().size, Catalog(None, handle.checker)
    try:
        with handle.catalog.current() as (connection, _):
            connection.execute("INSERT INTO words (words) VALUES ('integrity-check')")
            [stray] = connection.execute(_STRAY_WORDS).fetchone()
            rows = set(connection.execute(_ROWS))
    except Tampered as error:
        yield Finding("index-damaged", "critical", error.message, case.memvouch("replay"))
        return
    with closing(fresh.database), fresh.current() as (connection, _):
        rows ^= set(connection.execute(_ROWS))

    def is_settled(address: object) -> bool:  # a memory written meanwhile proves nothing
        row = handle.store.state.slot(address) if isinstance(address, bytes) else None
        return row is None or row.version < size

    if wrong := stray + sum(map(is_settled, {row[0] for row in rows})):
        message = f"The index differs from the log, so a recall may miss memories ({wrong:,})."
        yield Finding("index-differs", "critical", message, case.memvouch("replay"), wrong)


def files(case: Case, handle: Handle) -> Iterator[Finding]:
    replay, written = case.memvouch("replay"), _last_written(handle)
    size, missing, behind = handle.log().size, [], []
    states = cache(lambda: _states(handle))
    for path, text in _pages(handle):
        file = case.location.pages / path
        found = fingerprint(file.read_bytes()) if file.is_file() else None
        if found == fingerprint(text):
            continue
        if found is None or found == fingerprint(b""):
            missing.append(path)
        elif found in written:
            behind.append(path)
        elif handle.log().size == size or found not in _last_written(handle):
            if (known := states()) is not None and known.get(path) in (None, "waiting"):
                continue  # it is only spelled differently, or is in a reviewer's hands
            message = (
                f"{file} was edited by hand, which agents do not see. `memvouch sync` shows the "
                "edit, and signs it with --apply. The mend sets it aside instead."
            )
            kept = shell("mv", file, _free_name(file))
            yield Finding("file-edited", "warning", message, f"{kept} && {replay}")
    if missing:
        message = f"Markdown files are missing ({len(missing):,}), such as {missing[0]}."
        yield Finding("files-missing", "warning", message, replay, len(missing))
    if behind:
        message = f"Markdown files lag behind the log ({len(behind):,}), such as {behind[0]}."
        yield Finding("files-behind", "note", message, replay, len(behind))


def _pages(handle: Handle) -> Iterator[tuple[str, bytes]]:
    """Each file as the log has it. The index has no say."""
    log = handle.log()
    pages: defaultdict[str, list[Blob]] = defaultdict(list)
    for held in filter(is_active, log.everything(b"/")):
        if blob := log.blob_if_there(held):
            pages[blob.key.partition("#")[0]].append(blob)
    for _, blobs in sorted(pages.items()):
        memories = [blob.memory for blob in sorted(blobs, key=lambda blob: blob.key)]
        yield str(page_path(memories[0].id.partition("#")[0])), render_page(memories).encode()


def _last_written(handle: Handle) -> set[object]:
    with suppress(Tampered, Unavailable), handle.catalog.database.reading() as connection:
        return {one for row in connection.execute("SELECT hash, coming FROM shown") for one in row}
    return set()


def _states(handle: Handle) -> dict[str, FileState] | None:
    with suppress(Tampered, Unavailable):  # the check of the index reports that
        return differences(handle)
    return None


def _free_name(file: Path) -> Path:
    kept = file.with_name(f"{file.name}.edited")
    return _free_name(kept) if kept.exists() else kept

"""The Markdown files: a page of memories each, for people and for git.

A file is replaced only while it holds nothing that the ledger lacks, so a hand edit is never
overwritten. Its page stays stale meanwhile, and is looked at again in each refresh.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from memvouch.location import Location
from memvouch.log.checked import CheckedLog
from memvouch.pages.paths import page_path
from memvouch.pages.render import render_page
from memvouch.system.files import reporting
from memvouch.system.locks import locked
from memvouch.views import sidecar
from memvouch.views.catalog import Catalog
from memvouch.views.index_page import INDEX_FILE, is_index_page, render_index
from memvouch.views.sidecar import Shown, fingerprint
from memvouch_protocol.errors import Malformed, NotFound, Unavailable
from memvouch_verifier.follower import Progress

_STAGED = "page.unfinished"
_BATCH = 512
_FOREIGN = b"not a plain file"


class _Step(NamedTuple):
    page: str
    stale_since: int
    path: str
    old_path: str
    old_hash: bytes | None
    text: bytes | None  # None once the page has no active memory


class FileView:
    def __init__(self, location: Location, catalog: Catalog) -> None:
        self._root = location.pages
        self._views = location.views
        self._catalog = catalog
        self._database = catalog.database

    @contextmanager
    def paused(self) -> Iterator[None]:
        """No process refreshes the files meanwhile, so they and the sidecar stay in step."""
        with reporting("write the Markdown files"):
            self._views.mkdir(exist_ok=True)
            with locked(self._views / "files.lock"):
                yield

    def refresh(
        self,
        progress: Progress | None = None,
        *,
        everything: bool = False,
        also: Iterable[str] = (),
    ) -> list[str]:
        """Bring up to date the stale pages, and `also` those with these keys, or `everything`.

        Returns those of the files asked for that were left because they were edited.
        """
        asked = set(also)
        edited: dict[str, str] = {}  # paths, by page
        with self.paused():
            with self._catalog.current() as (connection, _):
                sidecar.create(connection)
                if everything:
                    connection.execute(
                        "INSERT OR IGNORE INTO stale_pages SELECT page, 0 FROM shown"
                    )
                for page in asked:
                    sidecar.mark_stale(connection, page)
                [total] = connection.execute("SELECT count(*) FROM stale_pages").fetchone()
            (self._views / _STAGED).unlink(missing_ok=True)  # left by a crash
            after = ""
            for done in range(0, total, _BATCH):
                after = self._refresh_batch(after, edited)
                if progress is not None:
                    progress(min(done + _BATCH, total), total)
            if total or not (self._root / INDEX_FILE).exists():
                self._write_index()
        return [path for page, path in edited.items() if everything or page in asked]

    def _refresh_batch(self, after: str, edited: dict[str, str]) -> str:
        with self._catalog.current() as (connection, _), connection:
            connection.execute("BEGIN")  # the members must be those of this very size
            [size] = connection.execute("SELECT size FROM cursor").fetchone()
            pages = connection.execute(
                "SELECT page, version FROM stale_pages WHERE page > ? ORDER BY page LIMIT ?",
                (after, _BATCH),
            ).fetchall()
            members = [sidecar.members(connection, page) for page, _ in pages]
            shown = [sidecar.shown(connection, page) for page, _ in pages]
        steps = []
        log = self._catalog.log()  # no older than the rows just read
        for (page, since), addresses, row in zip(pages, members, shown, strict=True):
            path, text = _render(log, size, page, addresses)
            was = row or Shown(page, path)
            found = self._fingerprint_of(was.path) if was.path else None
            wanted = None if text is None else fingerprint(text)
            moved_onto = self._fingerprint_of(path) if path and path != was.path else None
            is_ours = found != _FOREIGN and (
                found in (None, wanted)
                or was.wrote(found)
                or self._adds_nothing(log, size, was, found, addresses)
            )
            if is_ours and moved_onto in (None, wanted, found):
                steps.append(_Step(page, since, path or was.path, was.path, found, text))
            else:
                edited[page] = was.path
        self._carry_out_all(steps, size - 1, edited)
        return pages[-1][0] if pages else after

    def _adds_nothing(
        self, log: CheckedLog, size: int, was: Shown, found: bytes | None, members: list[bytes]
    ) -> bool:
        """Whether an edit has been signed since, or changed nothing but the spelling."""
        from memvouch.views import hand_edits

        try:
            data = hand_edits.read_file(self._root / was.path)
            merged = hand_edits.merge(log, size, data, was.page, was.version, members)
        except (Malformed, NotFound, Unavailable):
            return False
        return fingerprint(data) == found and not any(merged)

    def _carry_out_all(self, steps: list[_Step], version: int, edited: dict[str, str]) -> None:
        with self._database.writing() as connection:
            connection.executemany(
                """INSERT INTO shown VALUES (?1, ?2, NULL, ?3, ?4)
                ON CONFLICT DO UPDATE SET hash = ?3, coming = ?4""",
                [(s.page, s.old_path, s.old_hash, s.text and fingerprint(s.text)) for s in steps],
            )
        done = []
        for step in steps:
            # A batch takes long enough for someone to save a file, so each is looked at again.
            if not step.old_path or self._fingerprint_of(step.old_path) in (None, step.old_hash):
                self._carry_out(step)
                done.append(step)
            else:
                edited[step.page] = step.old_path
        with self._database.writing() as connection:
            connection.executemany(
                "UPDATE shown SET path = ?, version = ?, hash = coming WHERE page = ?",
                [(step.path, version, step.page) for step in done],
            )
            connection.executemany(
                "DELETE FROM shown WHERE page = ?", [(s.page,) for s in done if s.text is None]
            )
            connection.executemany("DELETE FROM proposed WHERE page = ?", [(s.page,) for s in done])
            connection.executemany(
                "DELETE FROM stale_pages WHERE page = ? AND version = ?",
                [(step.page, step.stale_since) for step in done],
            )

    def _carry_out(self, step: _Step) -> None:
        moved = step.path != step.old_path
        if step.old_hash is not None and (step.text is None or moved):
            self._remove(self._root / step.old_path)
        if step.text is not None and (moved or step.old_hash != fingerprint(step.text)):
            self._write(self._root / step.path, step.text)

    def _fingerprint_of(self, path: str) -> bytes | None:
        """None if there is no file, or an empty one, which is what a power cut leaves."""
        file = self._root / path
        try:
            os.fsencode(file)
        except UnicodeError:  # this locale cannot spell it, so the page waits for one that can
            return _FOREIGN
        if _is_link(file) or not file.is_relative_to(self._root):
            return _FOREIGN  # a link, which may lead anywhere
        try:
            data = file.read_bytes() if file.is_file() or not file.exists() else _FOREIGN
        except FileNotFoundError:
            return None
        except OSError:  # such as a file where its folder would be; the other pages go on
            return _FOREIGN
        return fingerprint(data) if data else None

    def _write(self, file: Path, text: bytes) -> None:
        staged = self._views / _STAGED
        staged.write_bytes(text)
        file.parent.mkdir(parents=True, exist_ok=True)
        staged.replace(file)

    def _remove(self, file: Path) -> None:
        file.unlink(missing_ok=True)
        for folder in file.parents:
            if folder == self._root or any(folder.iterdir()):
                break
            folder.rmdir()

    def _write_index(self) -> None:
        file = self._root / INDEX_FILE
        if not _is_link(file) and (not file.exists() or is_index_page(file)):
            with self._database.reading() as connection:
                text = render_index(connection).encode()
            if self._fingerprint_of(INDEX_FILE) != fingerprint(text):
                self._write(file, text)


def _is_link(file: Path) -> bool:
    """Or lies behind one. `Path.resolve` raises if links form a loop."""
    return Path(os.path.realpath(file)) != file


def _render(
    log: CheckedLog, size: int, page: str, addresses: list[bytes]
) -> tuple[str, bytes | None]:
    versions = (log.current(address, size) for address in addresses)
    blobs = (
        log.blob_if_there(held) for held in versions if held and held.change.status == "active"
    )
    memories = [blob.memory for blob in blobs if blob and blob.key.partition("#")[0] == page]
    if not memories:
        return "", None
    return str(page_path(memories[0].id.partition("#")[0])), render_page(memories).encode()

"""The Markdown files: a page of memories each, for people and for git.

A file is replaced only while it still holds what this view last put there, so a hand edit is
never overwritten.
"""

import os
import sqlite3
from codecs import BOM_UTF8
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from memvouch.location import Location
from memvouch.log.checked import CheckedLog
from memvouch.pages.paths import page_path
from memvouch.pages.render import render_page
from memvouch.system.files import reporting
from memvouch.system.locks import locked
from memvouch.views.catalog import Catalog
from memvouch.views.index_page import INDEX_FILE, is_index_page, render_index
from memvouch_verifier.follower import Progress

# Unlike the catalog's tables this one cannot be derived, so it outlasts them. `coming` is noted
# before a file is written: after a crash, either hash marks the file as ours.
_SHOWN = """CREATE TABLE IF NOT EXISTS shown (
    page TEXT PRIMARY KEY, path TEXT NOT NULL, version INTEGER, hash BLOB, coming BLOB
    ) WITHOUT ROWID"""
_STAGED = "page.unfinished"
_BATCH = 512
_FOREIGN = b"not a plain file"


class _Step(NamedTuple):
    page: str
    version: int
    path: str
    old_path: str
    old_hash: bytes | None
    text: bytes | None  # None once the page has no active memory


def fingerprint(data: bytes) -> bytes:
    """Git and editors change line ends and add a BOM unasked, and that is no edit."""
    return sha256(data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")).digest()


class FileView:
    def __init__(self, location: Location, catalog: Catalog) -> None:
        self._root = location.pages
        self._views = location.views
        self._catalog = catalog
        self._database = catalog.database

    def refresh(
        self,
        progress: Progress | None = None,
        *,
        everything: bool = False,
        also: Iterable[str] = (),
    ) -> list[str]:
        """Bring the files up to date. Returns those that were left because they were edited.

        Only pages whose memories have changed are looked at, and `also` those with these keys.
        """
        edited: list[str] = []
        with reporting("write the Markdown files"):
            self._views.mkdir(exist_ok=True)
            with locked(self._views / "files.lock"):
                with self._catalog.current() as (connection, _):
                    connection.execute(_SHOWN)
                    if everything:
                        connection.execute(
                            "INSERT OR IGNORE INTO stale_pages SELECT page, version FROM shown"
                        )
                    connection.executemany(
                        "INSERT OR IGNORE INTO stale_pages SELECT page, version FROM shown "
                        "WHERE page = ?",
                        [(page,) for page in also],
                    )
                    [total] = connection.execute("SELECT count(*) FROM stale_pages").fetchone()
                (self._views / _STAGED).unlink(missing_ok=True)  # left by a crash
                after = ""
                for done in range(0, total, _BATCH):
                    after = self._refresh_batch(after, edited)
                    if progress is not None:
                        progress(min(done + _BATCH, total), total)
                if total or not (self._root / INDEX_FILE).exists():
                    self._write_index()
        return edited

    def _refresh_batch(self, after: str, edited: list[str]) -> str:
        with self._catalog.current() as (connection, _):
            pages = connection.execute(
                "SELECT page, version FROM stale_pages WHERE page > ? ORDER BY page LIMIT ?",
                (after, _BATCH),
            ).fetchall()
            members = [_members(connection, page) for page, _ in pages]
            shown = [
                connection.execute(
                    "SELECT path, hash, coming FROM shown WHERE page = ?", (page,)
                ).fetchone()
                for page, _ in pages
            ]
        steps = []
        log = self._catalog.log()  # no older than the rows just read
        for (page, version), addresses, was in zip(pages, members, shown, strict=True):
            path, text = _render(log, page, addresses)
            old_path, *ours = was or (path,)
            found = self._fingerprint_of(old_path) if old_path else None
            wanted = None if text is None else fingerprint(text)
            moved_onto = self._fingerprint_of(path) if path and path != old_path else None
            is_ours = found != _FOREIGN and found in (None, wanted, *ours)
            if is_ours and moved_onto in (None, wanted, found):
                steps.append(_Step(page, version, path or old_path, old_path, found, text))
            else:
                edited.append(old_path)
        with self._database.writing() as connection:
            connection.executemany(
                """INSERT INTO shown VALUES (?1, ?2, ?3, ?4, ?5)
                ON CONFLICT DO UPDATE SET hash = ?4, coming = ?5""",
                [
                    (s.page, s.old_path, s.version, s.old_hash, s.text and fingerprint(s.text))
                    for s in steps
                ],
            )
        done = []
        for step in steps:
            # A batch takes long enough for someone to save a file, so each is looked at again.
            if not step.old_path or self._fingerprint_of(step.old_path) in (None, step.old_hash):
                self._carry_out(step)
                done.append(step)
            else:
                edited.append(step.old_path)
        with self._database.writing() as connection:
            connection.executemany(
                "UPDATE shown SET path = ?, version = ?, hash = coming WHERE page = ?",
                [(step.path, step.version, step.page) for step in done],
            )
            connection.executemany(
                "DELETE FROM shown WHERE page = ?", [(s.page,) for s in done if s.text is None]
            )
            connection.executemany("DELETE FROM stale_pages WHERE page = ? AND version = ?", pages)
        return pages[-1][0] if pages else after

    def _carry_out(self, step: _Step) -> None:
        moved = step.path != step.old_path
        if step.old_hash is not None and (step.text is None or moved):
            self._remove(self._root / step.old_path)
        if step.text is not None and (moved or step.old_hash != fingerprint(step.text)):
            self._write(self._root / step.path, step.text)

    def _fingerprint_of(self, path: str) -> bytes | None:
        """None if there is no file, or an empty one, which is what a power cut leaves."""
        file = self._root / path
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
                text = render_index(connection)
            self._write(file, text.encode())


def _is_link(file: Path) -> bool:
    """Or lies behind one. `Path.resolve` raises if links form a loop."""
    return Path(os.path.realpath(file)) != file


def _members(connection: sqlite3.Connection, page: str) -> list[bytes]:
    rows = connection.execute("SELECT address FROM memories WHERE page = ? ORDER BY key", (page,))
    return [address for (address,) in rows]


def _render(log: CheckedLog, page: str, addresses: list[bytes]) -> tuple[str, bytes | None]:
    versions = (log.current(address) for address in addresses)
    blobs = (
        log.blob_if_there(held) for held in versions if held and held.change.status == "active"
    )
    memories = [blob.memory for blob in blobs if blob and blob.key.partition("#")[0] == page]
    if not memories:
        return "", None
    return str(page_path(memories[0].id.partition("#")[0])), render_page(memories).encode()

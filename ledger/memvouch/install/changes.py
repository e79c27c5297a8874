"""Changes to other programs' files: all worked out first, then made together or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from memvouch.install.tools import Spot
from memvouch.system.files import make_folder, replace_file, reporting
from memvouch_protocol.errors import Conflict, Denied, Malformed, NotFound
from memvouch_protocol.limits import MAX_ASSISTANT_FILE_BYTES
from memvouch_verifier.files import read_bounded

_BOM = "\ufeff"


class FileChange(Struct, frozen=True):
    path: str
    result: Literal["created", "changed", "deleted", "unchanged"]


class Draft:
    """A file's text, to edit. Left empty, it stands for no file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.before = _bytes_of(path)
        if b"\0" in (self.before or b""):
            raise Malformed(f"{path} is not UTF-8 text.", "Save it as UTF-8.")
        # Bytes that are not UTF-8 go back as they came.
        text = (self.before or b"").decode(errors="surrogateescape")
        self._mark = _BOM if text.startswith(_BOM) else ""
        self.text = self._original = text.removeprefix(_BOM)
        self.newline = "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"

    @property
    def after(self) -> bytes | None:
        if self.text == self._original:
            return self.before
        return (self._mark + self.text).encode(errors="surrogateescape") if self.text else None

    def malformed(self, fault: str) -> Malformed:
        return Malformed(f"{self.path} {fault}.", "Correct it, then try again.")


class Changes:
    def __init__(self, new_mode: int = 0o666) -> None:
        self._new_mode = new_mode
        self._drafts: dict[Spot, Draft] = {}

    def draft(self, spot: Spot) -> Draft:
        if spot not in self._drafts:
            with reporting(f"read {spot.path}"):
                _refuse_links(spot)
                self._drafts[spot] = Draft(spot.path)
        return self._drafts[spot]

    def summary(self) -> list[FileChange]:
        found = []
        for draft in self._drafts.values():
            if draft.after == draft.before:
                found += [FileChange(str(draft.path), "unchanged")] * (draft.before is not None)
            elif draft.after is None:
                found.append(FileChange(str(draft.path), "deleted"))
            else:
                result: Literal["created", "changed"]
                result = "created" if draft.before is None else "changed"
                found.append(FileChange(str(draft.path), result))
        return found

    @contextmanager
    def made(self) -> Iterator[None]:
        """Write the files. If that fails, or the block does, each goes back to what it was."""
        with ExitStack() as undo:
            for spot, draft in self._drafts.items():
                if draft.after != draft.before:
                    with reporting(f"write {spot.path}"):
                        self._write(spot, draft, undo)
            yield
            undo.pop_all()

    def _write(self, spot: Spot, draft: Draft, undo: ExitStack) -> None:
        _refuse_links(spot)
        if _bytes_of(spot.path) != draft.before:
            raise Conflict(f"{spot.path} changed just now.", "Try again.")
        mode = None if draft.before is None else stat.S_IMODE(spot.path.stat().st_mode)
        if mode is not None and not mode & stat.S_IWUSR:  # a rename would pay that no heed
            raise Denied(f"{spot.path} is read-only.", "Make it writable, then try again.")
        undo.callback(self._put_back, spot, draft, mode)
        self._put(spot, draft.after, mode)

    def _put_back(self, spot: Spot, draft: Draft, mode: int | None) -> None:
        with reporting(f"put back {spot.path}"):
            if draft.before is None or _bytes_of(spot.path) != draft.before:
                self._put(spot, draft.before, mode)

    def _put(self, spot: Spot, data: bytes | None, mode: int | None) -> None:
        if data is None:
            if os.path.lexists(spot.path):
                spot.path.unlink()
            with suppress(OSError):  # at the first folder that holds anything else
                for folder in Path(spot.relative).parents[:-1]:
                    (spot.root / folder).rmdir()
        else:
            make_folder(spot.path.parent)
            replace_file(spot.path, [data], self._new_mode if mode is None else mode)
            if mode is not None:
                spot.path.chmod(mode)  # whatever the umask


def _bytes_of(path: Path) -> bytes | None:
    try:
        return read_bounded(path, MAX_ASSISTANT_FILE_BYTES)
    except NotFound:
        return None


def _refuse_links(spot: Spot) -> None:
    """A link in a clone could lead a write to any file of the user's."""
    path = spot.root
    for part in Path(spot.relative).parts:
        path /= part
        # Comparing catches a junction too, which Windows does not count as a link.
        if path.is_symlink() or path.resolve().parent != path.parent.resolve():
            raise Denied(
                f"{path} is a symbolic link, and memvouch writes through none.",
                "Put the real file or folder in its place, or make the change by hand.",
            )

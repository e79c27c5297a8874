"""Which checkout a folder is in. Every command asks, so git's files are read and git is not run."""

import os
from pathlib import Path
from typing import NamedTuple

from memvouch_protocol.limits import MAX_SMALL_FILE_BYTES


class Checkout(NamedTuple):
    top: Path
    git_folder: Path  # its own: a worktree's is inside the main checkout's

    def head(self) -> str:
        return _first_line(self.git_folder / "HEAD")

    def main(self) -> Path:
        """The main checkout's top. A submodule, or a worktree of a bare repository, is its own."""
        if common := _first_line(self.git_folder / "commondir"):
            shared = Path(os.path.realpath(self.git_folder / common))
            if shared.name == ".git" and (shared / "index").is_file():
                return shared.parent
        return self.top


def checkout_at(start: Path) -> Checkout | None:
    start = Path(os.path.realpath(start))
    for top in (start, *start.parents):
        mark = top / ".git"
        if os.path.isdir(mark):  # noqa: PTH112 (Path's raises in a folder that cannot be searched)
            return Checkout(top, mark)
        if (line := _first_line(mark)).startswith("gitdir: "):
            return Checkout(top, top / line.removeprefix("gitdir: "))
    return None


def _first_line(file: Path) -> str:
    """Empty if it cannot be read: a broken repository must not stop anyone's memory."""
    try:
        if not file.is_file():
            return ""
        with file.open("rb") as lines:
            line = lines.readline(MAX_SMALL_FILE_BYTES)
        return "" if b"\0" in line else os.fsdecode(line.rstrip(b"\r\n"))
    except (OSError, UnicodeError):
        return ""

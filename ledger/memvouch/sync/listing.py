"""The files under the view that may be pages."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memvouch.views.hand_edits import read_file
from memvouch.views.index_page import INDEX_FILE
from memvouch_protocol.errors import Malformed, MemvouchError, NotFound, Unavailable

# Obsidian's folders, and the locks and swap files of editors. The rest of those do not end in .md.
_NOT_A_PAGE = (".", "~$")
_SUFFIXES = (".md", ".markdown")


class Listed(NamedTuple):
    path: str
    data: bytes | MemvouchError


def list_files(root: Path) -> Iterator[Listed]:
    """No link is followed: a cloned repository must not bring other files into shared memory."""
    if root.is_symlink():
        yield Listed(".", _link())
    pending = [] if root.is_symlink() else [""]
    while pending:
        folder = pending.pop()
        try:
            entries = list(os.scandir(root / folder))
        except FileNotFoundError:
            continue
        except OSError as error:
            yield Listed(folder or ".", Unavailable(f"It cannot be read: {error.strerror}."))
            continue
        for entry in entries:
            path = folder + entry.name
            if entry.name.startswith(_NOT_A_PAGE) or path == INDEX_FILE:
                continue
            is_page = entry.name.lower().endswith(_SUFFIXES)
            if entry.is_symlink():
                if is_page or os.path.isdir(entry.path):  # noqa: PTH112
                    yield Listed(path, _link())
            elif entry.is_dir():
                pending.append(f"{path}/")
            elif is_page:
                try:
                    yield Listed(path, read_file(entry))
                except NotFound:
                    continue  # deleted just now
                except MemvouchError as error:
                    yield Listed(path, error)


def _link() -> Malformed:
    return Malformed("It is a symbolic link, which is never followed.", "Put a copy in its place.")

"""A tree of text files under `/memories`. Each file is one memory; a directory is only a prefix."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from memvouch.integrations.shelf import Names, Seen, Shelf, require_landed, retrying
from memvouch.results import Got, Memory
from memvouch_protocol.errors import Conflict, Malformed, NotFound
from memvouch_protocol.limits import MAX_LABELS

ROOT = "/memories"

_UNSHOWABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_BLANK = "(empty file)"  # a memory needs text or a title


def parse_path(path: str) -> Names:
    if _UNSHOWABLE.search(path):
        raise Malformed(f"The path {path[:200]!r} holds a control character.", "Leave it out.")
    outside = Malformed(f"The path {path} is outside {ROOT}.", f"Use a path that begins {ROOT}/.")
    if not f"{path}/".startswith(f"{ROOT}/"):
        raise outside
    names: list[str] = []
    for name in path.removeprefix(ROOT).split("/"):
        if name == "..":
            if not names:
                raise outside
            names.pop()
        elif name not in ("", "."):
            names.append(name)
    return tuple(names)


def show_path(names: Names) -> str:
    return "/".join([ROOT, *names])


class Files:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def under(self, path: Names) -> list[Names]:
        """The file at this path, and those below it."""
        listed = self._shelf.list(self._shelf.id_of(path))
        found = filter(None, (self._shelf.names_in(one.id) for one in listed))
        return sorted(names for names in found if all(map(_is_file_name, names)))

    def read(self, path: Names) -> str | None:
        got = self._get(path)
        return got.memory.text if got else None

    def size(self, path: Names) -> int:
        got = self._get(path, peek=True)
        return len(got.memory.text.encode()) if got else 0

    def create(self, path: Names, text: str) -> None:
        def attempt(seen: Seen) -> None:
            self._require_free(path)
            shelf, title = self._shelf, _title(text, "")
            written = shelf.memory.remember(
                text, id=shelf.id_of(path), title=title, if_version=0, **shelf.space
            )
            require_landed([written])

        retrying(attempt)

    def edit(self, path: Names, change: Callable[[str], str]) -> str:
        """If another writer comes first, the change is made to its text. Returns the new text."""

        def attempt(seen: Seen) -> str:
            got = self._get(path, seen)
            if got is None:
                raise self.missing(path)
            old, text = got.memory, change(got.memory.text)
            written = self._shelf.memory.remember(
                text,
                id=old.id,
                title=_title(text, old.title),
                based_on=[got],
                if_version=old.version,
                **self._shelf.space,
            )
            require_landed([written])
            return text

        return retrying(attempt)

    def delete(self, path: Names) -> None:
        files, batch = self.under(path), self._shelf.memory.batch()
        if path and not files:
            raise self.missing(path)
        for file in files:
            batch.forget(self._shelf.id_of(file), **self._shelf.space)
        require_landed(batch.commit())

    def rename(self, old: Names, new: Names) -> None:
        retrying(partial(self._rename, old, new))

    def _rename(self, old: Names, new: Names, seen: Seen) -> None:
        shelf, files = self._shelf, self.under(old)
        if not files:
            raise self.missing(old)
        self._require_free(new)
        if new[: len(old)] == old:
            raise Malformed(f"{show_path(old)} cannot move into itself.", "Choose another path.")
        moves = {file: shelf.id_of((*new, *file[len(old) :])) for file in files}
        if len(moves) == 1:  # the ledger's own rename, which history follows
            written = shelf.memory.rename(shelf.id_of(files[0]), moves[files[0]], **shelf.space)
            require_landed([written])
            return
        if len(moves) > MAX_LABELS:  # one write cannot name a read of each
            raise Malformed(
                f"{show_path(old)} holds {len(moves):,} files, and one rename moves {MAX_LABELS}.",
                "Rename its parts one at a time.",
            )
        batch, reads = shelf.memory.batch(), []
        for file, new_id in moves.items():
            if got := self._get(file, seen):
                reads.append(got)
                batch.forget(got.memory.id, **shelf.space)
                batch.remember(
                    got.memory.text, id=new_id, if_version=0, **_fields(got.memory), **shelf.space
                )
        if not reads:
            raise self.missing(old)
        require_landed(batch.commit(based_on=reads, strict=True))

    def missing(self, path: Names) -> NotFound | Malformed:
        if not path or any(file != path for file in self.under(path)):
            return Malformed(f"{show_path(path)} is a directory.", "Give the path of a file.")
        return NotFound(f"{show_path(path)} does not exist.", f"View {ROOT} to see what does.")

    def _get(self, path: Names, seen: Seen | None = None, *, peek: bool = False) -> Got | None:
        return self._shelf.get(self._shelf.id_of(path), seen, peek=peek) if path else None

    def _require_free(self, path: Names) -> None:
        if not path or self.under(path):
            raise Conflict(f"{show_path(path)} already exists.", "Edit it, or choose another path.")
        for parent in (path[:depth] for depth in range(1, len(path))):
            if self._get(parent, peek=True):
                raise Conflict(
                    f"{show_path(parent)} is a file, not a directory.", "Rename it first."
                )


def _is_file_name(name: str) -> bool:
    """Other writers choose ids too, and a listing must show only paths that lead back to them."""
    return name not in ("", ".", "..") and "/" not in name and not _UNSHOWABLE.search(name)


def _title(text: str, old: str) -> str:
    own = "" if old == _BLANK else old
    return own if own or text.strip() else _BLANK


def _fields(memory: Memory) -> dict[str, Any]:
    kept = ("title", "tags", "sources", "confidence", "weight", "metadata")
    return {name: getattr(memory, name) for name in kept}

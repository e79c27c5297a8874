"""Memory as it was: what changed between two points, and the files at one."""

import os
from collections import defaultdict
from collections.abc import Iterator

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory.history import content_of, diff, shown_id
from memvouch.memory.moments import Moment, size_at
from memvouch.memory.places import Where, is_active, is_hidden, owners
from memvouch.pages.paths import INDEX_MARK, page_path
from memvouch.pages.render import render_page
from memvouch.results import Difference, Differences, Snapshot
from memvouch.system.files import expand, reporting
from memvouch.views.index_page import INDEX_FILE
from memvouch_protocol.blobs import Blob
from memvouch_protocol.errors import Conflict, Malformed


def differences(handle: Handle, start: Moment, end: Moment | None, where: Where) -> Differences:
    log, spaces = handle.log(), owners(handle, where)
    sizes = size_at(log, start), size_at(log, end)
    found: list[Difference] = []
    for address, place in log.changed_since(min(sizes), max(sizes)).items():
        if place.owner in spaces:
            found += _difference(log, *(log.current(address, size) for size in sizes))
    found.sort(key=lambda one: (one.id.casefold(), one.owner or ""))
    return Differences(sizes[0] - 1, sizes[1] - 1, found)


def _difference(log: CheckedLog, before: Held | None, after: Held | None) -> Iterator[Difference]:
    old, new = (held if is_active(held) else None for held in (before, after))
    if (held := new or old) is None or (old and new and old.change.content == new.change.content):
        return
    contents = [one and content_of(log, one) for one in (old, new)]
    is_whole = all(content or not one for one, content in zip((old, new), contents, strict=True))
    shown = diff(*contents) if is_whole and not is_hidden(log, held) else None
    if shown != "" or not (old and new):
        action = "changed" if old and new else "added" if new else "removed"
        yield Difference(shown_id(log, held), held.change.owner, action, shown)


def write_snapshot(handle: Handle, at: Moment | None, out: str | os.PathLike[str]) -> Snapshot:
    """Write the shared memory as it was into a new folder. The ledger is not touched."""
    log, folder = handle.log(), expand(out).resolve()
    size = size_at(log, at)
    if folder.is_relative_to(handle.location.folder):
        raise Malformed("The files cannot go inside the ledger.", "Choose another folder.")
    pages: dict[str, list[Blob]] = defaultdict(list)
    withheld = []
    for held in filter(is_active, log.everything(b"/", size)):
        if not is_hidden(log, held) and (blob := log.blob_if_there(held)):
            pages[blob.key.partition("#")[0]].append(blob)
        else:
            withheld.append(shown_id(log, held))
    with reporting("write the files"):
        if folder.exists() and any(folder.iterdir()):
            raise Conflict(f"{folder} holds other files.", "Give a new or empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
        heading = f"{INDEX_MARK}\n\n# Memory after entry {size - 1}\n"
        (folder / INDEX_FILE).write_bytes(heading.encode())  # by which `import` knows a view
        for blobs in pages.values():
            memories = [blob.memory for blob in sorted(blobs, key=lambda blob: blob.key)]
            file = folder / page_path(memories[0].id.partition("#")[0])
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(render_page(memories).encode())
    return Snapshot(str(folder), size - 1, sum(map(len, pages.values())), sorted(withheld))

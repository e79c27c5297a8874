"""Committing edits: the one road by which every feature writes."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from memvouch.admission import admit, encode_json
from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.log.signing import Author, Statement
from memvouch.memory.naming import Named
from memvouch_protocol.blobs import Blob, Content, Layout, commitment
from memvouch_protocol.errors import Conflict
from memvouch_protocol.events import Change, Status, Version, Write
from memvouch_protocol.limits import MAX_PAGE_SECTIONS

T = TypeVar("T")

# Far fewer than an entry can hold, because checking one memory means hashing its whole entry.
CHANGES_PER_ENTRY = 32
_PATIENCE_SECONDS = 60


class Edit(NamedTuple):
    change: Change
    blob: bytes | None = None


class Basis(NamedTuple):
    """What a write rests on, and what must still hold for it to land."""

    based_on: tuple[int, ...] = ()
    expect: tuple[Version, ...] = ()


def put(named: Named, memory: Content, prev: Held | None, carries: Iterable[Held] = ()) -> Edit:
    """Give a memory new content."""
    admit(memory)
    blob = encode_json(Blob(os.urandom(32), named.key, memory))
    place, sealed = named.place, None
    if named.space is not None:
        blob = named.space.pad(blob)
    content = commitment(blob)
    if named.space is not None:
        sealed, blob = named.space.seal(place, blob)
    change = Change(
        place.folder,
        place.slot,
        place.owner,
        content=content,
        prev=prev and prev.version,
        carries=tuple(held.change.at(held.version) for held in carries),
        sealed=sealed,
    )
    return Edit(change, blob)


def keep(source: Held, prev: Held, status: Status) -> Edit:
    """Point a memory back at the content of one of its versions, under this status."""
    change = source.change
    origin = source.version if change.keeps is None else change.keeps
    kept = {"status": status, "keeps": origin, "carries": (), "sealed": None}
    return Edit(msgspec.structs.replace(change, prev=prev.version, **kept))


def new_layout(log: CheckedLog, named: Named) -> Layout | None:
    """A new section goes below the imported ones, and below those added before it."""
    return Layout(float(MAX_PAGE_SECTIONS + log.size)) if "#" in named.key else None


def is_same(one: Content, other: Content) -> bool:
    """In Python 1 == 1.0 == True, so metadata is compared as the JSON that it is stored as."""
    if msgspec.structs.replace(one, metadata=other.metadata) != other:
        return False
    plain = (msgspec.json.decode(encode_json(memory.metadata)) for memory in (one, other))
    stored = (msgspec.json.encode(metadata, order="sorted") for metadata in plain)
    return not (one.metadata or other.metadata) or len(set(stored)) == 1


def statements(edits: Sequence[Edit], basis: Basis = Basis()) -> list[Statement]:  # noqa: B008
    parts = []
    for start in range(0, len(edits), CHANGES_PER_ENTRY):
        part = edits[start : start + CHANGES_PER_ENTRY]
        body = Write(tuple(e.change for e in part), basis.based_on, () if start else basis.expect)
        parts.append(Statement(body, [e.blob for e in part if e.blob is not None]))
    return parts


def commit(
    handle: Handle,
    plan: Callable[[CheckedLog], tuple[T, Sequence[Edit]]],
    basis: Basis = Basis(),  # noqa: B008
    author: Author | None = None,
) -> tuple[T, int | None]:
    """Append what `plan` asks for, all or nothing, planning again if another writer comes first.

    Returns the plan's own result, and the last entry written if there was any.
    """
    author = author or handle.author()  # even a write that changes nothing needs a key
    deadline = time.monotonic() + _PATIENCE_SECONDS
    pause = 0.001
    while True:
        log = handle.log()
        result, edits = plan(log)
        try:
            entry = handle.append(log, statements(edits, basis), author)[-1] if edits else None
        except Conflict as conflict:
            if conflict.check not in ("W5", "S6") or time.monotonic() > deadline:
                raise
            time.sleep(pause * os.urandom(1)[0] / 255)
            pause = min(2 * pause, 0.05)
        else:
            if any(edit.change.owner is None for edit in edits):
                handle.refresher.soon()
            return result, entry

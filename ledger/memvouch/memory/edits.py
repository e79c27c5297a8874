"""Committing edits: the one road by which every feature writes."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

import msgspec

from memvouch.admission import admit, encode_json
from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.log.signing import Author, Statement
from memvouch.memory.basis import NO_BASIS, Basis, strictly
from memvouch.memory.gate import Gate
from memvouch.memory.naming import Named
from memvouch_protocol.blobs import Blob, Content, Layout, commitment, size_of
from memvouch_protocol.errors import Conflict
from memvouch_protocol.events import Change, Propose, Status, Write
from memvouch_protocol.limits import MAX_PAGE_SECTIONS

T = TypeVar("T")

# Far fewer than an entry can hold, because checking one memory means hashing its whole entry.
CHANGES_PER_ENTRY = 32
_EXPECTED_PER_ENTRY = 160  # fits beside those changes even with the longest names
_PATIENCE_SECONDS = 60


class Edit(NamedTuple):
    change: Change
    blob: bytes | None = None  # as it is stored
    opened: Blob | None = None  # text that it puts in use, which is to be scanned


class Landed(NamedTuple, Generic[T]):
    result: T  # the plan's own
    entry: int | None  # the last that was written, or the proposal; None if nothing was to change
    proposed: bool


def put(named: Named, memory: Content, prev: Held | None, carries: Iterable[Held] = ()) -> Edit:
    """Give a memory new content."""
    admit(memory)
    opened = Blob(os.urandom(32), named.key, memory)
    blob = encode_json(opened)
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
        size=size_of(memory),
        locked=prev is not None and prev.change.locked,
        prev=prev and prev.version,
        carries=tuple(held.as_version for held in carries),
        sealed=sealed,
    )
    return Edit(change, blob, opened)


def keep(source: Held, prev: Held, status: Status, locked: bool | None = None) -> Edit:
    """Point a memory back at the content of one of its versions, under this status."""
    change = source.change
    origin = source.version if change.keeps is None else change.keeps
    kept = {"status": status, "keeps": origin, "carries": (), "sealed": None}
    locked = prev.change.locked if locked is None else locked
    return Edit(msgspec.structs.replace(change, prev=prev.version, locked=locked, **kept))


def is_same(one: Content, other: Content) -> bool:
    """In Python 1 == 1.0 == True, so metadata is compared as the JSON that it is stored as."""
    if msgspec.structs.replace(one, metadata=other.metadata) != other:
        return False
    plain = (msgspec.json.decode(encode_json(memory.metadata)) for memory in (one, other))
    stored = (msgspec.json.encode(metadata, order="sorted") for metadata in plain)
    return not (one.metadata or other.metadata) or len(set(stored)) == 1


def new_layout(log: CheckedLog, named: Named) -> Layout | None:
    """A new section goes below the imported ones, and below those added before it."""
    return Layout(float(MAX_PAGE_SECTIONS + log.size)) if "#" in named.key else None


def statements(
    edits: Sequence[Edit], basis: Basis = NO_BASIS, kind: Callable[..., Write | Propose] = Write
) -> list[Statement]:
    """What must still hold comes first, since each part is judged after those before it."""
    expects = _chunks(basis.expect, _EXPECTED_PER_ENTRY)
    parts = [Statement(kind(expect=tuple(chunk))) for chunk in expects[:-1]]
    expect = tuple(expects[-1]) if expects else ()
    for chunk in _chunks(edits, CHANGES_PER_ENTRY):
        body = kind(tuple(edit.change for edit in chunk), basis.based_on, expect)
        parts.append(Statement(body, [edit.blob for edit in chunk if edit.blob is not None]))
        expect = ()
    return parts


def _chunks(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def commit(
    handle: Handle,
    plan: Callable[[CheckedLog], tuple[T, Sequence[Edit]]],
    basis: Basis = NO_BASIS,
    author: Author | None = None,
) -> Landed[T]:
    """Append what `plan` asks for, all or nothing, planning again if another writer comes first.

    If any part of it needs review, the whole becomes a proposal.
    """
    author = author or handle.author()  # even a write that changes nothing needs a key
    deadline = time.monotonic() + _PATIENCE_SECONDS
    pause = 0.001
    while True:
        log = handle.log()
        result, edits = plan(log)
        if not edits:
            return Landed(result, None, False)
        gate = Gate(log, author.name)
        try:
            if gate.holds(edits):
                entry = gate.same_proposal(edits)
                if entry is None:
                    parts = statements(edits, strictly(log, basis), Propose)
                    entry = handle.append(log, parts, author)[0]
                return Landed(result, entry, True)
            entry = handle.append(log, statements(edits, basis), author)[-1]
        except Conflict as conflict:
            if conflict.check not in ("W5", "S6") or time.monotonic() > deadline:
                raise
            time.sleep(pause * os.urandom(1)[0] / 255)
            pause = min(2 * pause, 0.05)
        else:
            if any(edit.change.owner is None for edit in edits):
                handle.refresher.soon()
            return Landed(result, entry, False)

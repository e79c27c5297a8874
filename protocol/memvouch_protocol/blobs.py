"""Blobs: the text that entries commit to, and that the log itself never holds."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Annotated, Any

import msgspec

from memvouch_protocol import canonical
from memvouch_protocol.canonical import Bytes32, Record
from memvouch_protocol.errors import Malformed, Tampered
from memvouch_protocol.events import (
    Change,
    Event,
    Grant,
    GrantEvent,
    ProposeEvent,
    Reject,
    RejectEvent,
    WriteEvent,
)
from memvouch_protocol.ids import folder_of, private_slot, shared_slot
from memvouch_protocol.limits import MAX_BLOB_BYTES, MAX_NESTING, SIZE_STEP
from memvouch_protocol.state import State


class Layout(Record, frozen=True):
    """How a memory sits in its Markdown page, so that an imported file shows as it was typed."""

    position: float = 0.0  # sections are shown in this order
    head: str | None = None  # a section's heading as typed, and the blank lines above the text
    tail: str | None = None  # the line ends and blank lines below the text


class Content(Record, frozen=True):
    """A memory as its author gives it."""

    id: str
    text: str
    title: str = ""
    tags: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()  # each is type:ref
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] = 1.0
    weight: Annotated[float, msgspec.Meta(ge=0)] = 1.0
    metadata: dict[str, Any] = {}  # noqa: RUF012 (msgspec makes a new one each time)
    layout: Layout | None = None


class Blob(Record, frozen=True):
    salt: Bytes32  # fresh for each blob, so that its hash confirms no guess at the text
    key: str
    memory: Content


class Note(Record, frozen=True):
    """Words that belong to an entry rather than to a memory, such as a reason."""

    salt: Bytes32
    text: str


Bringer = Change | Grant | Reject

_BLOB = msgspec.json.Decoder(Blob)
_NOTE = msgspec.json.Decoder(Note)


def commitment(data: bytes) -> bytes:
    return sha256(data).digest()


def query_commitment(salt: bytes, query: str) -> bytes:
    return sha256(b"memvouch/query/v1\n" + salt + query.encode()).digest()


def brought_by(event: Event) -> Sequence[Bringer]:
    """What commits to each blob that comes with this event, in the order of those blobs."""
    if isinstance(event, WriteEvent | ProposeEvent):
        return [change for change in event.body.changes if change.keeps is None]
    if isinstance(event, RejectEvent):
        return [event.body] if event.body.reason else []
    return [event.body] if isinstance(event, GrantEvent) else []


def check_stored(ledger: str, bringer: Bringer, data: bytes) -> Blob | None:
    """All that can be checked without a key. Gives the blob if it is a memory in the clear."""
    if isinstance(bringer, Reject):
        open_note(bringer.reason, data)
        return None
    if isinstance(bringer, Grant):
        expected = bringer.wraps
    elif bringer.sealed is not None:
        expected = bringer.sealed.hash
    else:
        return open_blob(ledger, bringer, data)
    if commitment(data) != expected:
        raise Tampered("Encrypted data is not what its author signed for this place.", check="B5")
    if not 0 < len(data) <= MAX_BLOB_BYTES:
        raise Malformed(f"A blob holds from 1 to {MAX_BLOB_BYTES} bytes.", check="B2")
    return None


def is_excused(state: State, bringer: Bringer, index: int) -> bool:
    """Whether the blob that this entry brought has been done away with since."""
    if isinstance(bringer, Grant):
        space = state.space(bringer.owner)
        return space is not None and (space.gone or space.entry > index)
    if isinstance(bringer, Reject):  # a reason may quote the text, so it goes with any of it
        erased = map(state.erased, proposed_addresses(state, bringer.proposal))
        return any(row is not None and row.entry > index for row in erased)
    return state.erasure(bringer, index) is not None


def proposed_addresses(state: State, start: int) -> Iterator[bytes]:
    first = state.proposal(start)
    for row in map(state.proposal, range(start, start + (first.count if first else 0))):
        yield from row.addresses if row else ()


def size_of(memory: Content) -> int:
    chars = len(memory.id) + len(memory.title) + len(memory.text)
    return chars + -chars % SIZE_STEP


def open_note(expected: bytes | None, data: bytes) -> str:
    _check_plaintext(expected, data)
    return canonical.parse(_NOTE, data, "The blob", "B2").text


def _check_plaintext(expected: bytes | None, data: bytes) -> None:
    if commitment(data) != expected:
        raise Tampered("A memory's text is not what its author signed.", check="B1")
    if len(data) > MAX_BLOB_BYTES:
        raise Malformed(f"A blob may hold at most {MAX_BLOB_BYTES} bytes.", check="B2")


def open_blob(ledger: str, change: Change, data: bytes, naming_key: bytes | None = None) -> Blob:
    """The blob, provided that it is the plaintext that this change commits to, and is valid.

    That a private memory's key belongs to its slot shows only with its space's `naming_key`.
    """
    _check_plaintext(change.content, data)
    blob = canonical.parse(_BLOB, data, "The blob", "B2")
    if blob.memory.metadata:
        check_nesting(blob.memory.metadata)
    folder = folder_of(blob.key)
    if change.owner is None:
        slot = shared_slot(ledger, blob.key)
    else:
        slot = change.slot if naming_key is None else private_slot(naming_key, blob.key)
    if (folder, slot) != (change.folder, change.slot):
        raise Tampered("A memory's key does not belong to its folder and slot.", check="B4")
    if size_of(blob.memory) != change.size:
        raise Tampered("A memory is not of the size that its change gives.", check="B6")
    return blob


def check_nesting(metadata: dict[str, Any]) -> None:
    containers: list[Any] = [metadata]
    for _ in range(MAX_NESTING):
        children = (c for o in containers for c in (o.values() if isinstance(o, dict) else o))
        # Keyed by identity, so that a value met many times is walked once.
        containers = [*{id(c): c for c in children if isinstance(c, dict | list | tuple)}.values()]
        if not containers:
            return
    raise Malformed(
        f"The metadata is nested more than {MAX_NESTING} deep.", "Flatten it.", check="B2"
    )

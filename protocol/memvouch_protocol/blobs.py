"""Blobs: the text that entries commit to, and that the log itself never holds."""

from hashlib import sha256
from typing import Annotated, Any

import msgspec

from memvouch_protocol import canonical
from memvouch_protocol.canonical import Bytes32, Record
from memvouch_protocol.errors import Malformed, Tampered
from memvouch_protocol.events import Change, Event, WriteEvent
from memvouch_protocol.ids import folder_of, shared_slot
from memvouch_protocol.limits import MAX_BLOB_BYTES, MAX_NESTING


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


_BLOB = msgspec.json.Decoder(Blob)


def commitment(data: bytes) -> bytes:
    return sha256(data).digest()


def query_commitment(salt: bytes, query: str) -> bytes:
    return sha256(b"memvouch/query/v1\n" + salt + query.encode()).digest()


def brought_by(event: Event) -> list[Change]:
    """The changes whose blobs come with this event, in the order of those blobs."""
    if isinstance(event, WriteEvent):
        return [change for change in event.body.changes if change.keeps is None]
    return []


def open_blob(ledger: str, change: Change, data: bytes) -> Blob:
    """The blob, provided that it is the one that this change commits to, and is valid."""
    if commitment(data) != change.content:
        raise Tampered("A memory's text is not what its author signed.", check="B1")
    if len(data) > MAX_BLOB_BYTES:
        raise Malformed(f"A blob may hold at most {MAX_BLOB_BYTES} bytes.", check="B2")
    blob = canonical.parse(_BLOB, data, "The blob", "B2")
    if blob.memory.metadata:
        check_nesting(blob.memory.metadata)
    if folder_of(blob.key) != change.folder or shared_slot(ledger, blob.key) != change.slot:
        raise Tampered("A memory's key does not belong to its folder and slot.", check="B4")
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

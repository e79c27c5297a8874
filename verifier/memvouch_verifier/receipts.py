"""Checking a receipt offline. The steps are checks P1 to P8 of `specs/checks.md`."""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec import Struct

from memvouch_protocol import merkle
from memvouch_protocol.blobs import Content, open_blob, query_commitment
from memvouch_protocol.checkpoints import claimed_checkpoint, open_checkpoint
from memvouch_protocol.errors import Denied, Malformed, Tampered
from memvouch_protocol.events import (
    AgentEvent,
    Change,
    Entry,
    EraEvent,
    EraseEvent,
    Event,
    GenesisEvent,
    Place,
    ProposeEvent,
    ReadEvent,
    RejectEvent,
    Status,
    WriteEvent,
    decode_entry,
)
from memvouch_protocol.limits import MAX_RECEIPT_BYTES
from memvouch_protocol.receipts import Query, Receipt, ReceiptEntry, decode_receipt
from memvouch_protocol.rules.erasure import check_eraser
from memvouch_verifier.files import read_bounded
from memvouch_verifier.trust import Keyring, parse_ledger_id, trusted_genesis

NOT_PROVED = (
    "That the rules held (the key was not revoked, the name was not taken, what was read was "
    "current): that is the claim of whoever keeps the log, until an audit confirms it.",
    "That everyone else was shown this same log.",
    "That the agent's model used what it was given, or that a search left nothing out.",
    "The times, which are the claim of whoever keeps the log.",
)


class ProvedMemory(Struct, frozen=True):
    """A memory that was read, written, `proposed` or `erased`. If `absent`, it has no version."""

    owner: str | None  # of the private space that it is in
    folder: str
    slot: str
    status: Status | str
    version: int | None = None
    author: str | None = None
    content: Content | None = None  # only if the receipt discloses it


class ProvedEntry(Struct, frozen=True):
    entry: int
    kind: str
    author: str
    enrolled_by: str  # whose word it is that the signing key is the author's
    time: int
    run: str | None
    memories: tuple[ProvedMemory, ...]
    based_on: tuple[int, ...]
    decides: int | None  # the proposal that it approves or rejects
    challenge: str | None
    query: str | None
    erased_spaces: tuple[str, ...]


class Proved(Struct, frozen=True):
    """These entries are in this ledger's log, each signed by its author."""

    ledger: str
    origin: str  # names the era: a receipt made with retired keys has an old one
    size: int
    entries: tuple[ProvedEntry, ...]
    not_proved: tuple[str, ...] = NOT_PROVED


def verify(receipt: Receipt | bytes | os.PathLike[str], *, trust: str) -> Proved:
    """What a receipt proves about the ledger whose id is `trust`. Any failure is raised.

    The receipt may be given as a value, as the bytes of its file, or as that file's path.
    """
    ledger = parse_ledger_id(trust)
    if not isinstance(receipt, Receipt | bytes):
        receipt = read_bounded(receipt, MAX_RECEIPT_BYTES)
    receipt = decode_receipt(bytes(receipt))  # P1

    items = {item.index: item for item in receipt.entries}
    if len(items) != len(receipt.entries) or not {0, *receipt.subjects} <= items.keys():  # P2
        raise Malformed("The receipt repeats an entry, or lacks one that it needs.", check="P2")

    note = receipt.checkpoint.encode()
    claimed = claimed_checkpoint(note)
    for index, item in items.items():  # P3
        leaf = merkle.leaf_hash(item.entry.encode())
        merkle.verify_inclusion(leaf, index, claimed.size, item.proof, claimed.root)

    about: dict[str, list[int]] = defaultdict(list)

    def latest_about(name: str, before: int) -> tuple[int, Entry] | None:
        count = bisect_left(about[name], before)
        return (about[name][count - 1], entries[about[name][count - 1]]) if count else None

    trusted_genesis(decode_entry(items[0].entry.encode()), ledger)  # before reading any further
    entries = {index: decode_entry(items[index].entry.encode()) for index in sorted(items)}
    eras = [(i, entry) for i, entry in entries.items() if isinstance(entry.event, EraEvent)]
    keyring = Keyring(ledger, entries[0], eras, latest_about)
    checkpoint = open_checkpoint(note, keyring.log_key)  # P4

    for index, entry in entries.items():
        if isinstance(entry.event, AgentEvent):
            about[entry.event.body.name].append(index)
    for index, entry in entries.items():  # P5
        keyring.authenticate(index, entry)
        if isinstance(entry.event, EraseEvent):
            _check_eraser(index, entry.event)

    _check_complete(receipt.subjects, entries)  # P6
    written = {
        (index, change.address()): memory
        for index, item in items.items()
        for change, memory in _written(ledger, item, entries[index])  # P7
    }
    for index, item in items.items():  # P8
        if item.query is not None:
            check_query(entries[index], item.query)
    subjects = sorted(set(receipt.subjects))
    proved = (_proved(items[index], entries[index], keyring, written) for index in subjects)
    return Proved(ledger, checkpoint.origin, checkpoint.size, tuple(proved))


def cited_by(entry: Entry) -> set[int]:
    """The entries, other than those about keys, that a receipt for this one must hold."""
    if isinstance(entry.event, ReadEvent):
        return {v.entry for v in entry.event.body.versions if v.entry is not None}
    return set()


def decided_by(event: Event) -> int | None:
    if isinstance(event, RejectEvent):
        return event.body.proposal
    return event.body.approves if isinstance(event, WriteEvent) else None


def group_of(index: int, entry: Entry) -> range:
    part = entry.event.part
    if part is None:
        return range(index, index + 1)
    return range(index - part.number, index - part.number + part.count)


def check_query(entry: Entry, query: Query) -> None:
    committed = entry.event.body.query if isinstance(entry.event, ReadEvent) else None
    if query_commitment(query.salt, query.text) != committed:
        raise Tampered("The disclosed query is not the one that was signed.", check="P8")


def _check_eraser(index: int, event: EraseEvent) -> None:
    try:
        check_eraser(event)
    except Denied as error:
        raise Tampered(error.message, check="P5", entry=index) from None


def _check_complete(subjects: Iterable[int], entries: Mapping[int, Entry]) -> None:
    needed = set(subjects)
    for group in {group_of(index, entries[index]) for index in needed}:
        if not needed.issuperset(group):
            raise Tampered("The receipt holds only part of a group.", check="P6")
    needed.update(*(cited_by(entries[index]) for index in needed))
    about_keys = GenesisEvent | EraEvent | AgentEvent
    held = {index for index, entry in entries.items() if not isinstance(entry.event, about_keys)}
    if not held <= needed <= entries.keys():
        raise Tampered("The receipt's entries are not those that its subject cites.", check="P6")


def _written(
    ledger: str, item: ReceiptEntry, entry: Entry
) -> Iterable[tuple[Change, ProvedMemory]]:
    event = entry.event
    changes = event.body.changes if isinstance(event, WriteEvent | ProposeEvent) else ()
    blobs = {disclosure.change: disclosure.blob.encode() for disclosure in item.blobs}
    if len(blobs) != len(item.blobs) or any(position >= len(changes) for position in blobs):
        raise Tampered("The receipt discloses text that no change commits to.", check="P7")
    for position, change in enumerate(changes):
        status = "proposed" if isinstance(event, ProposeEvent) else change.status
        content = open_blob(ledger, change, blobs[position]).memory if position in blobs else None
        yield (
            change,
            ProvedMemory(*_where(change), status, item.index, event.author, content),
        )


def _where(place: Place) -> tuple[str | None, str, str]:
    return place.owner, place.folder, place.slot.hex()


def _proved(
    item: ReceiptEntry,
    entry: Entry,
    keyring: Keyring,
    written: Mapping[tuple[int, bytes], ProvedMemory],
) -> ProvedEntry:
    event = entry.event
    challenge = event.body.challenge if isinstance(event, ReadEvent) else None
    memories = []
    if isinstance(event, WriteEvent | ProposeEvent):
        memories = [written[item.index, change.address()] for change in event.body.changes]
    elif isinstance(event, ReadEvent):
        for version in event.body.versions:
            if version.entry is None:
                memories.append(ProvedMemory(*_where(version), "absent"))
                continue
            memory = written.get((version.entry, version.address()))
            if memory is None or memory.status == "proposed" or version.entry >= item.index:
                raise Tampered("The read names a version that was never written.", check="P6")
            memories.append(memory)
    elif isinstance(event, EraseEvent):
        memories = [ProvedMemory(*_where(v), "erased", v.entry) for v in event.body.versions]
    return ProvedEntry(
        entry=item.index,
        kind=event.kind,
        author=event.author,
        enrolled_by=keyring.sponsor(event.author, item.index),
        time=entry.time,
        run=event.run.hex() if event.run else None,
        memories=tuple(memories),
        based_on=event.body.based_on if isinstance(event, WriteEvent | ProposeEvent) else (),
        decides=decided_by(event),
        challenge=challenge.hex() if challenge else None,
        query=item.query.text if item.query else None,
        erased_spaces=event.body.spaces if isinstance(event, EraseEvent) else (),
    )

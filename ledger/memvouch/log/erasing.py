"""Taking erased blobs out of the store, in two steps.

The commit that appends an erasure also unlinks its blobs and notes their extents in the tip. They
are zeroed only after that, so no entry ever lacks text without an erasure to account for it.
"""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from memvouch.log.environment import Transaction
from memvouch.log.pack import GONE, Extent
from memvouch.log.store import TIP_KEY, Store, Tables, decode_row, encode_row, entry_key, under
from memvouch_protocol.blobs import brought_by
from memvouch_protocol.events import Change, Erase, Event, RejectEvent, WriteEvent, decode_entry
from memvouch_protocol.state import (
    CLOSED_PREFIX,
    OPEN_PREFIX,
    SLOT_PREFIX,
    ProposalRow,
    SlotRow,
    State,
)

BlobAt = tuple[int, int]
"""An entry, and the position of a blob among those that it brought."""


def blobs_erased_by(transaction: Transaction, erase: Erase, index: int) -> Iterator[BlobAt]:
    tables = Tables(transaction.get)
    for version in erase.versions:
        yield from _blobs_through(tables, version.address(), version.entry)
    yield from _proposed_for(transaction, {version.address() for version in erase.versions}, index)
    for owner in erase.spaces:
        if space := State(tables.row).space(owner):
            yield space.entry, 0
        for key, value in list(under(transaction, SLOT_PREFIX + f"{owner}/".encode())):
            if isinstance(row := decode_row(value), SlotRow):
                yield from _blobs_through(tables, key.removeprefix(SLOT_PREFIX), row.version)


def _proposed_for(transaction: Transaction, addresses: set[bytes], before: int) -> Iterator[BlobAt]:
    tables = Tables(transaction.get)
    for key, value in [*under(transaction, OPEN_PREFIX), *under(transaction, CLOSED_PREFIX)]:
        index, row = int.from_bytes(key[1:]), decode_row(value)
        if index < before and isinstance(row, ProposalRow) and addresses & {*row.addresses}:
            for position, change in enumerate(brought_by(_event(tables, index))):
                if isinstance(change, Change) and change.address() in addresses:
                    yield index, position
            if row.closed_in is not None and row.closed_in < before:
                closing = _event(tables, row.closed_in)
                if isinstance(closing, RejectEvent) and closing.body.reason:
                    yield row.closed_in, 0


def _event(tables: Tables, index: int) -> Event:
    return decode_entry(tables.stored(index).data).event


def _blobs_through(tables: Tables, address: bytes, version: int | None) -> Iterator[BlobAt]:
    while version is not None:
        event = _event(tables, version)
        changes = event.body.changes if isinstance(event, WriteEvent) else ()
        change = next((change for change in changes if change.address() == address), None)
        if change is None:
            return
        if change.keeps is None:
            yield version, brought_by(event).index(change)
        version = change.prev if (change.prev or 0) < version else None


def unlink(transaction: Transaction, blobs: Iterable[BlobAt]) -> Iterator[Extent]:
    """Make these blobs unreachable, and give the extents that are then left to zero."""
    tables = Tables(transaction.get)
    for index, position in blobs:
        stored = tables.stored(index)
        extents = list(stored.extents)
        if extents[position] != GONE:
            yield extents[position]
            extents[position] = GONE
            row = encode_row(replace(stored, extents=tuple(extents)))
            transaction.put("entries", entry_key(index), row)


def zero_unlinked(store: Store) -> None:
    def work(transaction: Transaction) -> None:
        store.environment.require_in_place()
        tip = Tables(transaction.get).tip()
        store.pack.zero(tip.to_zero)
        transaction.put("main", TIP_KEY, encode_row(replace(tip, to_zero=())))

    store.environment.write(work)


def note_scrubbed(store: Store, entry: int) -> None:
    def work(transaction: Transaction) -> None:
        tip = Tables(transaction.get).tip()
        if tip.to_scrub == entry:
            transaction.put("main", TIP_KEY, encode_row(replace(tip, to_scrub=0)))

    store.environment.write(work)

"""Building a receipt for any entry, at any later time."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from memvouch.log.checked import CheckedLog, Erased, Held
from memvouch_protocol import merkle
from memvouch_protocol.errors import Malformed, Tampered
from memvouch_protocol.events import (
    AgentEvent,
    Entry,
    Event,
    Place,
    ProposeEvent,
    ReadEvent,
    Version,
    WriteEvent,
)
from memvouch_protocol.receipts import RECEIPT_VERSION, Disclosure, Query, Receipt, ReceiptEntry
from memvouch_verifier.receipts import check_query, cited_by, group_of


def build_receipt(
    log: CheckedLog,
    indexes: Iterable[int],
    *,
    disclose: Callable[[Place], bool],
    query: Query | None = None,
) -> Receipt:
    subjects = {part for index in indexes for part in group_of(index, log.entry(index))}
    if query is not None:
        _check_query(log.entry(min(subjects)), query)
    cited = subjects.union(*(cited_by(log.entry(index)) for index in subjects))
    # Only what the subjects wrote or read is disclosed, not the rest of an entry that they cite.
    shown: dict[int, set[bytes]] = defaultdict(set)
    for index in subjects:
        for version in filter(disclose, versions_in(index, log.entry(index).event)):
            shown[version.entry or 0].add(version.address())
    entries = tuple(
        ReceiptEntry(
            index=index,
            entry=log.included(index).decode(),
            proof=tuple(merkle.inclusion_proof(log.store.node, index, log.size)),
            blobs=tuple(_disclosures(log, index, shown[index])),
            query=query if index in subjects else None,
        )
        for index in sorted(_with_key_chains(log, cited))
    )
    return Receipt(RECEIPT_VERSION, tuple(sorted(subjects)), log.note.decode(), entries)


def _check_query(entry: Entry, query: Query) -> None:
    try:
        check_query(entry, query)
    except Tampered:
        raise Malformed(
            "That entry is not a recall of those words by this agent.",
            "Give the query exactly as it was asked, as the agent that asked it.",
        ) from None


def versions_in(index: int, event: Event) -> list[Version]:
    """What an entry wrote, or what it read and found."""
    if isinstance(event, WriteEvent | ProposeEvent):
        return [change.at(index) for change in event.body.changes]
    if isinstance(event, ReadEvent):
        return [version for version in event.body.versions if version.entry is not None]
    return []


def _disclosures(log: CheckedLog, index: int, addresses: Collection[bytes]) -> Iterable[Disclosure]:
    entry = log.entry(index)
    if addresses and isinstance(entry.event, WriteEvent | ProposeEvent):
        for position, change in enumerate(entry.event.body.changes):
            if change.address() in addresses:
                with suppress(Erased):
                    _, data = log.blob_and_bytes(Held(index, entry, change))
                    yield Disclosure(position, data.decode())


def _with_key_chains(log: CheckedLog, indexes: set[int]) -> set[int]:
    """Add the entry that gave each author its key, and so on back to the genesis."""
    eras = (index for index in log.keyring.eras if index < log.size)
    chained, waiting = {0, *eras}, list(indexes)
    while waiting:
        index = waiting.pop()
        if index not in chained:
            chained.add(index)
            agent = log.store.state.agent(log.entry(index).event.author)
            earlier = [entry for entry in (agent.entries if agent else ()) if entry < index]
            if earlier and isinstance(log.entry(earlier[-1]).event, AgentEvent):
                waiting.append(earlier[-1])
    return chained

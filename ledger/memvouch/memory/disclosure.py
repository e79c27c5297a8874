"""Receipts as a client asks for them: which entries and which text go in is the asker's choice."""

from collections.abc import Iterable

from memvouch.handle import Handle
from memvouch.lineage import terms
from memvouch.lineage.choosing import run_named
from memvouch.lineage.graph import reads_behind
from memvouch.log.proposals import approval_of
from memvouch.log.receipts import build_receipt, versions_in
from memvouch.memory import naming
from memvouch.memory.places import is_quarantined, name_in
from memvouch.memory.reading import salt_query
from memvouch_protocol.errors import Malformed, NotFound
from memvouch_protocol.events import Place, ProposeEvent, WriteEvent
from memvouch_protocol.limits import MAX_RECEIPT_BYTES, MIB
from memvouch_protocol.receipts import Receipt
from memvouch_verifier.receipts import group_of


def subjects_of(handle: Handle, entry: int | None, run: str | None, lineage: bool) -> set[int]:
    if (entry is None) == (run is None):
        raise Malformed("A receipt is for one entry or for one run.", "Give one of them.")
    if entry is not None and not lineage:
        return set(group_of(entry, handle.log().entry(entry)))
    links = handle.links()
    log = links.log
    if entry is None:
        found = set(links.find(terms.in_run(run_named(links, handle, run or ""))))
        found.update([approval for index in found if (approval := approval_of(log, index))])
    else:
        found = set(group_of(entry, log.entry(entry)))
    if lineage:
        writes = (i for i in found if isinstance(log.entry(i).event, WriteEvent | ProposeEvent))
        deeds = {log.deed(index)[0] for index in writes}
        if entry is not None and not deeds:
            raise Malformed(f"Entry {entry} is no write, so no reads are behind it.")
        found.update(deeds, reads_behind(links, deeds))
    return found


def receipt(
    handle: Handle, subjects: set[int], *, text: bool, query: str | None, private: Iterable[str]
) -> Receipt:
    """`private` gives the ids of those of the agent's own private memories to disclose."""
    log = handle.log()
    if query is not None and len({group_of(index, log.entry(index)) for index in subjects}) > 1:
        raise Malformed("A query can be disclosed only in a receipt for that one recall.")
    there = {v.address() for index in subjects for v in versions_in(index, log.entry(index).event)}
    chosen = set()
    for memory_id in [private] if isinstance(private, str) else private:
        named = naming.name(log.ledger, memory_id)
        if log.store.state.space(handle.agent) is not None:
            named = name_in(log, named, handle.spaces.keys(handle.agent))
        if named.space is None or named.address not in there:
            raise NotFound(
                f"The receipt concerns no private memory of {handle.agent} named {named.id}.",
                "Only its owner can disclose a private memory.",
            )
        chosen.add(named.address)

    def disclose(place: Place) -> bool:
        now = log.current(place.address())
        if now is not None and is_quarantined(now) and not handle.moderates():
            return False
        return text if place.owner is None else place.address() in chosen

    salted = None if query is None else salt_query(handle, query)
    built = build_receipt(log, subjects, disclose=disclose, query=salted)
    if len(subjects) > 1 and len(bytes(built)) > MAX_RECEIPT_BYTES:
        raise Malformed(
            f"The receipt would be over {MAX_RECEIPT_BYTES // MIB} MiB, which no verifier reads.",
            "Leave out the text, or hand over an export instead.",
        )
    return built

"""Receipts as a client asks for them: which text goes in is the asker's choice."""

from collections.abc import Iterable

from memvouch.handle import Handle
from memvouch.log.receipts import build_receipt, versions_in
from memvouch.memory import naming
from memvouch.memory.places import is_quarantined, name_in
from memvouch.memory.reading import salt_query
from memvouch_protocol.errors import NotFound
from memvouch_protocol.events import Place
from memvouch_protocol.receipts import Receipt
from memvouch_verifier.receipts import group_of


def receipt(
    handle: Handle, entry: int, *, text: bool, query: str | None, private: Iterable[str]
) -> Receipt:
    """`private` gives the ids of those of the agent's own private memories to disclose."""
    log = handle.log()
    parts = group_of(entry, log.entry(entry))
    there = {v.address() for part in parts for v in versions_in(part, log.entry(part).event)}
    chosen = set()
    for memory_id in [private] if isinstance(private, str) else private:
        named = naming.name(log.ledger, memory_id)
        if log.store.state.space(handle.agent) is not None:
            named = name_in(log, named, handle.spaces.keys(handle.agent))
        if named.space is None or named.address not in there:
            raise NotFound(
                f"Entry {entry} concerns no private memory of {handle.agent} named {named.id}.",
                "Only its owner can disclose a private memory.",
            )
        chosen.add(named.address)

    def disclose(place: Place) -> bool:
        now = log.current(place.address())
        if now is not None and is_quarantined(now) and not handle.moderates():
            return False
        return text if place.owner is None else place.address() in chosen

    salted = None if query is None else salt_query(handle, query)
    return build_receipt(log, [entry], disclose=disclose, query=salted)

"""What a write rests on."""

from collections.abc import Iterable
from typing import NamedTuple

from memvouch.log.checked import CheckedLog
from memvouch.results import Context, Got, Recalled
from memvouch_protocol.errors import Malformed
from memvouch_protocol.events import ReadEvent, Version
from memvouch_protocol.limits import MAX_LABELS
from memvouch_verifier.receipts import group_of

Reads = Iterable[Got | Recalled | Context | int]


class Basis(NamedTuple):
    based_on: tuple[int, ...] = ()
    expect: tuple[Version, ...] = ()  # what must still hold for it to land


NO_BASIS = Basis()


def basis_of(log: CheckedLog, based_on: Reads, *, strict: bool) -> Basis:
    indexes = set()
    for read in [based_on] if isinstance(based_on, Got | Recalled | Context | int) else based_on:
        index = read.entry if isinstance(read, Got | Recalled | Context) else read
        if index is None:
            raise Malformed("A write cannot be based on a peek.", "Read without peeking.")
        indexes.add(log.size_after(index) - 1)
    if len(indexes) > MAX_LABELS:
        raise Malformed(f"A write can be based on at most {MAX_LABELS} reads.", "Name fewer.")
    if strict and not indexes:
        raise Malformed("A strict write needs reads to hold it to.", "Say what it is based on.")
    basis = Basis(tuple(sorted(indexes)))
    return strictly(log, basis) if strict else basis


def strictly(log: CheckedLog, basis: Basis) -> Basis:
    """The same, on condition that nothing which its reads returned has changed."""
    parts = {part for index in basis.based_on for part in group_of(index, log.entry(index))}
    events = (log.entry(part).event for part in sorted(parts))
    seen = (v for event in events if isinstance(event, ReadEvent) for v in event.body.versions)
    return Basis(basis.based_on, tuple(dict.fromkeys([*basis.expect, *seen])))

"""The lineage graph, and walking it in either direction.

A version leads to the reads that returned it, a read to the deeds that rest on it, and a deed to
the versions that it made. A deed is a write or a proposal. Every link points to a later entry.
"""

import heapq
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar, Literal, NamedTuple

from memvouch.lineage import terms
from memvouch.lineage.index import Links
from memvouch.lineage.results import How, Link
from memvouch.log.checked import CheckedLog, Held
from memvouch.log.proposals import approval_of
from memvouch_protocol.events import Entry, ProposeEvent, ReadEvent, Version, WriteEvent
from memvouch_protocol.limits import EXPOSURE_WINDOW_MS
from memvouch_protocol.rules.folders import is_undoing
from memvouch_verifier.receipts import group_of

Reach = Literal["carried", "declared", "exposed", "cautious"]
"""Which links are followed. Each takes in those before it."""


class Node(NamedTuple):
    """A version or, with no address, a read or a deed."""

    entry: int
    address: bytes = b""


def node_of(version: Version) -> Node:
    return Node(version.entry or 0, version.address())


class Arrival(NamedTuple):
    source: Node | None
    link: Link | None
    how: How  # the weakest link on the way


Edges = Iterator[tuple[Node, Link | None]]


class _Walk(ABC):
    """Nodes are taken in log order, so no agent's reads or deeds are gone through twice."""

    DIRECTION: ClassVar[int]

    def __init__(self, links: Links, starts: Iterable[Node], reach: Reach) -> None:
        self.links, self.log = links, links.log
        self.reached = dict.fromkeys(starts, Arrival(None, None, "declared"))
        self._reach = reach
        self._covered: dict[terms.Term, int] = {}
        # First by firm links alone, so that whatever those reach is marked as declared.
        self._spread("declared")
        if reach in ("exposed", "cautious"):
            self._spread("exposed")

    def _spread(self, how: How) -> None:
        waiting = [(self.DIRECTION * node.entry, node) for node in self.reached]
        heapq.heapify(waiting)
        while waiting:
            _, node = heapq.heappop(waiting)
            edges = [*self._firm(node)] if self.reached[node].how == how else []
            if how == "exposed" and not node.address:
                edges += self._exposed(node.entry, self.log.entry(node.entry))
            for other, link in edges:
                if other not in self.reached:
                    self.reached[other] = Arrival(node, link, how)
                    heapq.heappush(waiting, (self.DIRECTION * other.entry, other))

    def _nearby(self, index: int, entry: Entry, of_deeds: bool) -> Iterator[int]:
        """Its author's deeds or reads in the same run, or close in time if either has no run."""
        term_of = terms.deeds_by if of_deeds else terms.reads_by
        author, run = entry.event.author, entry.event.run
        if run is not None:
            yield from self._onwards(term_of(author, run), index, None)
        yield from self._onwards(term_of(author, None if run else "any"), index, entry.time)

    def _onwards(self, term: terms.Term, index: int, time: int | None) -> Iterator[int]:
        back, covered = self.DIRECTION < 0, self._covered.get(term, index)
        after = range(max(index, covered) + 1, self.log.size)
        for other in self.links.find(term, range(min(index, covered)) if back else after, (), back):
            if time is not None and abs(self.log.entry(other).time - time) > EXPOSURE_WINDOW_MS:
                return
            self._covered[term] = other
            yield other

    def held(self, node: Node) -> Held:
        return self.log.held(node.address, node.entry)

    @abstractmethod
    def _firm(self, node: Node) -> Edges: ...

    @abstractmethod
    def _exposed(self, index: int, entry: Entry) -> Edges: ...


class Forwards(_Walk):
    """From some versions to all that rests on them."""

    DIRECTION = 1

    def __init__(self, links: Links, starts: Iterable[Node], reach: Reach) -> None:
        self.drafts: set[int] = set()  # proposals that carry the text of something reached
        super().__init__(links, starts, reach)
        if reach == "cautious" and self.reached:
            self._assume_all_saw(min(self.reached))

    def _firm(self, node: Node) -> Edges:
        event, find = self.log.entry(node.entry).event, self.links.find
        if node.address:
            version = self.held(node).as_version
            for index in find(terms.carrying(version)):
                yield from self._carried(version, index)
            if self._reach != "carried":
                yield from ((Node(read), None) for read in find(terms.returning(version)))
        elif isinstance(event, ReadEvent):
            for part in group_of(node.entry, self.log.entry(node.entry)):
                yield from ((Node(deed), "declared") for deed in find(terms.based_on(part)))
        else:
            yield from ((made, None) for made in made_by(self.log, node.entry))
            yield from ((Node(anew), None) for anew in rebases_of(self.links, node.entry))

    def _carried(self, version: Version, index: int) -> Edges:
        event = self.log.entry(index).event
        if isinstance(event, WriteEvent):
            pairs = terms.carried_into(event)
            yield from ((Node(index, to.address()), "carried") for v, to in pairs if v == version)
        else:
            self.drafts.add(index)

    def _exposed(self, index: int, entry: Entry) -> Edges:
        if isinstance(entry.event, ReadEvent):
            deeds = self._nearby(index, entry, of_deeds=True)
            yield from ((Node(deed), "exposed") for deed in deeds if not undoes(self.log, deed))

    def _assume_all_saw(self, first: Node) -> None:
        later = range(first.entry + 1, self.log.size)
        for kind in ("write", "propose"):
            for index in self.links.find(terms.of_kind(kind), later):
                deed = Node(self.log.deed(index)[0])
                if deed.entry > first.entry and not undoes(self.log, deed.entry):
                    self.reached.setdefault(deed, Arrival(first, "assumed", "exposed"))
        self._covered.clear()
        self._spread("exposed")


class Backwards(_Walk):
    """From a version or a deed to all that it rests on."""

    DIRECTION = -1

    def _firm(self, node: Node) -> Edges:
        event = self.log.entry(node.entry).event
        if node.address:
            assert isinstance(event, WriteEvent)
            pairs = terms.carried_into(event)
            yield from ((node_of(v), "carried") for v, to in pairs if to.address() == node.address)
            yield Node(self.log.deed(node.entry)[0]), None
        elif isinstance(event, ReadEvent):
            yield from ((node_of(v), None) for v in event.body.versions if v.entry is not None)
        elif isinstance(event, WriteEvent | ProposeEvent):
            for read in event.body.based_on:
                parts = group_of(read, self.log.entry(read))
                yield from ((Node(part), "declared") for part in parts)
            if isinstance(event, ProposeEvent) and (old := event.body.rebases) is not None:
                yield from ((Node(part), None) for part in group_of(old, self.log.entry(old)))

    def _exposed(self, index: int, entry: Entry) -> Edges:
        if not isinstance(entry.event, ReadEvent) and not undoes(self.log, index):
            yield from ((Node(read), "exposed") for read in self._nearby(index, entry, False))


class _OneStepBack(Backwards):
    def _firm(self, node: Node) -> Edges:
        return super()._firm(node) if self.reached[node].link is None else iter(())


def reads_behind(links: Links, deeds: Iterable[int]) -> dict[int, How]:
    """The entries of the reads that these deeds rest on directly, oldest first."""
    reached = _OneStepBack(links, map(Node, deeds), "exposed").reached
    return {node.entry: way.how for node, way in sorted(reached.items()) if way.link}


def made_by(log: CheckedLog, deed: int) -> list[Node]:
    """The versions that a write made, or that a proposal made once it was approved."""
    index = approval_of(log, deed) or deed
    event = log.entry(index).event
    changes = event.body.changes if isinstance(event, WriteEvent) else ()
    return [Node(index, change.address()) for change in changes]


def rebases_of(links: Links, deed: int) -> Iterator[int]:
    entry = links.log.entry(deed)
    for part in group_of(deed, entry) if isinstance(entry.event, ProposeEvent) else ():
        yield from links.find(terms.rebasing(part))


def undoes(log: CheckedLog, deed: int) -> bool:
    """Whoever cleans up has had to look at the poison, and is not held to have passed it on."""
    event = log.entry(deed).event
    if not isinstance(event, WriteEvent) or any(c.keeps is None for c in event.body.changes):
        return False
    role = log.keyring.enrolment(event.author, deed).role
    return event.body.rollback or all(is_undoing(role, change) for change in event.body.changes)

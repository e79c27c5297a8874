"""One proposal, with all its parts and what closed it, read from signed entries."""

from typing import NamedTuple

from memvouch.log.checked import CheckedLog, Held
from memvouch.log.proposals import proposed
from memvouch.log.store import REPLAY_HINT
from memvouch.memory.basis import Basis, strictly
from memvouch.review.results import Standing
from memvouch.system import clock
from memvouch_protocol.errors import NotFound, Tampered
from memvouch_protocol.events import Entry, ProposeEvent, RejectEvent, Version, WriteEvent
from memvouch_protocol.rules.review import expiry
from memvouch_verifier.receipts import group_of


class Record(NamedTuple):
    start: int
    author: str
    time: int
    expires: int
    parts: list[ProposeEvent]
    drafts: list[list[Held]]  # the changes of each part
    closed_in: int | None
    closing: Entry | None

    @property
    def changes(self) -> list[Held]:
        return [held for part in self.drafts for held in part]

    @property
    def based_on(self) -> list[int]:
        return sorted({index for part in self.parts for index in part.body.based_on})

    def read_set(self, log: CheckedLog) -> tuple[Version, ...]:
        """What the reads that it is based on returned."""
        return strictly(log, Basis(tuple(self.based_on))).expect

    @property
    def status(self) -> Standing:
        if self.closing is None:
            return "open" if clock.now() < self.expires else "expired"
        event = self.closing.event
        if not isinstance(event, RejectEvent):
            return "approved"
        if event.body.reason is None and self.closing.time >= self.expires:
            return "expired"
        return "withdrawn" if event.author == self.author else "rejected"


def load(log: CheckedLog, index: int) -> Record:
    """Any entry of a proposal stands for the whole."""
    entry, state = log.entry(index), log.store.state
    if not isinstance(entry.event, ProposeEvent):
        raise NotFound(f"Entry {index} is not a proposal.", "`memvouch review` lists them.")
    group = group_of(index, entry)
    first, row = log.entry(group.start), state.proposal(group.start)
    if row is None or row.time != first.time:
        raise _disagrees(index)
    closed_in = closing = None
    if row.closed_in is not None and row.closed_in < log.size:
        closed_in, closing = log.size_after(row.closed_in) - 1, log.entry(row.closed_in)
        if _closes(closing) != group.start:
            raise _disagrees(row.closed_in)
    events = (log.entry(part).event for part in group)
    return Record(
        start=group.start,
        author=first.event.author,
        time=first.time,
        expires=expiry(state, row),
        parts=[event for event in events if isinstance(event, ProposeEvent)],
        drafts=[proposed(log, part) for part in group],
        closed_in=closed_in,
        closing=closing,
    )


def _closes(entry: Entry) -> int | None:
    if isinstance(entry.event, RejectEvent):
        return entry.event.body.proposal
    return entry.event.body.approves if isinstance(entry.event, WriteEvent) else None


def _disagrees(index: int) -> Tampered:
    return Tampered(f"The state table does not agree with entry {index}.", REPLAY_HINT)

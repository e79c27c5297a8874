"""Proposals as the log holds them."""

from collections.abc import Collection, Iterator

from memvouch.log.checked import CheckedLog, Held
from memvouch.log.store import REPLAY_HINT
from memvouch_protocol.errors import Tampered
from memvouch_protocol.events import ProposeEvent
from memvouch_protocol.state import CLOSED_PREFIX, OPEN_PREFIX, ProposalRow


def proposal_rows(log: CheckedLog, *, closed: bool = False) -> Iterator[tuple[int, ProposalRow]]:
    """A row for each entry of each open proposal, or else of each closed one. Oldest first."""
    for key, row in log.store.rows(CLOSED_PREFIX if closed else OPEN_PREFIX):
        if isinstance(row, ProposalRow) and row.start < log.size:
            yield int.from_bytes(key[1:]), row


def proposed(log: CheckedLog, index: int) -> list[Held]:
    """The changes in one entry of a proposal. `log.blob` gives the text of each."""
    entry = log.entry(index)
    if not isinstance(entry.event, ProposeEvent):
        raise Tampered(f"The state table does not agree with entry {index}.", REPLAY_HINT)
    return [Held(index, entry, change) for change in entry.event.body.changes]


def drafts_of(log: CheckedLog, addresses: Collection[bytes]) -> Iterator[Held]:
    """Every text that was ever proposed for these memories."""
    for index, row in (*proposal_rows(log), *proposal_rows(log, closed=True)):
        if any(address in addresses for address in row.addresses):
            for held in proposed(log, index):
                if held.change.keeps is None and held.change.address() in addresses:
                    yield held


def approval_of(log: CheckedLog, index: int) -> int | None:
    """The write that repeats this entry, if it is of a proposal that was approved."""
    is_proposal = isinstance(log.entry(index).event, ProposeEvent)
    row = log.store.state.proposal(index) if is_proposal else None
    if row is None or row.closed_in is None or row.closed_in >= log.size:
        return None
    return row.closed_in if log.deed(row.closed_in)[0] == index else None

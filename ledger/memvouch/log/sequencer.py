"""The sequencer: verify, apply the rules, append, sign a checkpoint, and only then answer."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from memvouch.admission import admit_blob
from memvouch.log.environment import Transaction
from memvouch.log.pending import PendingLog
from memvouch.log.store import REPLAY_HINT, Store, Tables, Tip
from memvouch.system import clock
from memvouch_protocol.blobs import Blob, brought_by, check_stored
from memvouch_protocol.checkpoints import Checkpoint, LogKey, open_checkpoint, sign_checkpoint
from memvouch_protocol.demands import check_demands
from memvouch_protocol.errors import Malformed, MemvouchError, Tampered, Unavailable
from memvouch_protocol.events import (
    SIGNING_PREFIX,
    Entry,
    EraEvent,
    Event,
    decode_entry,
    decode_event,
)
from memvouch_protocol.keys import Identity, is_signed
from memvouch_protocol.merkle import Frontier, leaf_hash
from memvouch_protocol.policy import Policy
from memvouch_protocol.state import State

_PARALLEL_FROM = 32  # signatures; below this, starting threads costs more than it saves


class Signed(NamedTuple):
    """An event as its author hands it in."""

    event: bytes
    sig: bytes
    blobs: Sequence[bytes] = ()


Group = Sequence[Signed]
"""One event, or all the parts of a group."""

Outcome = range | MemvouchError
"""The entries that a group became, or why it was refused."""


class _Ticket:
    """A group on its way through."""

    def __init__(self, group: Group, signer: bytes | None) -> None:
        self.group = group
        self.is_foreign = signer is None
        self.events: list[Event] = []
        self.memories: list[Blob] = []  # those that are not sealed
        self.signers = [signer] * len(group)
        self.outcome: Outcome | None = None


class End(NamedTuple):
    """The end of the log, as far as this sequencer has checked or written it."""

    note: bytes
    frontier: Frontier
    last: Entry | None
    built_on: bytes = b""  # the checkpoint before this sequencer's latest commit
    erasing: bool = False  # an erasure is unfinished


class Sequencer:
    def __init__(self, store: Store, log_key: Callable[[bytes], Identity]) -> None:
        self._store = store
        self._log_key = log_key
        self._waiting: deque[_Ticket] = deque()
        self.end = End(b"", Frontier(), None)

    def submit(self, groups: Sequence[Group], *, own_key: bytes | None = None) -> list[Outcome]:
        """Append each group that is legal. On return, those are durable.

        `own_key` says that this very process admitted the blobs and signed the events, with that
        key, so that neither check need be repeated.
        """
        tickets = [_Ticket(group, own_key) for group in groups]
        policy = self._store.state.policy()
        for ticket in tickets:
            try:
                _decode(ticket, policy)
            except MemvouchError as refusal:
                ticket.outcome = refusal
        accepted = [ticket for ticket in tickets if ticket.outcome is None]
        if own_key is None:
            self._verify_ahead(accepted)
        self._waiting.extend(accepted)
        # Whoever gets the lock commits for all who wait, so concurrent calls share one sync.
        with self._store.environment.writing:
            if any(ticket.outcome is None for ticket in accepted):
                self._commit([self._waiting.popleft() for _ in range(len(self._waiting))])
        interrupted = Unavailable("The write was interrupted.", "Check whether it landed.")
        return [ticket.outcome or interrupted for ticket in tickets]

    def found(self, genesis: Group) -> None:
        """Write the first entry of a new log."""
        ticket = _Ticket(genesis, None)
        _decode(ticket, Policy())

        def work(transaction: Transaction) -> None:
            log = PendingLog(transaction, self._store.pack, Tip(b"", 0), Frontier(), None)
            _place(log, ticket, clock.now())
            log.write(self._seal)

        self._store.environment.write(work)

    def _seal(self, checkpoint: Checkpoint, key: LogKey) -> bytes:
        return sign_checkpoint(checkpoint, self._log_key(key.key))

    def _verify_ahead(self, tickets: Sequence[_Ticket]) -> None:
        """Verify signatures outside the write lock. The rules verify any that this leaves."""
        authors = {event.author for ticket in tickets for event in ticket.events}
        agents = {name: self._store.state.agent(name) for name in authors}
        checks = [
            (ticket.signers, position, agent.enrolment.keys.sign, ticket.group[position])
            for ticket in tickets
            for position, event in enumerate(ticket.events)
            if (agent := agents[event.author]) is not None
        ]

        def verify(share: int, shares: int) -> None:
            for signers, position, key, signed in checks[share::shares]:
                if is_signed(key, SIGNING_PREFIX + signed.event, signed.sig):
                    signers[position] = key

        shares = min(os.cpu_count() or 1, len(checks) // _PARALLEL_FROM)
        if shares < 2:
            verify(0, 1)
            return
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(shares) as pool:  # libsodium runs without the interpreter's lock
            list(pool.map(verify, range(shares), [shares] * shares))

    def _commit(self, tickets: Sequence[_Ticket]) -> None:
        def work(transaction: Transaction) -> tuple[End, list[Outcome]]:
            self._store.environment.require_in_place()
            log = self._resume(transaction)
            outcomes: list[Outcome] = []
            now = clock.now()
            for ticket in tickets:
                try:
                    outcomes.append(_first_result(log, ticket) or _place(log, ticket, now))
                except MemvouchError as refusal:
                    outcomes.append(refusal)
            tip = log.write(self._seal)
            erasing = bool(tip.to_zero or tip.to_scrub)
            return End(tip.note, log.frontier, log.last, log.tip_before.note, erasing), outcomes

        try:
            self._store.environment.follow_path()
            self.end, outcomes = self._store.environment.write(work)
        except MemvouchError as failure:
            outcomes = [failure] * len(tickets)
        for ticket, outcome in zip(tickets, outcomes, strict=True):
            ticket.outcome = outcome

    def _resume(self, transaction: Transaction) -> PendingLog:
        tables = Tables(transaction.get)
        tip = tables.tip()
        end = self.end if tip.note == self.end.note else end_of(tables)
        return PendingLog(transaction, self._store.pack, tip, end.frontier, end.last)


def end_of(tables: Tables) -> End:
    """Never build on a tree that the last checkpoint does not vouch for."""
    note, ledger = tables.tip().note, State(tables.row).ledger()
    if ledger is None:
        raise Tampered("The state table is empty.", REPLAY_HINT)
    checkpoint = open_checkpoint(note, ledger.log_key)
    last = tables.stored(checkpoint.size - 1).data
    frontier = Frontier().extended(tables.node, checkpoint.size - 1)
    frontier.append(leaf_hash(last))
    if frontier.root() != checkpoint.root:
        raise Tampered("The log does not match its checkpoint.", "Restore a backup.")
    return End(note, frontier, decode_entry(last))


def _decode(ticket: _Ticket, policy: Policy) -> None:
    """All the checks that need no lock."""
    events = ticket.events = [decode_event(signed.event) for signed in ticket.group]
    parts = [(e.part.number, e.part.count) if e.part else (0, 1) for e in events]
    if not parts or parts != [(number, len(parts)) for number in range(len(parts))]:
        raise Malformed("A group must be handed in whole and in order.", check="E10")
    for event, signed in zip(events, ticket.group, strict=True):
        bringers = brought_by(event)
        if len(bringers) != len(signed.blobs):
            raise Malformed("An event must come with each blob that it brings.", check="A4")
        for bringer, data in zip(bringers, signed.blobs, strict=True):
            if blob := check_stored(event.ledger, bringer, data):
                ticket.memories.append(blob)
                if ticket.is_foreign:
                    admit_blob(blob, event, policy)


def _first_result(log: PendingLog, ticket: _Ticket) -> range | None:
    """Where the same group already stands, if it has been handed in before."""
    first = ticket.events[0]
    used = log.state.nonce(first.author, first.nonce)
    if used is None:
        return None
    entries = range(used.entry, min(used.entry + len(ticket.events), log.size))
    held = [decode_entry(log.stored(index).data) for index in entries]
    given = [(event, signed.sig) for event, signed in zip(ticket.events, ticket.group, strict=True)]
    return entries if [(entry.event, entry.sig) for entry in held] == given else None


def _place(log: PendingLog, ticket: _Ticket, now: int) -> range:
    fresh_start = log.last is None or isinstance(ticket.events[0], EraEvent)
    time = now if log.last is None or fresh_start else max(now, log.last.time)
    for blob in ticket.memories:
        check_demands(log.state.policy(), blob)
    parts = zip(ticket.events, ticket.group, ticket.signers, strict=True)
    return log.append_whole(
        [(Entry(event, signed.sig, time), signed.blobs, signer) for event, signed, signer in parts]
    )

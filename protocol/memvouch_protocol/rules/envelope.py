"""The rules that every event must meet, whatever its kind."""

from memvouch_protocol.errors import Conflict, Denied, Malformed, Tampered, Untrusted
from memvouch_protocol.events import (
    Entry,
    EraEvent,
    Event,
    ProposeEvent,
    ReadEvent,
    WriteEvent,
    signed_message,
)
from memvouch_protocol.keys import is_signed
from memvouch_protocol.limits import EVENT_WINDOW_MS
from memvouch_protocol.state import (
    GROUP_KEY,
    AgentRow,
    Effects,
    GroupRow,
    Log,
    NonceRow,
    nonce_key,
)


def authenticate(log: Log, entry: Entry, signer: bytes | None) -> AgentRow:
    """The entry's author, provided that it signed the event for this ledger and may still act."""
    event = entry.event
    ledger = log.state.ledger()
    if ledger is None:
        raise Malformed("A log must begin with a genesis entry.", check="G1")
    if event.ledger != ledger.id:
        raise Untrusted("The event was signed for another ledger.", check="E3")
    author = log.state.agent(event.author)
    if author is None:
        raise Denied(
            f"{event.author} is not an agent of this ledger.",
            f"Enrol it with: memvouch agent add {event.author}",
            check="E4",
        )
    expires = author.enrolment.expires
    if author.revoked or (expires is not None and entry.time >= expires):
        raise Denied(
            f"The agent {event.author} has {'been revoked' if author.revoked else 'expired'}.",
            "A name is never used again: enrol a new agent.",
            check="E4",
        )
    key = author.enrolment.keys.sign
    if signer != key and not is_signed(key, signed_message(entry), entry.sig):
        raise Denied(
            f"The event is not signed by the current key of {event.author}.",
            "If that key was rotated, use the new one.",
            check="E5",
        )
    return author


def admit(log: Log, entry: Entry) -> Effects:
    """Place the event in time, after what its author saw, once only, and within its group."""
    event = entry.event
    ledger = log.state.ledger()
    era = 0 if ledger is None else ledger.era
    # An era may turn time back, which is the way out after a clock has run far ahead.
    if log.last is not None and entry.time < log.last.time and not isinstance(event, EraEvent):
        raise Tampered("The entry's time is before that of the one it follows.", check="E6")
    _check_seen(log, entry)
    if event.seen.size <= era:  # else what a restore lost, nonces and all, could be played again
        raise Conflict("The event was signed in an earlier era.", "Sign it again.", check="E8")
    # An era's time may reach back to nonces that have been let go, and E8 stops its replay.
    used = None if isinstance(event, EraEvent) else log.state.nonce(event.author, event.nonce)
    if used is not None and used.entry > era and entry.time - used.time <= EVENT_WINDOW_MS:
        raise Conflict(f"Entry {used.entry} has already used this nonce.", check="E9")
    effects: Effects = {nonce_key(event.author, event.nonce): NonceRow(log.size, entry.time)}
    if event.part is not None or (log.last is not None and log.last.event.part is not None):
        effects[GROUP_KEY] = _next_group(log, event)
    return effects


def _check_seen(log: Log, entry: Entry) -> None:
    seen = entry.event.seen
    if not 0 < seen.size <= log.size or log.root(seen.size) != seen.root:
        raise Tampered("The event's author saw a history other than this one.", check="E7")
    if seen.size < log.size:
        unseen = log.mark(seen.size)
        if unseen.continues_group:
            raise Tampered("The event's author saw a checkpoint inside a group.", check="E7")
        # This is what lets old nonces go: a replayed event has not seen its own first copy.
        if entry.time - unseen.time > EVENT_WINDOW_MS:
            raise Conflict("The event was signed too long ago.", "Sign it again.", check="E8")


def _next_group(log: Log, event: Event) -> GroupRow | None:
    part, group = event.part, log.state.group()
    if group is None:
        if part is None:
            return None
        if part.number == 0 and isinstance(event, WriteEvent | ProposeEvent | ReadEvent):
            return GroupRow(log.size, part)
    elif part is not None and log.last is not None:
        in_order = (part.group, part.number - 1, part.count) == (
            group.last.group,
            group.last.number,
            group.last.count,
        )
        if in_order and _shared_by_group(event) == _shared_by_group(log.last.event):
            return GroupRow(group.start, part) if part.number + 1 < part.count else None
    raise Malformed(
        "A group must be whole and in order, and be one author's write, proposal or read.",
        check="E10",
    )


def _shared_by_group(event: Event) -> tuple[object, ...]:
    return event.kind, event.author, event.run, event.seen

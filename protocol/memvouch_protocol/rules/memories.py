"""The rules for `write` and `read`."""

from memvouch_protocol.errors import Conflict, Denied, Malformed
from memvouch_protocol.events import Change, ReadEvent, Version, WriteEvent
from memvouch_protocol.rules import spaces
from memvouch_protocol.state import (
    AgentRow,
    Effects,
    IndexRow,
    Log,
    PastRow,
    SlotRow,
    State,
    head_key,
    past_key,
    slot_key,
)

_READ_AGAIN = "Read it again, then retry."


def write(log: Log, event: WriteEvent, author: AgentRow, effects: Effects) -> None:
    body, state, seen = event.body, log.state, event.seen.size
    if author.enrolment.role in ("reader", "registrar"):
        raise Denied(
            f"{event.author} is a {author.enrolment.role}, and may not write.",
            "Act as an agent that may.",
            check="W1",
        )
    for index in body.based_on:
        if index >= seen or log.mark(index).kind != "read":
            raise Malformed(
                f"A write cannot be based on entry {index}: it is not an earlier read.",
                "Give the entry number that recall or get reported.",
                check="W2",
            )
    for version in body.expect:
        _check_expected(version.entry, _current(state.slot(version.address())), seen, "memory")
    for head in body.expect_heads:
        _check_expected(head.entry, state.head(head.owner, head.folder), seen, "folder")
    for change in body.changes:
        _change(log, event, change, effects)


def _change(log: Log, event: WriteEvent, change: Change, effects: Effects) -> None:
    state, index, seen = log.state, log.size, event.seen.size
    space = None
    if change.owner is not None:
        space = spaces.accessible(state, event.author, change.owner, to_write=True)
    elif state.policy().folder(change.folder).private and (
        change.keeps is None or change.status == "active"
    ):
        raise Denied(f"Nothing in {change.folder} may be shared.", "Make it private.", check="F1")
    spaces.check_sealing(state, space, change)
    address = change.address()
    key = slot_key(address)
    current = state.slot(address)
    # Across the parts of a group this needs no check: `prev` would have to be unseen.
    if key in effects:
        raise Malformed("One write changes the same memory twice.", check="W4")
    if change.prev != _current(current) or (change.prev is not None and change.prev >= seen):
        raise Conflict("The memory has changed since it was read.", _READ_AGAIN, check="W5")
    if change.keeps is not None:
        kept = state.version(address, change.keeps)
        if kept is None or (kept.origin, kept.content) != (change.keeps, change.content):
            raise Malformed("The change keeps text that this memory never had.", check="W6")
        if change.status != "forgotten" and state.erasure(change, change.keeps) is not None:
            raise Conflict("That text has been erased, and cannot come back.", check="W8")
    for source in change.carries:
        entry = source.entry
        if entry is None or entry >= seen or state.version(source.address(), entry) is None:
            raise Malformed("The change carries a version that does not exist.", check="W7")

    origin = index if change.keeps is None else change.keeps
    first = index if current is None else current.first
    effects[key] = SlotRow(index, change.status, change.content, origin, first)
    effects[head_key(change.owner, change.folder)] = IndexRow(index)
    if current is not None:
        effects[past_key(address, current.version)] = PastRow(
            index, current.content, current.origin
        )


def _current(row: SlotRow | None) -> int | None:
    return None if row is None else row.version


def _check_expected(expected: int | None, actual: int | None, seen: int, what: str) -> None:
    if expected != actual or (expected is not None and expected >= seen):
        raise Conflict(f"A {what} that the write depends on has changed.", _READ_AGAIN, check="W3")


def read(log: Log, event: ReadEvent) -> None:
    size = event.seen.size
    if (at := event.body.at) is not None:
        if not 0 < at < size or log.mark(at).continues_group:
            raise Malformed("The read names a point that the log never stood at.", check="R1")
        size = at
    for version in event.body.versions:
        if version.owner is not None:
            spaces.accessible(log.state, event.author, version.owner, to_write=False)
        if not _was_current(log.state, version, size):
            raise Conflict("The read names a version that was not current.", check="R2")


def _was_current(state: State, version: Version, size: int) -> bool:
    """Whether the memory stood at this version when the log had `size` entries."""
    address = version.address()
    if version.entry is None:
        current = state.slot(address)
        return current is None or current.first >= size
    row = state.version(address, version.entry)
    if row is None or version.entry >= size:
        return False
    return isinstance(row, SlotRow) or row.replaced_by >= size

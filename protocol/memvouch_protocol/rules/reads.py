"""The rules for `read` and `feedback`, and for the writes that must rest on a read."""

from collections.abc import Sequence

from msgspec.structs import replace

from memvouch_protocol.errors import Conflict, Denied, Malformed
from memvouch_protocol.events import (
    Change,
    FeedbackEvent,
    Head,
    ProposeEvent,
    ReadEvent,
    Role,
    Version,
    WriteEvent,
)
from memvouch_protocol.rules import spaces
from memvouch_protocol.state import Effects, GroundRow, Log, SlotRow, State, ground_key

_MINUTE_MS = 60_000


def read(log: Log, event: ReadEvent, time: int, effects: Effects) -> None:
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
    # An outdated head needs no check here: it will cover no write.
    if any(head.entry is not None and head.entry >= size for head in event.body.heads):
        raise Malformed("The read names a folder's head that it had not seen.", check="R3")
    policy = log.state.policy()
    grounded = tuple(v for v in event.body.versions if policy.folder(v.folder).grounded)
    if at is None and (grounded or event.body.heads):
        effects[ground_key(log.size)] = GroundRow(event.author, time, grounded, event.body.heads)


def feedback(log: Log, event: FeedbackEvent, role: Role) -> None:
    """A vote changes no state. It sways what others are given, so it is for those who may write."""
    version, entry = event.body.version, event.body.version.entry
    if role in ("reader", "registrar"):
        raise Denied(f"{event.author} is a {role}, and may not vote.", check="U1")
    if version.owner is not None:
        spaces.accessible(log.state, event.author, version.owner, to_write=False)
    if entry is None or entry >= event.seen.size or not log.state.version(version.address(), entry):
        raise Malformed("The vote is on a version that does not exist.", check="U2")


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


def spend(
    log: Log,
    event: WriteEvent | ProposeEvent,
    time: int,
    changes: Sequence[Change],
    effects: Effects,
) -> None:
    """Each of these changes needs a read of its own author's, which then serves no other write."""
    state = log.state
    start = log.size - (event.part.number if event.part else 0)
    oldest = time - state.policy().grounding_minutes * _MINUTE_MS
    cited = {index: state.ground(index) for index in event.body.based_on}
    own = {index: row for index, row in cited.items() if row and row.author == event.author}
    for change in changes:
        head = Head(change.folder, change.owner, state.head(change.owner, change.folder))
        about = {index: row for index, row in own.items() if _concerns(row, change)}
        if not about:
            raise Denied(
                f"A write in {change.folder} must be based on its author's own read of it.",
                "Get the memory or recall in that folder, and give that entry as --based-on.",
                check="F7",
            )
        usable = (
            index
            for index, row in about.items()
            if row.spent_in in (None, start)
            and oldest <= row.time <= time
            and (change.at(change.prev) in row.versions or head in row.heads)
        )
        if (index := next(usable, None)) is None:
            raise Conflict(
                "The read that this write is based on is spent, too old, or out of date.",
                "Read again, and base the write on that.",
                check="F8",
            )
        # The head moves with the write, so that the read covers its later parts too.
        row = effects.get(ground_key(index), about[index])
        assert isinstance(row, GroundRow)
        heads = tuple(replace(head, entry=log.size) if h == head else h for h in row.heads)
        effects[ground_key(index)] = replace(row, heads=heads, spent_in=start)


def _concerns(row: GroundRow, change: Change) -> bool:
    address, folder = change.address(), (change.owner, change.folder)
    return any(version.address() == address for version in row.versions) or any(
        (head.owner, head.folder) == folder for head in row.heads
    )

"""The rules that the changes of a `write` or a `propose` must meet, whatever the policy."""

from memvouch_protocol.errors import Conflict, Denied, Malformed
from memvouch_protocol.events import Change, ProposeEvent, Role, WriteEvent
from memvouch_protocol.rules import folders, spaces
from memvouch_protocol.state import (
    Effects,
    FolderRow,
    Log,
    PastRow,
    SlotRow,
    head_key,
    past_key,
    slot_key,
)

_READ_AGAIN = "Read it again, then retry."


def change_memories(log: Log, event: WriteEvent | ProposeEvent, role: Role) -> Effects:
    """The rows of the memories and their folders, once these changes have landed."""
    body, state, seen = event.body, log.state, event.seen.size
    if role in ("reader", "registrar"):
        raise Denied(
            f"{event.author} is a {role}, and may not write.",
            "Act as an agent that may.",
            check="W1",
        )
    if not body.changes and (event.part is None or event.part.number + 1 == event.part.count):
        raise Malformed("The write changes nothing.", check="W4")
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
    effects: Effects = {}
    for change in body.changes:
        _change(log, event, role, change, effects)
    return effects


def _change(
    log: Log, event: WriteEvent | ProposeEvent, role: Role, change: Change, effects: Effects
) -> None:
    state, index, seen = log.state, log.size, event.seen.size
    space = None
    if change.owner is not None:
        # Undoing needs no key, so a moderator can do it in a space that it cannot open.
        agent = change.owner if folders.is_undoing(role, change) else event.author
        space = spaces.accessible(state, agent, change.owner, to_write=True)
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
        if kept is None or (kept.origin, kept.content, kept.size) != (
            change.keeps,
            change.content,
            change.size,
        ):
            raise Malformed("The change keeps text that this memory never had.", check="W6")
        if change.status != "forgotten" and state.erasure(change, change.keeps) is not None:
            raise Conflict("That text has been erased, and cannot come back.", check="W8")
    for source in change.carries:
        entry = source.entry
        if entry is None or entry >= seen or state.version(source.address(), entry) is None:
            raise Malformed("The change carries a version that does not exist.", check="W7")

    origin = index if change.keeps is None else change.keeps
    first = index if current is None else current.first
    row = SlotRow(index, change.status, change.content, origin, first, change.size, change.locked)
    effects[key] = row
    folder_key = head_key(change.owner, change.folder)
    folder = effects.get(folder_key) or state.folder(change.owner, change.folder)
    used = folder.used if isinstance(folder, FolderRow) else 0
    effects[folder_key] = FolderRow(index, used + _taken(row) - _taken(current))
    if current is not None:
        effects[past_key(address, current.version)] = PastRow(
            index, current.content, current.origin, current.size
        )


def _taken(row: SlotRow | None) -> int:
    return row.size if row is not None and row.status == "active" else 0


def _current(row: SlotRow | None) -> int | None:
    return None if row is None else row.version


def _check_expected(expected: int | None, actual: int | None, seen: int, what: str) -> None:
    if expected != actual or (expected is not None and expected >= seen):
        raise Conflict(f"A {what} that the write depends on has changed.", _READ_AGAIN, check="W3")

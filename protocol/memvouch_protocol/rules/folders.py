"""The rules that the policy sets for each folder."""

from collections.abc import Sequence

from memvouch_protocol.errors import Denied
from memvouch_protocol.events import OPERATOR, Change, Role
from memvouch_protocol.state import Effects, FolderRow, State, head_key


def is_undoing(role: Role, change: Change) -> bool:
    """A moderator or the operator may point a memory back at its own text, whatever the folder."""
    return change.keeps is not None and role in ("moderator", "operator")


def needs_review(state: State, role: Role, change: Change) -> bool:
    if role == "operator" or change.owner is not None or is_undoing(role, change):
        return False
    review, current = state.policy().folder(change.folder).review, state.slot(change.address())
    if current is None:
        return review == "all" or change.locked
    return review != "none" or change.locked or current.locked


def check(state: State, writer: str, changes: Sequence[Change], after: Effects) -> None:
    """`writer` is whoever asked for these changes: for an approval, the proposer."""
    for change in changes:
        _check_access(state, writer, change)
        _check_shape(state, change, changes, after)


def _check_access(state: State, writer: str, change: Change) -> None:
    policy, name, current = state.policy(), change.folder, state.slot(change.address())
    adds = change.keeps is None or change.status == "active"
    if policy.refuse_unnamed and name not in policy.folders and adds:
        raise Denied(
            f"The policy has no folder {name}.", "`memvouch policy show` lists them.", check="F2"
        )
    if writer == OPERATOR:
        return
    writers = policy.folder(name).writers
    if writers and writer not in writers:
        raise Denied(f"Only {', '.join(writers)} may write in {name}.", check="F2")
    if "quarantined" in (change.status, current and current.status):
        raise Denied(
            "Only a moderator or the operator may quarantine a memory, or change one that is.",
            "Pass --agent operator.",
            check="F3",
        )
    # Nobody can review what is private, so there a lock holds until its owner lifts it.
    if change.owner is not None and current is not None and current.locked:
        same = (change.keeps, change.status) == (current.origin, current.status)
        if writer != change.owner or not same:
            raise Denied("That memory is locked.", "Its owner can unlock it.", check="F3")


def _check_shape(state: State, change: Change, changes: Sequence[Change], after: Effects) -> None:
    name, folder = change.folder, state.policy().folder(change.folder)
    if folder.append_only and change.prev is not None:
        raise append_only(name)
    if folder.closes_into is not None and change.status != "active":
        closing = (change.owner, folder.closes_into, None, "active")
        if not any((c.owner, c.folder, c.prev, c.status) == closing for c in changes):
            raise Denied(
                f"A memory leaves {name} only together with a new one in {folder.closes_into}.",
                "Make both changes in one batch. For a line of now, use `memvouch now done NAME`.",
                check="F5",
            )
    if folder.capacity is not None:
        row, before = after[head_key(change.owner, name)], state.folder(change.owner, name)
        assert isinstance(row, FolderRow)
        if row.used > max(folder.capacity, before.used if before else 0):  # shrinking is allowed
            raise Denied(
                f"{name} would hold {row.used:,} characters, and may hold {folder.capacity:,}.",
                "Shorten or forget something in it, or use another folder.",
                check="F6",
            )


def append_only(folder: str) -> Denied:
    return Denied(
        f"{folder} is append-only: nothing in it is changed or forgotten.",
        "Add a correction with --append. The operator can quarantine or erase.",
        check="F4",
    )

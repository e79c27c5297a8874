"""Looking back: one memory's versions, and the digest at any point."""

import re
from difflib import unified_diff

import msgspec

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory.moments import Moment, size_at
from memvouch.memory.naming import Named
from memvouch.memory.places import Where, find, is_active, is_quarantined
from memvouch.memory.reading import missing
from memvouch.results import Action, Digest, Revision
from memvouch_protocol.blobs import Content
from memvouch_protocol.digest import digest_of
from memvouch_protocol.errors import Denied, Malformed, NotFound, Tampered
from memvouch_protocol.events import (
    WriteEvent,
)

_DIFFED_LINES = 5000  # the comparison is quadratic at worst; past this, a change is shown whole


def history(handle: Handle, memory_id: str, where: Where) -> list[Revision]:
    """Oldest first, and through any renames."""
    log = handle.log()
    named, latest = find(handle, log, memory_id, where)
    if latest is None:
        raise missing(log, named, None)
    if is_quarantined(latest) and not handle.moderates():
        raise missing(log, named, latest)
    # A rename back to an earlier id is met twice, and the side that it leads to stands for it.
    steps = sorted(lineage(log, latest), key=lambda step: (step[0].version, is_active(step[0])))
    return [_revision(log, named, *step) for step in {s[0].version: s for s in steps}.values()]


def lineage(log: CheckedLog, latest: Held) -> list[tuple[Held, Held | None]]:
    """Each version of a memory, oldest first, with the one that it was made from."""
    revisions: dict[tuple[int, bytes], tuple[Held, Held | None]] = {}
    waiting = [latest]
    while waiting:
        held = waiting.pop()
        if (key := (held.version, held.change.address())) not in revisions:
            replaced = log.previous(held)
            source = renamed_from(log, held)
            revisions[key] = held, source or replaced
            waiting += filter(None, [replaced, source])
    return [revisions[key] for key in sorted(revisions)]


def renamed_from(log: CheckedLog, held: Held) -> Held | None:
    """A rename carries one memory into another slot, and forgets it in the same entry."""
    if len(held.change.carries) == 1 and isinstance(held.entry.event, WriteEvent):
        [source] = held.change.carries
        for change in held.entry.event.body.changes:
            if change.status == "forgotten" and change.at(change.prev) == source:
                return None if change.prev is None else log.held(change.address(), change.prev)
    return None


def _revision(log: CheckedLog, named: Named, held: Held, before: Held | None) -> Revision:
    memory, old = content_of(log, held), before and content_of(log, before)
    action: Action
    if held.change.status != "active":
        action = held.change.status
    elif before is None:
        action = "created"
    elif held.change.keeps is not None and held.change.locked != before.change.locked:
        action = "locked" if held.change.locked else "unlocked"
    elif held.change.keeps is not None:
        action = "restored"
    elif before.change.slot != held.change.slot or (old and memory and old.id != memory.id):
        action = "renamed"
    else:
        action = "changed"
    author, approved_by = log.authors(held)
    return Revision(
        entry=held.version,
        id=memory.id if memory else named.id,
        action=action,
        author=author,
        approved_by=approved_by,
        time=held.entry.time,
        diff=diff(old, memory) if memory else "",
        erased=log.erasure(held),
    )


def content_of(log: CheckedLog, held: Held) -> Content | None:
    """None if it has been erased, or is in a space that this agent cannot open."""
    try:
        blob = log.blob_if_there(held)
    except (Denied, NotFound):
        return None
    return blob.memory if blob else None


def shown_id(log: CheckedLog, held: Held) -> str:
    if memory := content_of(log, held):
        return memory.id
    change = held.change
    return f"{change.folder}/({'erased' if log.erasure(held) else f'private to {change.owner}'})"


def public_id(log: CheckedLog, held: Held) -> str:
    """It opens no private space, not even for the operator, who could."""
    change = held.change
    if change.owner is not None:
        return f"{change.folder}/(private to {change.owner})"
    return shown_id(log, held)


def added_lines(old: Content, new: Content) -> list[str]:
    before = set(old.text.split("\n"))
    return [line for line in new.text.split("\n") if line.strip() and line not in before]


def diff(old: Content | None, new: Content | None) -> str:
    before, after = _lines(old), _lines(new)
    if len(set(before) ^ set(after)) > _DIFFED_LINES:
        return "\n".join(["@@", *(f"-{line}" for line in before), *(f"+{line}" for line in after)])
    return "\n".join(list(unified_diff(before, after, lineterm=""))[2:])


def _lines(memory: Content | None) -> list[str]:
    if memory is None:
        return []
    blank = Content("", "")
    fields = [
        f"{name}: {msgspec.json.encode(getattr(memory, name)).decode()}"
        for name in ("title", "tags", "sources", "confidence", "weight", "metadata")
        if getattr(memory, name) != getattr(blank, name)
    ]
    return [*fields, *memory.text.split("\n")]


def digest(log: CheckedLog, at: Moment | None, expected: str | None = None) -> Digest:
    if expected is not None and not re.fullmatch("[0-9a-fA-F]{64}", expected.strip()):
        raise Malformed("A digest is 64 hexadecimal digits.", "`memvouch digest` prints one.")
    size = size_at(log, at)
    active = [held for held in log.everything(b"/", size) if held.change.status == "active"]
    found = digest_of(map(log.blob, active)).hex()
    if expected is not None and expected.strip().lower() != found:
        raise Tampered(
            f"The digest is {found}, not the one given.",
            "`memvouch log` shows what has been written since.",
        )
    return Digest(found, size - 1, len(active))

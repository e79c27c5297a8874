"""Looking back: one memory's versions, the log in words, and the digest at any point."""

import re
from collections.abc import Iterator
from difflib import unified_diff
from typing import assert_never

import msgspec

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory.naming import Named
from memvouch.memory.places import Where, find, is_active, is_quarantined
from memvouch.memory.reading import missing
from memvouch.results import Action, Digest, LogEntry, Revision
from memvouch_protocol.blobs import Content
from memvouch_protocol.digest import digest_of
from memvouch_protocol.errors import Denied, Malformed, NotFound, Tampered
from memvouch_protocol.events import (
    AgentEvent,
    EraEvent,
    EraseEvent,
    GenesisEvent,
    GrantEvent,
    PolicyEvent,
    ProposeEvent,
    ReadEvent,
    RejectEvent,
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
            prev = held.change.prev
            replaced = None if prev is None else log.held(held.change.address(), prev)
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


def entries(log: CheckedLog, last: int | None) -> Iterator[LogEntry]:
    for index in range(0 if last is None else max(0, log.size - last), log.size):
        yield describe(log, index)


def describe(log: CheckedLog, index: int) -> LogEntry:
    entry = log.entry(index)
    event = entry.event
    versions: list[Held] = []
    if isinstance(event, WriteEvent):
        versions = [Held(index, entry, change) for change in event.body.changes]
        statuses = {held.change.status for held in versions}
        moved = len(versions) == 2 and renamed_from(log, versions[1]) is not None
        summary = "forgot" if statuses == {"forgotten"} else "renamed" if moved else "wrote"
        if statuses == {"quarantined"}:
            summary = "quarantined"
        if event.body.approves is not None:
            summary = f"approved proposal {event.body.approves}, and {summary}"
    elif isinstance(event, ProposeEvent):
        versions = [Held(index, entry, change) for change in event.body.changes]
        summary = "proposed"
    elif isinstance(event, RejectEvent):
        summary = f"rejected proposal {event.body.proposal}"
    elif isinstance(event, ReadEvent):
        found = (v for v in event.body.versions if v.entry is not None)
        versions = [log.held(v.address(), v.entry or 0) for v in found]
        summary = "read" if versions else "found nothing"
    elif isinstance(event, AgentEvent):
        done = {"add": "enrolled", "rotate": "rotated the key of", "revoke": "revoked"}
        summary = f"{done[event.body.action]} {event.body.name}"
    elif isinstance(event, GrantEvent):
        owner, *grantees = event.body.members()
        summary = f"{'changed the key of' if event.body.epoch else 'opened'} the space of {owner}"
        summary += f", shared with {', '.join(grantees)}" * bool(grantees)
    elif isinstance(event, EraseEvent):
        versions = [log.held(v.address(), v.entry) for v in event.body.versions if v.entry]
        summary = " ".join(["erased", *(f"the space of {owner}" for owner in event.body.spaces)])
    elif isinstance(event, EraEvent):
        lost = event.body.left.size - event.seen.size
        summary = "began an era" + f", without {lost:,} entries that were lost" * (lost > 0)
    elif isinstance(event, PolicyEvent):
        summary = "set the policy"
    elif isinstance(event, GenesisEvent):
        summary = "created the ledger"
    else:
        assert_never(event)
    return LogEntry(
        entry=index,
        kind=event.kind,
        author=event.author,
        time=entry.time,
        run=event.run.hex() if event.run else None,
        summary=summary,
        ids=[shown_id(log, held) for held in versions],
        based_on=list(event.body.based_on) if isinstance(event, WriteEvent | ProposeEvent) else [],
    )


def digest(log: CheckedLog, at: int | None, expected: str | None = None) -> Digest:
    if expected is not None and not re.fullmatch("[0-9a-fA-F]{64}", expected.strip()):
        raise Malformed("A digest is 64 hexadecimal digits.", "`memvouch digest` prints one.")
    size = log.size_after(at)
    active = [held for held in log.everything(b"/", size) if held.change.status == "active"]
    found = digest_of(map(log.blob, active)).hex()
    if expected is not None and expected.strip().lower() != found:
        raise Tampered(
            f"The digest is {found}, not the one given.",
            "`memvouch log` shows what has been written since.",
        )
    return Digest(found, size - 1, len(active))

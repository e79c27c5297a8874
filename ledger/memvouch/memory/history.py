"""Looking back: one memory's versions, the log in words, and the digest at any point."""

import re
from collections.abc import Iterator
from difflib import unified_diff
from typing import assert_never

import msgspec

from memvouch.log.checked import CheckedLog, Held
from memvouch.memory import naming
from memvouch.memory.reading import missing
from memvouch.results import Digest, LogEntry, Revision
from memvouch_protocol.blobs import Content
from memvouch_protocol.digest import digest_of
from memvouch_protocol.errors import Malformed, Tampered
from memvouch_protocol.events import AgentEvent, GenesisEvent, ReadEvent, WriteEvent

_DIFFED_LINES = 5000  # the comparison is quadratic at worst; past this, a change is shown whole


def history(log: CheckedLog, memory_id: str) -> list[Revision]:
    """Oldest first, and through any renames."""
    named = naming.name(log.ledger, memory_id)
    latest = log.current(named.address)
    if latest is None:
        raise missing(named, None)
    revisions: dict[int, Revision] = {}
    waiting = [latest]
    while waiting:
        held = waiting.pop()
        if held.version not in revisions:
            prev = held.change.prev
            replaced = None if prev is None else log.held(held.change.address(), prev)
            source = _renamed_from(log, held)
            revisions[held.version] = _revision(log, held, source or replaced)
            waiting += filter(None, [replaced, source])
    return [revisions[version] for version in sorted(revisions)]


def _renamed_from(log: CheckedLog, held: Held) -> Held | None:
    """A rename carries one memory into another slot, and forgets it in the same entry."""
    if len(held.change.carries) == 1 and isinstance(held.entry.event, WriteEvent):
        [source] = held.change.carries
        for change in held.entry.event.body.changes:
            if change.status == "forgotten" and change.at(change.prev) == source:
                return None if change.prev is None else log.held(change.address(), change.prev)
    return None


def _revision(log: CheckedLog, held: Held, before: Held | None) -> Revision:
    memory = log.blob(held).memory
    old = before and log.blob(before).memory
    status = held.change.status
    return Revision(
        entry=held.version,
        id=memory.id,
        action=(
            status
            if status != "active"
            else "created"
            if old is None
            else "restored"
            if held.change.keeps is not None
            else "renamed"
            if old.id != memory.id
            else "changed"
        ),
        author=held.entry.event.author,
        time=held.entry.time,
        diff=diff(old, memory),
    )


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
        moved = len(versions) == 2 and _renamed_from(log, versions[1]) is not None
        summary = "forgot" if statuses == {"forgotten"} else "renamed" if moved else "wrote"
    elif isinstance(event, ReadEvent):
        found = (v for v in event.body.versions if v.entry is not None)
        versions = [log.held(v.address(), v.entry or 0) for v in found]
        summary = "read" if versions else "found nothing"
    elif isinstance(event, AgentEvent):
        done = {"add": "enrolled", "rotate": "rotated the key of", "revoke": "revoked"}
        summary = f"{done[event.body.action]} {event.body.name}"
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
        ids=[log.blob(held).memory.id for held in versions],
        based_on=list(event.body.based_on) if isinstance(event, WriteEvent) else [],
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

"""What stands in the way of an approval. The rule book decides; this says why, and beforehand."""

from collections.abc import Iterable

from msgspec.structs import replace

from memvouch.admission import suspicions
from memvouch.log.checked import CheckedLog
from memvouch.memory.history import public_id
from memvouch.review.record import Record
from memvouch_protocol import merkle
from memvouch_protocol.demands import check_demands
from memvouch_protocol.errors import Conflict, Denied, Malformed, MemvouchError, Unsafe
from memvouch_protocol.events import Entry, Version
from memvouch_protocol.rules import folders, memories
from memvouch_protocol.state import Effects, Mark, Row, State

_IDS_NAMED = 20


def obstacle(log: CheckedLog, record: Record) -> MemvouchError | None:
    try:
        require_open(record)
        require_text(log, record)
        _require_current(log, record)
        _require_allowed(log, record)
    except (Conflict, Denied, Malformed, Unsafe) as error:
        return error
    return None


def require_open(record: Record) -> None:
    if record.closed_in is not None:
        raise Conflict(
            f"Proposal {record.start} was closed in entry {record.closed_in}: {record.status}.",
            f"`memvouch review {record.start}` shows it.",
        )


def require_text(log: CheckedLog, record: Record) -> None:
    for held in record.changes:
        needs_text = held.change.keeps is None or held.change.status != "forgotten"
        if needs_text and (erasure := log.erasure(held)):
            raise Conflict(
                f"Text in proposal {record.start} was erased in entry {erasure}.",
                f"Close it with: memvouch reject {record.start}",
            )


def _require_current(log: CheckedLog, record: Record) -> None:
    anew = f"Propose it anew with: memvouch rebase {record.start}"
    if record.status == "expired":
        raise Conflict(f"Proposal {record.start} has expired.", anew)
    expected = [version for part in record.parts for version in part.body.expect]
    if {v.address() for v in record.read_set(log)} - {v.address() for v in expected}:
        raise Conflict(f"Proposal {record.start} is not held to all that it read.", anew)
    targets = _changed(log, (held.change.at(held.change.prev) for held in record.changes))
    read = _changed(log, expected)
    causes = [
        f"it {verb} {_listed(ids)}"
        for verb, ids in (("changes", targets), ("rests on", [r for r in read if r not in targets]))
        if ids
    ]
    if causes:
        raise Conflict(f"Proposal {record.start} is out of date: {'; '.join(causes)}.", anew)


def _changed(log: CheckedLog, versions: Iterable[Version]) -> list[str]:
    latest = ((version, log.current(version.address())) for version in versions)
    return [
        f"{public_id(log, held)} (written since, in entry {held.version})"
        for version, held in latest
        if held is not None and held.version != version.entry
    ]


def _listed(ids: list[str]) -> str:
    more = len(ids) - _IDS_NAMED
    return ", ".join(ids[:_IDS_NAMED]) + f" and {more:,} more" * (more > 0)


def _require_allowed(log: CheckedLog, record: Record) -> None:
    """The policy may have changed since, and a folder may have filled up."""
    trial = _Trial(log)
    for part in record.parts:
        landed = memories.change_memories(trial, replace(part, seen=log.seen), "reviewer")
        folders.check(trial.state, record.author, part.body.changes, landed)
        trial.effects.update(landed)
    policy = trial.state.policy()
    for held in record.changes:
        if held.change.keeps is None:
            blob = log.blob(held)
            suspicions(blob, policy)  # for what it refuses outright
            check_demands(policy, blob)


class _Trial:
    """The log as the rule book sees it, with effects that are never stored."""

    def __init__(self, log: CheckedLog) -> None:
        self._log = log
        self.effects: Effects = {}
        self.state = State(self._row)
        self.size = log.size
        self.last: Entry | None = None

    def _row(self, key: bytes) -> Row | None:
        return self.effects[key] if key in self.effects else self._log.store.state.row(key)

    def root(self, size: int) -> bytes:
        return merkle.range_root(self._log.store.node, 0, size)

    def mark(self, index: int) -> Mark:
        return Mark.of(self._log.entry(index))

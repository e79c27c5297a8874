"""`log`: the entries in words, filtered and followed."""

import heapq
import time
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple, assert_never

from memvouch.handle import Handle
from memvouch.lineage import terms
from memvouch.lineage.choosing import agent_named, run_named
from memvouch.lineage.showing import Sight
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory import naming
from memvouch.memory.history import renamed_from
from memvouch.memory.moments import Moment, between
from memvouch.memory.places import Where, candidates
from memvouch.results import LogEntry
from memvouch_protocol.errors import Malformed
from memvouch_protocol.events import (
    KINDS,
    AgentEvent,
    EraEvent,
    EraseEvent,
    FeedbackEvent,
    GenesisEvent,
    GrantEvent,
    PolicyEvent,
    ProposeEvent,
    ReadEvent,
    RejectEvent,
    WriteEvent,
)
from memvouch_protocol.ids import folder_of

_POLL_SECONDS = 0.2


class Filter(NamedTuple):
    """An entry must meet all that is given."""

    id: str | None = None
    run: str | None = None
    by: str | None = None
    folder: str | None = None
    kind: str | None = None


def entries(
    handle: Handle,
    wanted: Filter,
    where: Where,
    span: tuple[Moment | None, Moment | None],
    last: int | None,
) -> Iterator[LogEntry]:
    log = handle.log()
    within = between(log, *span)
    found = _matching(handle, wanted, where, within, back=last is not None)
    indexes = found if last is None else [*islice(found, max(last, 0))][::-1]
    sight = Sight(handle, log, where)
    return (describe(log, sight, index) for index in indexes)


def follow(
    handle: Handle, wanted: Filter, where: Where, since: Moment | None, last: int | None
) -> Iterator[LogEntry]:
    """The same, and then each new entry as it lands, for ever."""
    done = handle.log().size
    yield from entries(handle, wanted, where, (since, done - 1), last)
    while True:
        time.sleep(_POLL_SECONDS)
        if (size := handle.log().size) > done:
            yield from entries(handle, wanted, where, (done, size - 1), None)
        done = size


def _matching(
    handle: Handle, wanted: Filter, where: Where, within: range, *, back: bool
) -> Iterator[int]:
    if wanted == Filter():
        return reversed(within) if back else iter(within)
    links, needed = handle.links(), []
    if wanted.run is not None:
        needed.append(terms.in_run(run_named(links, handle, wanted.run)))
    if wanted.by is not None:
        needed.append(terms.signed_by(agent_named(links.log, wanted.by)))
    if wanted.folder is not None:
        needed.append(terms.in_folder(_top_folder(wanted.folder)))
    if wanted.kind is not None:
        if wanted.kind.lower() not in KINDS:
            raise Malformed(
                f"There is no kind {wanted.kind!r:.40}.", f"Choose from: {', '.join(KINDS)}."
            )
        needed.append(terms.of_kind(wanted.kind.lower()))
    if wanted.id is None:
        return links.find(needed[0], within, needed[1:], back)
    about = _about(handle, links.log, wanted.id, where)
    merged = heapq.merge(*(links.find(term, within, needed, back) for term in about), reverse=back)
    return (index for index, _ in groupby(merged))


def _about(handle: Handle, log: CheckedLog, memory_id: str, where: Where) -> Iterable[terms.Term]:
    for named, latest in candidates(handle, log, naming.name(log.ledger, memory_id), where):
        yield from (terms.changing(named.place), terms.returning(named.place.at(None)))
        yield from (terms.returning(held.as_version) for held in log.versions(latest))


def _top_folder(typed: str) -> str:
    scope = naming.scope_of(typed)
    if (folder := folder_of(scope)) != scope:
        raise Malformed("The log knows only the first part of an id.", f"Give {folder}, or an id.")
    return folder


def describe(log: CheckedLog, sight: Sight, index: int) -> LogEntry:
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
        if event.body.rollback:
            summary = "rolled back"
        if event.body.approves is not None:
            summary = f"approved proposal {event.body.approves}, and {summary}"
    elif isinstance(event, ProposeEvent):
        versions = [Held(index, entry, change) for change in event.body.changes]
        summary = "proposed"
    elif isinstance(event, RejectEvent):
        is_own = log.entry(event.body.proposal).event.author == event.author
        summary = f"{'withdrew' if is_own else 'rejected'} proposal {event.body.proposal}"
    elif isinstance(event, ReadEvent):
        found = (v for v in event.body.versions if v.entry is not None)
        versions = [log.held(v.address(), v.entry or 0) for v in found]
        summary = "read" if versions else "found nothing"
    elif isinstance(event, FeedbackEvent):
        versions = [log.held(event.body.version.address(), event.body.version.entry or 0)]
        summary = f"found {event.body.vote}" if event.body.vote else "took back its vote on"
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
        ids=[sight.id(held) for held in versions],
        based_on=list(event.body.based_on) if isinstance(event, WriteEvent | ProposeEvent) else [],
    )

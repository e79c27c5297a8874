"""`why`, `taint` and `readers`. They show no text, so they leave no read in the log."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from memvouch.handle import Handle
from memvouch.lineage import terms
from memvouch.lineage.choosing import Start, from_memory, from_work, version_named
from memvouch.lineage.graph import Arrival, Backwards, Forwards, Node, Reach, node_of
from memvouch.lineage.results import Reader, Taint, Traced, Why
from memvouch.lineage.showing import Sight
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory.history import lineage
from memvouch.memory.moments import Moment
from memvouch.memory.places import Where, is_active
from memvouch_protocol.errors import Malformed
from memvouch_protocol.events import ReadEvent
from memvouch_protocol.limits import MAX_PATH_STEPS
from memvouch_verifier.follower import Progress


def reach_of(typed: str, allowed: tuple[Reach, ...]) -> Reach:
    for reach in allowed:
        if reach == typed:
            return reach
    raise Malformed(f"There is no reach {typed!r:.40}.", f"Choose from: {', '.join(allowed)}.")


def why(handle: Handle, memory_id: str, where: Where, reach: str, progress: Progress | None) -> Why:
    links = handle.links(progress)
    versions, is_exact = version_named(handle, links.log, memory_id, where)
    roots = (held if is_exact or is_active(held) else links.log.origin(held) for held in versions)
    starts = [node_of(root.as_version) for root in roots]
    walk = Backwards(links, starts, reach_of(reach, ("declared", "exposed")))
    return Why(*_tree(links.log, Sight(handle, links.log, where), walk.reached, newest_first=True))


def taint(
    handle: Handle,
    memory_id: str | None,
    where: Where,
    *,
    by: str | None,
    run: str | None,
    since: Moment | None,
    reach: str,
    progress: Progress | None,
) -> Taint:
    if (memory_id is None) == (by is None and run is None) or (memory_id and since is not None):
        raise Malformed("Give either a memory's id, or an agent or a run and perhaps a time.")
    followed = reach_of(reach, ("declared", "exposed", "cautious"))
    links = handle.links(progress)
    log, sight = links.log, Sight(handle, links.log, where)
    if memory_id is None:
        start = from_work(links, handle, by, run, since)
    else:
        start = from_memory(handle, log, memory_id, where)
    walk = Forwards(links, start.versions, followed)
    reads = (
        (node.entry, log.held(version.address(), version.entry or 0))
        for node in walk.reached
        if isinstance(event := log.entry(node.entry).event, ReadEvent)
        for version in event.body.versions
        if version.entry is not None and node_of(version) in walk.reached
    )
    return Taint(
        *_tree(log, sight, walk.reached, newest_first=False),
        readers=_grouped(log, sight, reads),
        proposals=open_proposals(walk, start),
        other_versions=start.other_versions,
    )


def readers(
    handle: Handle, memory_id: str, where: Where, progress: Progress | None
) -> list[Reader]:
    """Of every version, under its earlier ids too, unless one is named."""
    links = handle.links(progress)
    log = links.log
    latest, is_exact = version_named(handle, log, memory_id, where)
    versions = latest if is_exact else [held for one in latest for held, _ in lineage(log, one)]
    reads = (
        (read, held)
        for held in filter(is_active, versions)
        for read in links.find(terms.returning(held.as_version))
    )
    return _grouped(log, Sight(handle, log, where), reads)


def open_proposals(walk: Forwards, start: Start) -> list[int]:
    deeds = {*start.deeds, *walk.drafts, *(node.entry for node in walk.reached if not node.address)}
    rows = map(walk.log.store.state.proposal, deeds)
    return sorted({row.start for row in rows if row and row.closed_in is None})


def _grouped(log: CheckedLog, sight: Sight, reads: Iterable[tuple[int, Held]]) -> list[Reader]:
    by_run: dict[tuple[str, bytes | None], list[tuple[int, str]]] = defaultdict(list)
    for index, held in sorted(reads, key=lambda read: read[0]):
        event = log.entry(index).event
        by_run[event.author, event.run].append((log.size_after(index) - 1, sight.label(held)))
    return [
        Reader(
            agent,
            run.hex() if run else None,
            [*dict.fromkeys(index for index, _ in found)],
            [*dict.fromkeys(label for _, label in found)],
            log.entry(found[-1][0]).time,
        )
        for (agent, run), found in by_run.items()
    ]


def _tree(
    log: CheckedLog, sight: Sight, reached: Mapping[Node, Arrival], *, newest_first: bool
) -> tuple[list[Traced], list[Traced]]:
    """The roots, and the other versions. The reads and deeds between them become links."""
    versions = sorted((node for node in reached if node.address), reverse=newest_first)
    versions.sort(key=lambda node: reached[node].source is not None)
    positions = {node: position for position, node in enumerate(versions)}
    traced: list[Traced] = []
    for node in versions:
        (source, link, how), read = reached[node], None
        while source is not None and not source.address:
            if isinstance(log.entry(source.entry).event, ReadEvent):
                read = log.size_after(source.entry) - 1
            source, step, _ = reached[source]
            link = link or step
        held = log.held(node.address, node.entry)
        parent = None if source is None else positions[source]
        path = [*([] if parent is None else traced[parent].path), sight.label(held)]
        if len(path) > MAX_PATH_STEPS:
            path[1:3] = ["..."]
        run, content = log.deed(node.entry)[1].event.run, sight.content(held)
        author, approved_by = log.authors(held)
        now = log.current(node.address)
        traced.append(
            Traced(
                id=sight.id(held),
                owner=held.change.owner,
                version=held.version,
                status=held.change.status,
                current=now is not None and now.version == held.version,
                author=author,
                approved_by=approved_by,
                run=run.hex() if run else None,
                time=held.entry.time,
                sources=list(content.sources) if content else [],
                how=None if parent is None else how,
                link=link,
                read=read,
                parent=parent,
                path=path,
            )
        )
    roots = sum(one.parent is None for one in traced)
    return traced[:roots], traced[roots:]

"""What an entry can be looked up by. No term holds any of a memory's text, or its id."""

from typing import Literal

from memvouch_protocol.events import (
    EraseEvent,
    Event,
    FeedbackEvent,
    Place,
    ProposeEvent,
    ReadEvent,
    Version,
    WriteEvent,
)

Term = bytes
Run = bytes | None | Literal["any"]
"""One run, the calls that are in none, or all calls."""


def of_kind(kind: str) -> Term:
    return b"k" + kind.encode()


def signed_by(agent: str) -> Term:
    return b"a" + agent.encode()


def in_run(run: bytes) -> Term:
    return b"u" + run


def in_folder(folder: str) -> Term:
    return b"f" + folder.encode()


def changing(place: Place) -> Term:
    """The writes, proposals, erasures and votes of a memory."""
    return b"m" + place.slot + place.address()


def returning(version: Version) -> Term:
    return b"v" + _of(version)


def carrying(version: Version) -> Term:
    return b"c" + _of(version)


def based_on(read: int) -> Term:
    return b"b" + _index(read)


def rebasing(proposal: int) -> Term:
    return b"p" + _index(proposal)


def reads_by(agent: str, run: Run) -> Term:
    return b"r" + _within(agent, run)


def deeds_by(agent: str, run: Run) -> Term:
    """Its own writes and proposals. An approval is none: it stands in for the proposal."""
    return b"d" + _within(agent, run)


def _of(version: Version) -> bytes:
    return _index(version.entry or 0) + version.address()


def _index(entry: int) -> bytes:
    return entry.to_bytes(7)


def _within(agent: str, run: Run) -> bytes:
    return agent.encode() + (b"*" if run == "any" else b"/" + (run or b""))


def carried_into(event: WriteEvent | ProposeEvent) -> list[tuple[Version, Place]]:
    """Each version whose text goes into a change. Taking text out of use carries nothing."""
    pairs: list[tuple[Version, Place]] = []
    for change in event.body.changes:
        pairs += ((source, change) for source in change.carries)
        if change.keeps is not None and change.status in ("active", "archived"):
            pairs.append((change.at(change.keeps), change))
    return pairs


def terms_of(event: Event) -> set[Term]:
    author = event.author
    runs: tuple[Run, Run] = event.run, "any"
    terms = {of_kind(event.kind), signed_by(author)}
    if event.run is not None:
        terms.add(in_run(event.run))
    places: tuple[Place, ...] = ()
    if isinstance(event, ReadEvent):
        places = event.body.versions
        terms.update(map(returning, event.body.versions))
        terms.update(reads_by(author, run) for run in runs)
    elif isinstance(event, WriteEvent | ProposeEvent):
        places = event.body.changes
        terms.update(map(changing, places))
        terms.update(carrying(source) for source, _ in carried_into(event))
        if isinstance(event, ProposeEvent) or event.body.approves is None:
            terms.update(map(based_on, event.body.based_on))
            terms.update(deeds_by(author, run) for run in runs)
        if isinstance(event, ProposeEvent) and event.body.rebases is not None:
            terms.add(rebasing(event.body.rebases))
    elif isinstance(event, EraseEvent | FeedbackEvent):
        places = event.body.versions if isinstance(event, EraseEvent) else (event.body.version,)
        terms.update(map(changing, places))
    return terms | set(map(in_folder, {place.folder for place in places}))

"""`erase`: doing away with a memory's text for good. The log keeps only that it was there."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memvouch.handle import Handle
from memvouch.identity.retractions import note_retraction
from memvouch.log.checked import CheckedLog, Held
from memvouch.log.proposals import drafts_of
from memvouch.log.signing import Author, Statement
from memvouch.memory import naming
from memvouch.memory.edits import Edit, commit, keep
from memvouch.memory.history import content_of, lineage, renamed_from, shown_id
from memvouch.memory.places import Where, candidates, find
from memvouch.memory.reading import missing
from memvouch.results import Erasure
from memvouch.views.scrubbing import finish_erasing
from memvouch_protocol.errors import Conflict, Denied
from memvouch_protocol.events import OPERATOR, Erase, Place, Version, WriteEvent
from memvouch_protocol.ids import fold

_MEMORIES_PER_ENTRY = 256


class _Plan(NamedTuple):
    ids: list[str]
    texts: list[Held]  # the versions and proposals that brought a blob which is still there
    through: list[Version]  # the last version to erase, under each id that the memory has had


def erase(handle: Handle, memory_id: str, where: Where, *, apply: bool) -> Erasure:
    log = handle.log()
    _refuse_guessing(handle, log, memory_id, where)
    named, latest = find(handle, log, memory_id, where)
    plan = _plan(log, named.place, latest)
    if latest is None and not plan.texts and log.store.state.erased(named.address) is None:
        raise missing(log, named, None)
    owner = named.place.owner
    if owner is not None and handle.agent not in (owner, OPERATOR):
        raise Denied(f"Only {owner} or the operator may erase in the private space of {owner}.")
    _refuse_hand_edits(handle, log, plan.texts)
    copies = list(_renamed_to(log, latest)) if latest else []
    earlier = log.store.state.erased(named.address)
    entry = earlier.entry if earlier and not plan.texts else None
    if apply and plan.texts:
        own = all(version.owner == handle.agent for version in plan.through)
        entry = erase_through(handle, plan.through, handle.author(None if own else OPERATOR))
    if apply:
        finish_erasing(handle)
    return Erasure(
        named.id, owner, plan.ids, [held.version for held in plan.texts], copies, apply, entry
    )


def _refuse_guessing(handle: Handle, log: CheckedLog, memory_id: str, where: Where) -> None:
    """By precedence alone, repeating an erasure would go on to the next space's memory."""
    named = naming.name(log.ledger, memory_id)
    if sum(held is not None for _, held in candidates(handle, log, named, where)) > 1:
        raise Conflict(
            f"{named.id} names a memory in more than one space.",
            "Say which to erase, with --shared or --owner.",
        )


def _plan(log: CheckedLog, place: Place, latest: Held | None) -> _Plan:
    versions = [held for held, _ in lineage(log, latest)] if latest else []
    last = {place.address(): place.at(None)}
    last.update({held.change.address(): held.as_version for held in versions})
    brought = [*(held for held in versions if held.change.keeps is None), *drafts_of(log, last)]
    texts = sorted((held for held in brought if not log.erasure(held)), key=lambda h: h.version)
    through = [last[address] for address in dict.fromkeys(held.change.address() for held in texts)]
    return _Plan(list(dict.fromkeys(shown_id(log, held) for held in texts)), texts, through)


def _renamed_to(log: CheckedLog, latest: Held) -> Iterator[str]:
    """Where the text lives on, if the memory was renamed away from this id."""
    event = latest.entry.event
    for change in event.body.changes if isinstance(event, WriteEvent) else ():
        moved = Held(latest.version, latest.entry, change)
        source = renamed_from(log, moved)
        if source and source.change.slot == latest.change.slot and not log.erasure(moved):
            yield shown_id(log, moved)


def _refuse_hand_edits(handle: Handle, log: CheckedLog, texts: Iterable[Held]) -> None:
    """Such a file is never overwritten, so it would go on showing the text."""
    shared = (content_of(log, held) for held in texts if held.change.owner is None)
    pages = {fold(memory.id).partition("#")[0] for memory in shared if memory}
    if pages and not handle.read_only:
        handle.files.refresh()
        if edited := handle.files.refresh(also=pages):
            raise Conflict(
                f"{handle.location.pages / edited[0]} has been edited by hand, and holds the text.",
                "Keep what you need of it, delete the file, and erase again.",
            )


def erase_through(handle: Handle, versions: list[Version], author: Author) -> int:
    """Erase these versions and all before them. One that is still in use is forgotten first."""

    def forget(log: CheckedLog) -> tuple[None, list[Edit]]:
        edits = []
        for version in versions:
            held = log.current(version.address())
            if (
                held
                and held.change.status != "forgotten"
                and log.origin(held).version <= (version.entry or 0)
            ):
                edits.append(keep(held, held, "forgotten"))
        return None, edits

    commit(handle, forget, author=author)
    for start in range(0, len(versions), _MEMORIES_PER_ENTRY):
        body = Erase(tuple(versions[start : start + _MEMORIES_PER_ENTRY]))
        [entry] = handle.append(handle.log(), [Statement(body)], author)
        note_retraction(handle, entry)
    return entry

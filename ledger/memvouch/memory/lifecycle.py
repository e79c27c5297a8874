"""Forgetting, restoring, renaming, locking and quarantining. Each write can itself be undone."""

from collections.abc import Iterable

from msgspec.structs import replace

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory import naming
from memvouch.memory.edits import Edit, keep, new_layout, put
from memvouch.memory.naming import Named
from memvouch.memory.places import Where, destination, find, is_active, is_quarantined
from memvouch.memory.plans import Plan
from memvouch.memory.reading import find_active, missing
from memvouch.notices import notify
from memvouch.results import Written
from memvouch_protocol.errors import Conflict, NotFound
from memvouch_protocol.events import Status
from memvouch_protocol.ids import fold
from memvouch_protocol.rules.folders import append_only


def forgetting(handle: Handle, memory_id: str, where: Where) -> Plan:
    def plan(log: CheckedLog) -> tuple[Written, list[Edit]]:
        named, held = _existing(handle, log, memory_id, where)
        _refuse_append_only(log, held)
        return _marked(named, held, "forgotten")

    return plan


def quarantining(handle: Handle, memory_id: str, where: Where) -> Plan:
    def plan(log: CheckedLog) -> tuple[Written, list[Edit]]:
        named, held = _with_text(handle, log, memory_id, where)
        written, edits = _marked(named, held, "quarantined")
        return written, edits + _under_former_ids(log, held, "forgotten", "quarantined")

    return plan


def locking(handle: Handle, memory_id: str, where: Where, locked: bool) -> Plan:
    def plan(log: CheckedLog) -> tuple[Written, list[Edit]]:
        named, held = _with_text(handle, log, memory_id, where)
        change = keep(held, held, held.change.status, locked).change
        if is_active(held) and held.change.keeps is not None:  # it upholds that restore too
            change = replace(change, carries=(held.as_version,))
        return _as_it_is(named, held), [Edit(change)] * (held.change.locked != locked)

    return plan


def restoring(handle: Handle, memory_id: str, version: int | None, where: Where) -> Plan:
    def plan(log: CheckedLog) -> tuple[Written, list[Edit]]:
        named, held = _existing(handle, log, memory_id, where)
        source = held if version is None else log.current(named.address, log.size_after(version))
        if source is None:
            raise NotFound(
                f"{named.id} did not exist at entry {version}.",
                "`memvouch history` lists its versions.",
            )
        blob = log.blob(source)
        if is_active(held) and source.change.content == held.change.content:
            return _as_it_is(named, held), []
        edits = [keep(source, held, "active")._replace(opened=blob)]
        if is_quarantined(held):
            edits += _under_former_ids(log, held, "quarantined", "forgotten")
        return _as_it_is(named, held), edits

    return plan


def renaming(handle: Handle, memory_id: str, new_id: str, where: Where) -> Plan:
    """A memory stays in its space, unless it is shared and its new folder is private."""
    wanted = naming.name(handle.ledger, new_id)

    def plan(log: CheckedLog) -> tuple[Written, list[Edit]]:
        named, held = find_active(handle, log, memory_id, where)
        _refuse_append_only(log, held)
        target = destination(handle, log, wanted, Where(named.place.owner))
        old, written = log.blob(held).memory, _as_it_is(target, held)
        memory = replace(old, id=target.id)
        if target.address == named.address:  # only the spelling changes
            return written, [] if memory == old else [put(target, memory, held, [held])]
        there = log.current(target.address)
        if there is not None and there.change.status != "forgotten":
            raise Conflict(f"{target.id} already exists.", "Forget it first, or choose another id.")
        if target.key.partition("#")[0] != named.key.partition("#")[0]:
            # Its place in the old page means nothing here.
            memory = replace(memory, layout=new_layout(log, target))
        moved = put(target, memory, there, [held])
        moved = moved._replace(change=replace(moved.change, locked=held.change.locked))
        return written, [keep(held, held, "forgotten", locked=False), moved]

    return plan


def _under_former_ids(log: CheckedLog, held: Held, old: Status, new: Status) -> list[Edit]:
    """A rename leaves the text behind, where anyone could read or restore it."""
    from memvouch.memory.history import lineage

    former = {one.change.address() for one, _ in lineage(log, held)} - {held.change.address()}
    left = filter(None, map(log.current, sorted(former)))
    return [keep(h, h, new) for h in left if h.change.status == old and not log.erasure(h)]


def warn_of_hand_edits(handle: Handle, shared_ids: Iterable[str]) -> None:
    """Such a file is never overwritten, so it goes on showing what was to be taken away."""
    for path in handle.files.refresh(also={fold(one).partition("#")[0] for one in shared_ids}):
        notify(f"{handle.location.pages / path} was edited by hand, and still holds the text.")


def _existing(handle: Handle, log: CheckedLog, memory_id: str, where: Where) -> tuple[Named, Held]:
    named, held = find(handle, log, memory_id, where)
    if held is None:
        raise missing(log, named, None)
    return named, held


def _with_text(handle: Handle, log: CheckedLog, memory_id: str, where: Where) -> tuple[Named, Held]:
    named, held = _existing(handle, log, memory_id, where)
    if log.erasure(held):
        raise missing(log, named, held)
    return named, held


def _refuse_append_only(log: CheckedLog, held: Held) -> None:
    """The rules let a moderator do it, but that is for a rollback or an erasure."""
    folder = held.change.folder
    if is_active(held) and log.store.state.policy().folder(folder).append_only:
        raise append_only(folder)


def _marked(named: Named, held: Held, status: Status) -> tuple[Written, list[Edit]]:
    return _as_it_is(named, held), [keep(held, held, status)] * (held.change.status != status)


def _as_it_is(named: Named, held: Held) -> Written:
    return Written(named.id, held.version, "unchanged", named.place.owner)

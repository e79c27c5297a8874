"""Forgetting, restoring and renaming. Each is one more write, and can itself be undone."""

from collections.abc import Callable

from msgspec.structs import replace

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory import naming
from memvouch.memory.edits import Edit, commit, keep, new_layout, put
from memvouch.memory.naming import Named
from memvouch.memory.places import Where, destination, find
from memvouch.memory.reading import missing
from memvouch.results import Written
from memvouch_protocol.errors import Conflict, NotFound


def forget(handle: Handle, memory_id: str, where: Where) -> Written:
    def plan(log: CheckedLog, named: Named, held: Held) -> list[Edit]:
        return [] if held.change.status == "forgotten" else [keep(held, held, "forgotten")]

    return _edit(handle, memory_id, where, plan)


def restore(handle: Handle, memory_id: str, version: int | None, where: Where) -> Written:
    def plan(log: CheckedLog, named: Named, held: Held) -> list[Edit]:
        source = held if version is None else log.current(named.address, log.size_after(version))
        if source is None:
            raise NotFound(
                f"{named.id} did not exist at entry {version}.",
                "`memvouch history` lists its versions.",
            )
        log.blob(source)  # its text must still be there
        if held.change.status == "active" and source.change.content == held.change.content:
            return []
        return [keep(source, held, "active")]

    return _edit(handle, memory_id, where, plan)


def rename(handle: Handle, memory_id: str, new_id: str, where: Where) -> Written:
    """A memory stays in its space, unless it is shared and its new folder is private."""
    target = wanted = naming.name(handle.ledger, new_id)

    def plan(log: CheckedLog, named: Named, held: Held) -> list[Edit]:
        if held.change.status != "active":
            raise missing(log, named, held)
        nonlocal target
        target = destination(handle, log, wanted, Where(named.place.owner))
        old = log.blob(held).memory
        memory = replace(old, id=target.id)
        if target.address == named.address:  # only the spelling changes
            return [] if memory == old else [put(target, memory, held, [held])]
        there = log.current(target.address)
        if there is not None and there.change.status != "forgotten":
            raise Conflict(f"{target.id} already exists.", "Forget it first, or choose another id.")
        if target.key.partition("#")[0] != named.key.partition("#")[0]:
            # Its place in the old page means nothing here.
            memory = replace(memory, layout=new_layout(log, target))
        return [keep(held, held, "forgotten"), put(target, memory, there, [held])]

    written = _edit(handle, memory_id, where, plan)
    return replace(written, id=target.id, owner=target.place.owner)


def _edit(
    handle: Handle,
    memory_id: str,
    where: Where,
    plan: Callable[[CheckedLog, Named, Held], list[Edit]],
) -> Written:
    def plan_existing(log: CheckedLog) -> tuple[Written, list[Edit]]:
        named, held = find(handle, log, memory_id, where)
        if held is None:
            raise missing(log, named, None)
        return Written(named.id, held.version, "unchanged", named.place.owner), plan(
            log, named, held
        )

    written, entry = commit(handle, plan_existing)
    return written if entry is None else replace(written, entry=entry, result="written")

"""Forgetting, restoring and renaming. Each is one more write, and can itself be undone."""

from collections.abc import Callable

from msgspec.structs import replace

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory import naming
from memvouch.memory.edits import Edit, commit, keep, new_layout, put
from memvouch.memory.naming import Named
from memvouch.memory.reading import missing
from memvouch.results import Written
from memvouch_protocol.errors import Conflict, NotFound


def forget(handle: Handle, memory_id: str) -> Written:
    def plan(log: CheckedLog, named: Named, held: Held) -> list[Edit]:
        return [] if held.change.status == "forgotten" else [keep(held, held, "forgotten")]

    return _edit(handle, memory_id, plan)


def restore(handle: Handle, memory_id: str, version: int | None) -> Written:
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

    return _edit(handle, memory_id, plan)


def rename(handle: Handle, memory_id: str, new_id: str) -> Written:
    target = naming.name(handle.ledger, new_id)

    def plan(log: CheckedLog, named: Named, held: Held) -> list[Edit]:
        if held.change.status != "active":
            raise missing(named, held)
        old = log.blob(held).memory
        memory = replace(old, id=target.id)
        if target.key == named.key:  # only the spelling changes
            return [] if memory == old else [put(target, memory, held, [held])]
        there = log.current(target.address)
        if there is not None and there.change.status != "forgotten":
            raise Conflict(f"{target.id} already exists.", "Forget it first, or choose another id.")
        if target.key.partition("#")[0] != named.key.partition("#")[0]:
            # Its place in the old page means nothing here.
            memory = replace(memory, layout=new_layout(log, target))
        return [keep(held, held, "forgotten"), put(target, memory, there, [held])]

    return replace(_edit(handle, memory_id, plan), id=target.id)


def _edit(
    handle: Handle, memory_id: str, plan: Callable[[CheckedLog, Named, Held], list[Edit]]
) -> Written:
    named = naming.name(handle.ledger, memory_id)

    def plan_existing(log: CheckedLog) -> tuple[int, list[Edit]]:
        held = log.current(named.address)
        if held is None:
            raise missing(named, None)
        return held.version, plan(log, named, held)

    version, entry = commit(handle, plan_existing)
    if entry is None:
        return Written(named.id, version, "unchanged")
    return Written(named.id, entry, "written")

"""The rules for `erase`. It does away with blobs, and leaves every version where it is."""

from msgspec.structs import replace

from memvouch_protocol.errors import Conflict, Denied, Malformed
from memvouch_protocol.events import OPERATOR, EraseEvent, Version
from memvouch_protocol.state import (
    LAST_ERASURE_KEY,
    Effects,
    ErasedRow,
    IndexRow,
    Log,
    erased_key,
    member_key,
    space_key,
)


def erase(log: Log, event: EraseEvent, effects: Effects) -> None:
    body, state = event.body, log.state
    check_eraser(event)
    if not body.versions and not body.spaces:
        raise Malformed("The erasure names nothing.", check="X2")
    for version in body.versions:
        _erase_through(log, version, event.seen.size, effects)
    for owner in filter(None, {version.owner for version in body.versions}):
        if (space := state.space(owner)) is not None and not space.gone:
            effects[space_key(owner)] = replace(space, erased_in=log.size)
    for owner in body.spaces:
        agent, space = state.agent(owner), state.space(owner)
        if agent is None or not agent.revoked or space is None or space.gone:
            raise Conflict(
                "A whole space can be erased only once, and after its owner is revoked.", check="X4"
            )
        effects[space_key(owner)] = replace(space, erased_in=log.size, gone=True)
        effects.update({member_key(name, owner): None for name in space.grant.members()})
    effects[LAST_ERASURE_KEY] = IndexRow(log.size)


def check_eraser(event: EraseEvent) -> None:
    """It needs no state, so that a receipt's reader can apply it too."""
    body = event.body
    owners = {version.owner for version in body.versions}
    if event.author != OPERATOR and (body.spaces or owners - {event.author}):
        raise Denied(
            "Only the operator may erase, or an owner in its own private space.",
            "Pass --agent operator.",
            check="X1",
        )


def _erase_through(log: Log, version: Version, seen: int, effects: Effects) -> None:
    """With no version, only what was proposed for the memory goes."""
    state, address, through = log.state, version.address(), version.entry
    current, before = state.slot(address), state.erased(address)
    if erased_key(address) in effects or (
        through is not None and (through >= seen or state.version(address, through) is None)
    ):
        raise Malformed("The erasure repeats a memory, or names no version of it.", check="X2")
    if current is not None and current.origin <= (through or 0) and current.status != "forgotten":
        raise Conflict("Text that is in use cannot be erased.", "Forget it first.", check="X3")
    through = max(through or 0, before.through if before else 0)
    effects[erased_key(address)] = ErasedRow(through, log.size)

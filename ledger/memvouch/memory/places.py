"""Which space a call means: the shared one, the agent's own, or one that was granted to it."""

from collections.abc import Iterator
from typing import NamedTuple

from memvouch.handle import Handle
from memvouch.identity.names import agent_name
from memvouch.identity.sealing import SpaceKeys
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory import naming
from memvouch.memory.naming import Named
from memvouch_protocol.errors import Malformed, NotFound
from memvouch_protocol.events import OPERATOR
from memvouch_protocol.state import member_key


class Where(NamedTuple):
    """What the caller said, if anything."""

    owner: str | None = None
    private: bool | None = None

    def named_owner(self) -> str | None:
        if self.owner is not None and self.private is False:
            raise Malformed("A shared memory has no owner.", "Give one or the other.")
        return None if self.owner is None else agent_name(self.owner)


ANYWHERE = Where()
SHARED = Where(private=False)


def owners(handle: Handle, where: Where) -> list[str | None]:
    """The spaces to read, by precedence. None is the shared one, which no grant can shadow."""
    handle.require_open()
    if (owner := where.named_owner()) is not None:
        space = handle.store.state.space(owner)
        if space is not None and space.gone:
            raise NotFound(f"The private space of {owner} was erased in entry {space.erased_in}.")
        if space is None and handle.agent in (owner, OPERATOR):
            handle.enrolled(owner)
            return []
        return [handle.spaces.keys(owner).owner]
    if where.private is False:
        return [None]
    spaces: list[str | None] = [*handle.spaces.readable()]
    if not where.private:
        spaces.insert(1 if spaces and spaces[0] == handle.person else 0, None)
    return spaces


def name_in(log: CheckedLog, named: Named, space: SpaceKeys | None) -> Named:
    """The log shows folder names, so in a private space a bare word does not become one."""
    if space is named.space:
        return named
    named = named.within(space, log.ledger)
    if (
        space is None
        or "/" in named.key
        or named.place.folder in log.store.state.policy().folders
        or log.current(named.address) is not None
    ):
        return named
    return naming.name(log.ledger, f"{naming.DEFAULT_FOLDER}/{named.id}").within(space, log.ledger)


def candidates(
    handle: Handle, log: CheckedLog, named: Named, where: Where, size: int | None = None
) -> Iterator[tuple[Named, Held | None]]:
    """What each space has under this id, by precedence."""
    for owner in owners(handle, where):
        there = name_in(log, named, None if owner is None else handle.spaces.keys(owner))
        yield there, log.current(there.address, size)


def find(
    handle: Handle, log: CheckedLog, memory_id: str, where: Where, size: int | None = None
) -> tuple[Named, Held | None]:
    """The first active memory with this id, or else the first that ever had it."""
    named = naming.name(log.ledger, memory_id)
    looked = []
    for there, held in candidates(handle, log, named, where, size):
        if held is not None and held.change.status == "active":
            return there, held
        looked.append((there, held))
    if not looked:
        raise NotFound(f"There is no private memory {named.id}.", "`memvouch list` shows the ids.")
    # A miss is reported for the shared space, unless the id could only be private.
    shared = not log.store.state.policy().folder(named.place.folder).private
    return min(looked, key=lambda one: (one[1] is None, (one[0].space is None) != shared))


def destination(handle: Handle, log: CheckedLog, named: Named, where: Where) -> Named:
    """Where a write to this id goes. Updating one's own private memory never publishes it."""
    owner = where.named_owner()
    if owner is None and where.private is not False:
        in_private_folder = log.store.state.policy().folder(named.place.folder).private
        if where.private or in_private_folder or _means_own(handle, log, named):
            owner = handle.person
    return name_in(log, named, None if owner is None else handle.spaces.for_writing(owner))


def _means_own(handle: Handle, log: CheckedLog, named: Named) -> bool:
    """Whether a read of this id finds the agent's own private memory, in use or not."""
    if log.store.state.row(member_key(handle.agent, handle.person)) is None:
        return False
    own = log.current(name_in(log, named, handle.spaces.keys(handle.person)).address)
    return own is not None and (is_active(own) or not is_active(log.current(named.address)))


def is_active(held: Held | None) -> bool:
    return held is not None and held.change.status == "active"


def is_quarantined(held: Held) -> bool:
    return held.change.status == "quarantined"


def is_hidden(log: CheckedLog, held: Held) -> bool:
    """Quarantine hides every version of a memory, so that looking back is no way round it."""
    now = log.current(held.change.address())
    return now is not None and is_quarantined(now)

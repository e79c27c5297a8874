"""`feedback` and `explain`: voting on a memory, and what it is then worth."""

from typing import Literal

from msgspec.structs import astuple

from memvouch.handle import Handle
from memvouch.log.checked import Held
from memvouch.log.signing import Statement
from memvouch.memory.places import Where
from memvouch.memory.reading import find_active
from memvouch.results import Utility
from memvouch.search.rows import Filters, rows_of
from memvouch.search.utility import utilities
from memvouch_protocol.errors import Conflict, Malformed
from memvouch_protocol.events import Feedback

Vote = Literal["useful", "useless"] | None


class Worth(Utility, frozen=True, kw_only=True):
    id: str
    owner: str | None
    entry: int | None = None  # of the vote, if one was just given


def feedback(handle: Handle, memory_id: str, vote: Vote, where: Where) -> Worth:
    if vote not in ("useful", "useless", None):
        raise Malformed(f"{vote!r:.40} is not a vote.", 'Give "useful", "useless" or None.')
    log = handle.log()
    named, held = find_active(handle, log, memory_id, where)
    [entry] = handle.append(log, [Statement(Feedback(held.as_version, vote))])
    return _worth(handle, named.id, held, entry)


def explain(handle: Handle, memory_id: str, where: Where) -> Worth:
    log = handle.log()
    named, held = find_active(handle, log, memory_id, where)
    return _worth(handle, named.id, held, None)


def _worth(handle: Handle, memory_id: str, held: Held, entry: int | None) -> Worth:
    with handle.catalog.current():  # which has the uses and votes of every space
        pass
    with handle.catalog_of(held.change.owner).current() as (connection, log):
        query = "SELECT number FROM memories WHERE address = ?"
        numbers = [number for (number,) in connection.execute(query, (held.change.address(),))]
        rows = rows_of(connection, numbers, Filters())
    if not rows:
        raise Conflict(f"{memory_id} is not in the index.", "It may have been forgotten just now.")
    [found] = utilities(handle.catalog, log.store.state.policy(), rows)
    return Worth(*astuple(found), id=memory_id, owner=held.change.owner, entry=entry)

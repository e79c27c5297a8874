"""The user's own ledger, which a recall in any project searches too."""

from contextlib import closing, suppress

from msgspec.structs import replace

from memvouch.handle import Handle
from memvouch.location import Location
from memvouch.memory.places import ANYWHERE, SHARED
from memvouch.memory.recall import Search, find
from memvouch.notices import notify
from memvouch.results import Memory
from memvouch_protocol.errors import MemvouchError, NotFound
from memvouch_protocol.events import Foreign
from memvouch_protocol.limits import MAX_FOREIGN_RESULTS

_WEIGHT = 0.8  # of the score of the project's last result


def from_own_ledger(
    handle: Handle, search: Search, after: list[Memory]
) -> list[tuple[Foreign, Memory]]:
    """Enough to fill the results. Only the project's log records the read."""
    location, room = Location(handle.home.own_ledger), search.k - len(after)
    points = search.at, search.since, search.until  # an entry's number means nothing there
    if search.where != ANYWHERE or any(point is not None for point in points):
        return []
    is_person = False
    with suppress(NotFound):
        if handle.enrolled(handle.agent).enrolment.custody == "server":
            return []  # its caller is not whoever runs the server
        is_person = handle.person == handle.keys.everyday_agent()
    asked = search._replace(
        k=min(room, MAX_FOREIGN_RESULTS), where=ANYWHERE if is_person else SHARED
    )
    try:
        with closing(Handle(location, handle.home, None, "", None)) as own:
            own.embedder, log = handle.embedder, own.log()
            found = find(own, log, asked) if own.ledger != handle.ledger else []
    except MemvouchError as error:
        notify(f"Your own ledger was not searched. {error.message}")
        return []
    scale = _WEIGHT * min((memory.score or 0 for memory in after), default=1)
    return [
        (
            Foreign(bytes.fromhex(log.ledger), log.seen, held.change.content),
            replace(memory, store="user", score=scale * (memory.score or 0)),
        )
        for held, memory in found
    ]

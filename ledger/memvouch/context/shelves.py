"""Memories by folder and by age. A catalog's index says where to look, and the log is believed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory.places import ANYWHERE, is_active, owners
from memvouch.memory.reading import memory_of
from memvouch.results import Memory
from memvouch.search.rows import PASSES, Filters, Row, parameters, rows_of
from memvouch.system import clock
from memvouch_protocol.limits import MAX_POLICY_FOLDERS
from memvouch_protocol.rules.review import DAY_MS

Space = str | None

# From one name to the next along the index, where DISTINCT would visit every row.
_NEXT_FOLDER = "SELECT folder FROM memories WHERE folder > ? ORDER BY folder LIMIT 1"
_WHOLE = "SELECT number FROM memories WHERE folder = :name ORDER BY page, key != page, place"
_NEWEST = "SELECT number FROM memories WHERE folder = :name ORDER BY version DESC LIMIT :count"
# The pages that begin with a key lie together in their index, and "0" comes just after "/".
_BELOW = f"""SELECT number FROM memories AS m INDEXED BY by_page
    WHERE page >= :folder AND page < :folder || '0' AND {PASSES}
    ORDER BY version DESC LIMIT :count"""
_BY_AUTHOR = "SELECT number FROM memories WHERE author = :name ORDER BY number DESC LIMIT :count"
_PRAISED = "SELECT address FROM votes WHERE vote = '+' ORDER BY entry DESC LIMIT ?"


class Item(NamedTuple):
    held: Held
    memory: Memory


class Shelves:
    """All that one agent can read, as it stands in one log."""

    def __init__(self, handle: Handle, log: CheckedLog) -> None:
        self._handle, self._log = handle, log
        self.spaces = owners(handle, ANYWHERE)
        self.policy, self.now = log.store.state.policy(), clock.now()

    def folders(self) -> set[str]:
        """Those that the policy names, and a bounded number of others."""
        names = set(self.policy.folders)
        for space in self.spaces:
            with self._handle.catalog_of(space).current() as (connection, _):
                found = ("",)
                for _ in range(MAX_POLICY_FOLDERS):
                    if (found := connection.execute(_NEXT_FOLDER, found).fetchone()) is None:
                        break
                    names.update(found)
        return names

    def whole(self, folder: str, spaces: Iterable[Space]) -> list[Row]:
        """Page by page, with each page's sections in their order."""
        return self._rows(spaces, _WHOLE, [{"name": folder}])

    def newest(self, folders: Iterable[str], count: int, spaces: Iterable[Space]) -> list[Row]:
        """That many of each folder in each space."""
        asked = [{"name": folder, "count": count} for folder in folders]
        return _newest_first(self._rows(spaces, _NEWEST, asked))

    def below(self, key: str, count: int) -> list[Row]:
        asked = {**parameters(Filters(folder=key)), "count": count}
        return _newest_first(self._rows(self.spaces, _BELOW, [asked]))[:count]

    def written_by(self, author: str, count: int, space: Space) -> list[Row]:
        """No index has the author, so this alone may pass over a whole catalog."""
        return _newest_first(self._rows([space], _BY_AUTHOR, [{"name": author, "count": count}]))

    def praised(self, count: int) -> list[Row]:
        """Those that were last called useful. The shared catalog has the votes of every space."""
        with self._handle.catalog.current() as (connection, _):
            asked = [{"address": one} for (one,) in connection.execute(_PRAISED, (count,))]
        return self._rows(self.spaces, "SELECT number FROM memories WHERE address=:address", asked)

    def _rows(
        self, spaces: Iterable[Space], query: str, asked: Sequence[Mapping[str, object]]
    ) -> list[Row]:
        rows = []
        for space in spaces:
            with self._handle.catalog_of(space).current() as (connection, _):
                numbers = [n for one in asked for (n,) in connection.execute(query, one)]
                rows += rows_of(connection, numbers, Filters())
        return rows

    def items(self, rows: Iterable[Row]) -> Iterator[Item]:
        """Each is read and checked only when it is reached."""
        for row in rows:
            held = self._log.current(row.address)
            if held is None or not is_active(held) or held.change.owner not in self.spaces:
                continue
            if held.change.folder == row.folder and (blob := self._log.blob_if_there(held)):
                yield Item(held, memory_of(self._log, held, blob.memory))

    def has_expired(self, one: Row | Memory) -> bool:
        days = self.policy.folder(one.folder).lifetime_days
        return days is not None and self.now - one.time >= days * DAY_MS


def _newest_first(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (row.version, row.number), reverse=True)

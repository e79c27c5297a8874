"""`recall`: the memories that best match, each read from the log and checked."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.handle import Handle
from memvouch.identity.names import agent_name
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory import naming
from memvouch.memory.branch_notes import BRANCHES, own_branch
from memvouch.memory.moments import Moment, between, size_at
from memvouch.memory.places import ANYWHERE, Where, is_hidden, owners
from memvouch.memory.reading import (
    HEADS_PER_ENTRY,
    catalogs_at,
    challenge_of,
    checked_query,
    memory_of,
    record,
)
from memvouch.results import Memory, Recalled
from memvouch.search.query import Feature
from memvouch.search.ranking import rank
from memvouch.search.rows import Filters
from memvouch.system import clock
from memvouch.views.catalog import ArchiveCatalog, Catalog
from memvouch_protocol.errors import Malformed
from memvouch_protocol.events import Head, Read
from memvouch_protocol.ids import fold, folder_of
from memvouch_protocol.limits import MAX_RESULTS
from memvouch_protocol.rules.review import DAY_MS


class Search(NamedTuple):
    """All that decides what is found."""

    query: str
    k: int = 10
    where: Where = ANYWHERE
    folder: str | None = None
    tags: Iterable[str] = ()
    author: str | None = None
    since: Moment | None = None
    until: Moment | None = None
    at: Moment | None = None
    archived: bool = False
    explain: bool = False
    without: frozenset[Feature] = frozenset()


def recall(
    handle: Handle,
    search: Search,
    *,
    peek: bool,
    challenge: str | None = None,
    foreign: bool = False,
) -> Recalled:
    asked, log = challenge_of(challenge, peek), handle.log()
    found = find(handle, log, search)
    memories = [memory for _, memory in found]
    outside = []
    if foreign and len(found) < search.k and handle.home.own_ledger.is_dir():
        from memvouch.memory.own_ledger import from_own_ledger

        outside = from_own_ledger(handle, search, memories)
        memories += (memory for _, memory in outside)
    if peek:
        return Recalled(memories, None)
    scope = None if search.folder is None else naming.scope_of(search.folder)
    heads = _heads(log, owners(handle, search.where), scope) if search.at is None else ()
    read = Read(
        tuple(held.as_version for held, _ in found),
        heads,
        challenge=asked,
        foreign=tuple(one for one, _ in outside),
    )
    return Recalled(memories, record(handle, log, read, size_at(log, search.at), search.query))


def find(handle: Handle, log: CheckedLog, search: Search) -> list[tuple[Held, Memory]]:
    """The best matches as they stand in this log. It records nothing."""
    query, k = checked_query(search.query), checked_count(search.k)
    spaces = owners(handle, search.where)
    filters, size = (
        filters_of(log, spaces, search),
        None if search.at is None else size_at(log, search.at),
    )

    def best(catalogs: Sequence[Catalog], status: str) -> Iterator[tuple[Held, Memory]]:
        for address, score, parts in rank(handle, catalogs, query, filters, k, search.without):
            held = log.current(address, size)
            if held is None or held.change.status != status or held.change.owner not in spaces:
                continue
            blob = None if size and is_hidden(log, held) else log.blob_if_there(held)
            if blob and (filters.folder is None or naming.is_within(blob.key, filters.folder)):
                memory = memory_of(log, held, blob.memory, score)
                yield held, replace(memory, explanation=parts) if search.explain else memory

    with catalogs_at(handle, spaces, size) as catalogs:
        found = [*best(catalogs, "active")]
    if search.archived and len(found) < k:
        with ExitStack() as opened:
            archives = [ArchiveCatalog(owner, log, size) for owner in spaces]
            for archive in archives:
                opened.enter_context(closing(archive.database))
            found += best(archives, "archived")
    return found[:k]


def checked_count(k: int) -> int:
    if type(k) is not int or not 0 < k <= MAX_RESULTS:
        raise Malformed(f"The number of results must be from 1 to {MAX_RESULTS:,}.")
    return k


def filters_of(log: CheckedLog, spaces: list[str | None], search: Search) -> Filters:
    scope = None if search.folder is None else naming.scope_of(search.folder)
    has_notes = scope is None and any(log.store.state.head(owner, BRANCHES) for owner in spaces)
    tags = [search.tags] if isinstance(search.tags, str) else search.tags
    is_timed = search.since is not None or search.until is not None
    return Filters(
        folder=scope,
        branch=own_branch() if has_notes else None,
        tags=tuple(fold(tag).encode(errors="replace").decode() for tag in tags),
        author=None if search.author is None else agent_name(search.author),
        versions=between(log, search.since, search.until) if is_timed else None,
        expired=_expired(log) if search.at is None else (),
    )


def _expired(log: CheckedLog) -> tuple[tuple[str, int], ...]:
    folders, now = log.store.state.policy().folders.items(), clock.now()
    return tuple(
        (name, now - days * DAY_MS) for name, one in folders if (days := one.lifetime_days)
    )


def _heads(log: CheckedLog, spaces: list[str | None], scope: str | None) -> tuple[Head, ...]:
    """The grounded folders that a search covered, unless they changed while it ran."""
    state = log.store.state
    grounded = [name for name, folder in state.policy().folders.items() if folder.grounded]
    names = [name for name in grounded if scope is None or folder_of(scope) == name]
    heads = (Head(name, owner, state.head(owner, name)) for owner in spaces for name in names)
    return tuple(head for head in heads if (head.entry or 0) < log.size)[:HEADS_PER_ENTRY]

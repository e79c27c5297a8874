"""`get` and `list`, and the signed record that a read leaves of what it returned."""

import hmac
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace

from memvouch.challenges import parse_challenge
from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.log.signing import Statement
from memvouch.log.source import despite_erasures
from memvouch.memory import naming
from memvouch.memory.moments import Moment, size_at
from memvouch.memory.naming import Named
from memvouch.memory.places import Where, find, is_active, is_hidden, is_quarantined, owners
from memvouch.notices import notify
from memvouch.results import Got, Memory, Summary
from memvouch.views.catalog import Catalog, PastCatalog
from memvouch_protocol.blobs import Content, Layout, query_commitment
from memvouch_protocol.errors import Malformed, NotFound
from memvouch_protocol.events import Read, folder_address
from memvouch_protocol.ids import folder_of
from memvouch_protocol.limits import MAX_QUERY_CHARS
from memvouch_protocol.receipts import Query

# Together these fit an entry, even with the longest names.
_VERSIONS_PER_ENTRY, HEADS_PER_ENTRY = 224, 64


def get(
    handle: Handle,
    memory_id: str,
    where: Where,
    *,
    at: Moment | None,
    peek: bool,
    challenge: str | None = None,
) -> Got:
    asked = challenge_of(challenge, peek)
    return despite_erasures(
        handle.log, lambda log: _get(handle, log, memory_id, where, at, peek, asked)
    )


def _get(
    handle: Handle,
    log: CheckedLog,
    memory_id: str,
    where: Where,
    at: Moment | None,
    peek: bool,
    asked: bytes | None,
) -> Got:
    size = size_at(log, at)
    named, held = find(handle, log, memory_id, where, size)
    state, place = log.store.state, named.place
    if at is not None and (now := log.current(named.address)) and is_quarantined(now):
        raise missing(log, named, now)
    parts = [held] if held and is_active(held) else []
    parts += appended_to(handle, log, named, size)
    memory = _joined(log, named, parts) if parts else None
    # Finding nothing is a read too: an agent can prove that it looked. But a folder's name would
    # stay in the log for good, so a look in one that does not exist leaves it out.
    exists = place.folder in state.policy().folders or state.head(place.owner, place.folder)
    versions = [part.as_version for part in parts]
    read = Read(
        tuple(versions or [place.at(held and held.version)] * bool(exists)), challenge=asked
    )
    entry = None if peek else record(handle, log, read, size)
    if memory is None:
        raise missing(log, named, held, entry)
    return Got(memory, entry)


def appended_to(handle: Handle, log: CheckedLog, page: Named, size: int) -> list[Held]:
    """What has been appended to a page in an append-only folder, in order."""
    if "#" in page.key or not log.store.state.policy().folder(page.place.folder).append_only:
        return []
    past = size if size < log.size else None
    with catalogs_at(handle, [page.place.owner], past) as [one], one.current() as (connection, _):
        rows = connection.execute(
            "SELECT address FROM memories WHERE page = ?1 AND key != ?1 ORDER BY number",
            (page.key,),
        ).fetchall()
    versions = filter(None, (log.current(address, size) for (address,) in rows))
    found = [(log.blob(h), h) for h in versions if is_active(h) and not is_hidden(log, h)]
    found.sort(key=lambda one: (one[0].memory.layout or Layout()).position)
    return [held for blob, held in found if blob.key.startswith(f"{page.key}#")]


def _joined(log: CheckedLog, named: Named, parts: list[Held]) -> Memory:
    first, *rest = (log.blob(part).memory for part in parts)
    if rest or ("#" in first.id and "#" not in named.key):
        every = first, *rest
        first = replace(
            first,
            id=first.id.partition("#")[0],
            text="\n".join(memory.text.rstrip("\n") for memory in every),
            tags=tuple(dict.fromkeys(tag for memory in every for tag in memory.tags)),
            sources=tuple(dict.fromkeys(source for memory in every for source in memory.sources)),
        )
    return memory_of(log, parts[-1], first)


@contextmanager
def catalogs_at(
    handle: Handle, spaces: list[str | None], size: int | None
) -> Iterator[list[Catalog]]:
    present = [handle.catalog_of(owner) for owner in spaces]
    past: list[Catalog] = [PastCatalog(catalog, size) for catalog in present] if size else []
    try:
        yield past or present
    finally:
        for catalog in past:
            catalog.database.close()


def challenge_of(typed: str | None, peek: bool) -> bytes | None:
    if typed is None:
        return None
    if peek:
        raise Malformed("A peek leaves no entry to answer a challenge.", "Read without peeking.")
    return parse_challenge(typed)


def list_memories(
    handle: Handle, folder: str | None, where: Where, *, forgotten: bool, at: Moment | None
) -> list[Summary]:
    scope = None if folder is None else naming.scope_of(folder)
    wanted = "forgotten" if forgotten else "active"
    log, spaces = handle.log(), owners(handle, where)
    size, summaries = size_at(log, at), {}
    for owner in spaces:
        space = f"{owner or ''}/".encode()
        prefix = folder_address(owner, folder_of(scope)) if scope else space
        for held in log.everything(prefix, size):
            is_listed = held.change.status == wanted and (at is None or not is_hidden(log, held))
            blob = log.blob_if_there(held) if is_listed else None
            if blob and (scope is None or naming.is_within(blob.key, scope)):
                summaries[blob.key, space] = Summary(**_fields(log, held, blob.memory))
    return [summaries[key] for key in sorted(summaries)]


def record(
    handle: Handle, log: CheckedLog, read: Read, size: int, query: str | None = None
) -> int | None:
    """Append a read, of any length, of memories as they stood when the log had `size` entries."""
    if handle.read_only:
        notify("The ledger is read-only, so this read was not recorded.")
        return None
    salted = None if query is None else salt_query(handle, query)
    committed = query_commitment(salted.salt, salted.text) if salted else None
    read = replace(read, at=size if size < log.size else None, query=committed)
    parts = [
        Statement(replace(read, versions=read.versions[start : start + _VERSIONS_PER_ENTRY]))
        for start in range(0, len(read.versions) or 1, _VERSIONS_PER_ENTRY)
    ]
    return handle.append(log, parts)[-1]


def salt_query(handle: Handle, query: str) -> Query:
    """Only the agent can make the salt, so its query stays hidden until it chooses otherwise."""
    text = checked_query(query)
    return Query(
        hmac.digest(handle.author().identity.secret("query"), text.encode(), "sha256"), text
    )


def checked_query(query: str) -> str:
    if not isinstance(query, str) or not query.strip():
        raise Malformed("The query is empty.", "Say what to look for; `list` shows everything.")
    if len(query) > MAX_QUERY_CHARS:
        raise Malformed(f"A query may have at most {MAX_QUERY_CHARS:,} characters.", "Shorten it.")
    return query.encode(errors="replace").decode()


def find_active(
    handle: Handle, log: CheckedLog, memory_id: str, where: Where
) -> tuple[Named, Held]:
    named, held = find(handle, log, memory_id, where)
    if held is None or not is_active(held):
        raise missing(log, named, held)
    return named, held


def missing(log: CheckedLog, named: Named, held: Held | None, entry: int | None = None) -> NotFound:
    if held is None:
        hint = "`memvouch list` shows the ids, and `memvouch recall` searches the text."
        return NotFound(f"There is no memory {named.id}.", hint, entry=entry)
    if (erasure := log.erasure(held)) is not None:
        message = f"{named.id} was erased in entry {erasure}."
        return NotFound(message, "Erasure cannot be undone.", entry=entry)
    message = f"{named.id} was {held.change.status} in entry {held.version}."
    who = ", as a moderator or the operator," if is_quarantined(held) else ""
    return NotFound(message, f"`memvouch restore`{who} brings it back.", entry=entry)


def memory_of(log: CheckedLog, held: Held, content: Content, score: float | None = None) -> Memory:
    return Memory(**_fields(log, held, content), text=content.text, score=score)


def _fields(log: CheckedLog, held: Held, content: Content) -> dict[str, Any]:
    author, approved_by = log.authors(held)
    return {
        "id": content.id,
        "owner": held.change.owner,
        "folder": held.change.folder,
        "title": content.title,
        "tags": list(content.tags),
        "sources": list(content.sources),
        "confidence": content.confidence,
        "weight": content.weight,
        "metadata": content.metadata,
        "status": held.change.status,
        "locked": held.change.locked,
        "author": author,
        "approved_by": approved_by,
        "version": held.version,
        "time": held.entry.time,
    }

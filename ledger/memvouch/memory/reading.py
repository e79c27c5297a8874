"""`get`, `recall` and `list`. The first two leave a signed record of what was returned."""

import hmac
from collections.abc import Sequence
from typing import Any

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.log.signing import Statement
from memvouch.memory import naming
from memvouch.memory.naming import Named
from memvouch.memory.places import Where, find, is_active, owners
from memvouch.notices import notify
from memvouch.results import Got, Memory, Recalled, Summary
from memvouch.views.search import search
from memvouch_protocol.blobs import Content, query_commitment
from memvouch_protocol.errors import Malformed, NotFound
from memvouch_protocol.events import Read, Version, folder_address
from memvouch_protocol.ids import folder_of
from memvouch_protocol.limits import MAX_QUERY_CHARS, MAX_RESULTS
from memvouch_protocol.receipts import Query

_VERSIONS_PER_ENTRY = 256  # fits an entry even with the longest names


def get(handle: Handle, memory_id: str, where: Where, *, at: int | None, peek: bool) -> Got:
    log = handle.log()
    size = log.size_after(at)
    named, held = find(handle, log, memory_id, where, size)
    memory = _memory(held, log.blob(held).memory) if held and is_active(held) else None
    # Finding nothing is a read too: an agent can prove that it looked. But a folder's name would
    # stay in the log for good, so a look in one that does not exist leaves it out.
    state, place = log.store.state, named.place
    exists = place.folder in state.policy().folders or state.head(place.owner, place.folder)
    versions = [place.at(held and held.version)] if exists else []
    entry = None if peek else record(handle, log, versions, size)
    if memory is None:
        raise missing(log, named, held, entry)
    return Got(memory, entry)


def recall(
    handle: Handle, query: str, where: Where, *, k: int, folder: str | None, peek: bool
) -> Recalled:
    query = _checked_query(query)
    if type(k) is not int or not 0 < k <= MAX_RESULTS:
        raise Malformed(f"The number of results must be from 1 to {MAX_RESULTS:,}.")
    scope = None if folder is None else naming.scope_of(folder)
    spaces = owners(handle, where)
    matches = search([handle.catalog_of(owner) for owner in spaces], query, k, scope)
    log = handle.log()
    memories, versions = [], []
    for address, score in matches:
        held = log.current(address)
        if held is not None and is_active(held) and held.change.owner in spaces:
            blob = log.blob_if_there(held)
            if blob and (scope is None or naming.is_within(blob.key, scope)):
                memories.append(_memory(held, blob.memory, score))
                versions.append(held.change.at(held.version))
    return Recalled(memories, None if peek else record(handle, log, versions, log.size, query))


def list_memories(
    handle: Handle, folder: str | None, where: Where, *, forgotten: bool
) -> list[Summary]:
    scope = None if folder is None else naming.scope_of(folder)
    wanted = "forgotten" if forgotten else "active"
    spaces, log = owners(handle, where), handle.log()
    summaries = {}
    for owner in spaces:
        prefix = f"{owner or ''}/".encode()
        for held in log.everything(folder_address(owner, folder_of(scope)) if scope else prefix):
            blob = log.blob_if_there(held) if held.change.status == wanted else None
            if blob and (scope is None or naming.is_within(blob.key, scope)):
                summaries[blob.key, prefix] = Summary(**_fields(held, blob.memory))
    return [summaries[key] for key in sorted(summaries)]


def record(
    handle: Handle,
    log: CheckedLog,
    versions: Sequence[Version],
    size: int,
    query: str | None = None,
) -> int | None:
    """Append a read of these versions, as they stood when the log had `size` entries."""
    if handle.read_only:
        notify("The ledger is read-only, so this read was not recorded.")
        return None
    salted = None if query is None else salt_query(handle, query)
    committed = query_commitment(salted.salt, salted.text) if salted else None
    at = size if size < log.size else None
    parts = [
        Statement(Read(tuple(versions[start : start + _VERSIONS_PER_ENTRY]), at, committed))
        for start in range(0, len(versions) or 1, _VERSIONS_PER_ENTRY)
    ]
    return handle.append(log, parts)[-1]


def salt_query(handle: Handle, query: str) -> Query:
    """Only the agent can make the salt, so its query stays hidden until it chooses otherwise."""
    text = _checked_query(query)
    return Query(
        hmac.digest(handle.author().identity.secret("query"), text.encode(), "sha256"), text
    )


def _checked_query(query: str) -> str:
    if not isinstance(query, str) or not query.strip():
        raise Malformed("The query is empty.", "Say what to look for; `list` shows everything.")
    if len(query) > MAX_QUERY_CHARS:
        raise Malformed(f"A query may have at most {MAX_QUERY_CHARS:,} characters.", "Shorten it.")
    return query.encode(errors="replace").decode()


def missing(log: CheckedLog, named: Named, held: Held | None, entry: int | None = None) -> NotFound:
    if held is None:
        hint = "`memvouch list` shows the ids, and `memvouch recall` searches the text."
        return NotFound(f"There is no memory {named.id}.", hint, entry=entry)
    if (erasure := log.erasure(held)) is not None:
        message = f"{named.id} was erased in entry {erasure}."
        return NotFound(message, "Erasure cannot be undone.", entry=entry)
    message = f"{named.id} was {held.change.status} in entry {held.version}."
    return NotFound(message, "`memvouch restore` brings it back.", entry=entry)


def _memory(held: Held, content: Content, score: float | None = None) -> Memory:
    return Memory(**_fields(held, content), text=content.text, score=score)


def _fields(held: Held, content: Content) -> dict[str, Any]:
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
        "author": held.entry.event.author,
        "version": held.version,
        "time": held.entry.time,
    }

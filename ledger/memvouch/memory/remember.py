"""`remember`: storing a memory, replacing one, or adding to one."""

import os
import time
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

from msgspec.structs import replace

from memvouch.admission import admit
from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory import naming
from memvouch.memory.edits import Edit, is_same, new_layout, put
from memvouch.memory.naming import Named
from memvouch.memory.places import Where, destination
from memvouch.memory.plans import Plan
from memvouch.results import Written
from memvouch.system import clock
from memvouch.views.catalog import Catalog
from memvouch_protocol.blobs import Content
from memvouch_protocol.errors import Conflict, Malformed
from memvouch_protocol.events import decode_entry
from memvouch_protocol.ids import fold


def given_fields(
    title: str | None,
    tags: Iterable[str] | None,
    sources: Iterable[str] | None,
    confidence: float | None,
    weight: float | None,
    metadata: Mapping[str, Any] | None,
) -> dict[str, Any]:
    """Those that the caller gave, in the form that they are stored in."""
    if metadata is not None and not isinstance(metadata, Mapping):
        raise Malformed("The metadata must be a JSON object.")
    fields = {
        "title": title.strip() if isinstance(title, str) else title,
        "tags": _labels(tags),
        "sources": _labels(sources),
        "confidence": confidence,
        "weight": weight,
        "metadata": None if metadata is None else dict(metadata),
    }
    return {name: value for name, value in fields.items() if value is not None}


def _labels(given: Iterable[str] | None) -> tuple[str, ...] | None:
    if given is None:
        return None
    labels = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(label, str) for label in labels):
        raise Malformed("Tags and sources must be strings.")
    return tuple(dict.fromkeys(filter(None, map(str.strip, labels))))


def remembering(
    handle: Handle,
    text: str,
    *,
    memory_id: str | None,
    folder: str | None,
    where: Where,
    fields: dict[str, Any],
    append: bool,
    if_version: int | None,
) -> Plan:
    """`fields` holds those of the title, tags and so on that the caller gave."""
    if memory_id is None and (append or if_version is not None):
        raise Malformed("Appending, or checking a version, needs an id.", "Give the memory's id.")
    given = Content("", text, **fields)
    admit(given)
    if not (text.strip() or given.title):
        raise Malformed("There is no text to remember.", "Give some text.")

    def plan(log: CheckedLog) -> tuple[Written, list[Edit]]:
        if memory_id is None:
            named, prev = place_sentence(handle, log, given, folder, where)
        else:
            named = destination(handle, log, naming.name(log.ledger, memory_id, folder), where)
            prev = log.current(named.address)
            if append and prev and log.store.state.policy().folder(named.place.folder).append_only:
                named, prev = _next_section(log, named), None
        active = prev if prev and prev.change.status == "active" else None
        if if_version is not None and if_version != (active.version if active else 0):
            now = f"at version {active.version}" if active else "absent"
            raise Conflict(
                f"{named.id} is {now}, not at version {if_version}.", "Read it again, then retry."
            )
        if active is None:
            memory = replace(given, id=named.id, layout=new_layout(log, named))
        else:
            old = log.blob(active).memory
            if append:
                memory = merged(old, fields, old.text.rstrip("\n") + "\n" * bool(old.text) + text)
            elif memory_id is None:
                memory = merged(old, fields, old.text)
            else:  # the old sources vouch for the old text only
                sources = old.sources if text == old.text else ()
                memory = replace(old, **{"text": text, "sources": sources, **fields})
            if is_same(memory, old):
                return Written(old.id, active.version, "unchanged", named.place.owner), []
        carries = [active] if active and (append or memory.text == old.text) else []
        written = Written(memory.id, log.size, "written", named.place.owner)
        return written, [put(named, memory, prev, carries)]

    return plan


def _next_section(log: CheckedLog, named: Named) -> Named:
    """Where nothing may change, appending adds a section to the page."""
    stamp = time.strftime("%H%M%S", time.gmtime(clock.now() // 1000))
    section = f"{named.id}{'-' if '#' in named.key else '#'}{stamp}-{os.urandom(3).hex()}"
    return naming.name(log.ledger, section).within(named.space, log.ledger)


def merged(old: Content, fields: dict[str, Any], text: str) -> Content:
    """Adding to a memory adds to its tags and sources too."""
    labels = {
        name: tuple(dict.fromkeys([*getattr(old, name), *fields.get(name, ())]))
        for name in ("tags", "sources")
    }
    return replace(old, **{**fields, **labels, "text": text})


def place_sentence(
    handle: Handle, log: CheckedLog, memory: Content, folder: str | None, where: Where
) -> tuple[Named, Held | None]:
    """Where a memory with no id goes: where the same sentence already is, if it is anywhere."""
    scope = naming.scope_of(folder or naming.DEFAULT_FOLDER)
    name = naming.automatic_name(memory.text, memory.title)
    month = clock.month_of(clock.now())
    said = naming.sentence(memory.text)
    first = destination(handle, log, naming.name(log.ledger, f"{scope}/{month}/{name}"), where)

    def at(key: str) -> Named:
        return naming.name(log.ledger, key).within(first.space, log.ledger)

    def holds_it(held: Held | None) -> bool:
        if held is None or held.change.status != "active":
            return False
        return naming.sentence(log.blob(held).memory.text) == said

    for key in _earlier_months(handle.catalog_of(first.place.owner), log, fold(name), month):
        named = at(key)
        if key.rsplit("/", 3)[0] == scope and holds_it(held := log.current(named.address)):
            return named, held
    for attempt in count(1):  # past any that has since been edited to say something else
        named = first if attempt == 1 else at(f"{first.id}-{attempt}")
        held = log.current(named.address)
        if held is None or held.change.status != "active" or holds_it(held):
            break
    return named, held


def _earlier_months(catalog: Catalog, log: CheckedLog, name: str, month: str) -> list[str]:
    """The keys with this last part.

    This month's are found by their slot, so a catalog that lags by only this month's entries
    need not catch up, and the write does not wait for it.
    """
    cursor = catalog.cursor() if catalog.owner is None else None
    if cursor is None or (
        cursor.size < log.size
        and clock.month_of(decode_entry(log.store.stored(cursor.size).data).time) != month
    ):
        with catalog.current():
            pass
    with catalog.database.reading() as connection:
        rows = connection.execute(
            "SELECT key FROM memories WHERE name = ?1 OR name BETWEEN ?1 || '-' AND ?1 || '.'",
            (name,),
        )
        return sorted(key for (key,) in rows)

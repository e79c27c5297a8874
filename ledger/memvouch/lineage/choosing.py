"""From what an operator names, be it a memory, an agent, a run or an entry, to versions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memvouch.handle import Handle
from memvouch.identity.names import agent_name
from memvouch.lineage import terms
from memvouch.lineage.graph import Node, made_by, node_of
from memvouch.lineage.index import Links
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory.history import renamed_from
from memvouch.memory.moments import Moment, between
from memvouch.memory.places import Where, find
from memvouch.memory.reading import missing
from memvouch_protocol.errors import Malformed, NotFound
from memvouch_protocol.events import ProposeEvent, WriteEvent
from memvouch_verifier.receipts import group_of


class Chosen(NamedTuple):
    held: Held
    is_exact: bool  # an entry was given with the id


class Start(NamedTuple):
    versions: list[Node]
    deeds: list[int]  # the writes and proposals that were chosen whole
    other_versions: list[int]


def version_named(handle: Handle, log: CheckedLog, typed: str, where: Where) -> Chosen:
    """ID, or ID@N for the memory as it was just after entry N. An id may itself end in @N."""
    named, held = find(handle, log, typed, where)
    parts = re.fullmatch(r"(.+)@([0-9]{1,18})", typed.strip())
    if held is None and parts:
        named, held = find(handle, log, parts[1], where, log.size_after(int(parts[2])))
        if held is None:
            raise NotFound(
                f"There was no memory {named.id} at entry {parts[2]}.",
                "`memvouch history` lists a memory's versions.",
            )
        return Chosen(held, True)
    if held is None:
        raise missing(log, named, None)
    return Chosen(held, False)


def from_memory(handle: Handle, log: CheckedLog, typed: str, where: Where) -> Start:
    """It is a text that is bad, so the start is the version that brought it, under any id.

    An id alone means the newest text written to it. That stays the same after a rollback.
    """
    held, is_exact = version_named(handle, log, typed, where)
    texts = (one for one in log.versions(held) if one.change.keeps is None)
    held = log.origin(held) if is_exact else next(texts)
    while moved := renamed_from(log, held):
        held = log.origin(moved)
    earlier = () if is_exact else log.versions(log.previous(held))
    others = sorted(one.version for one in earlier if one.change.keeps is None)
    return Start([node_of(held.as_version)], [], others)


def from_work(
    links: Links, handle: Handle, by: str | None, run: str | None, since: Moment | None
) -> Start:
    """What an agent or a run wrote, proposed or approved."""
    wanted = [terms.in_run(run_named(links, handle, run))] if run is not None else []
    wanted += [terms.signed_by(agent_named(links.log, by))] if by is not None else []
    return _from_deeds(links.log, links.find(wanted[0], between(links.log, since), wanted[1:]))


def from_entry(log: CheckedLog, index: int) -> Start:
    start = _from_deeds(log, iter(group_of(index, log.entry(index))))
    if not start.deeds:
        raise Malformed(
            f"Entry {index} changed no memory: it is of the kind {log.entry(index).event.kind}.",
            "`memvouch log --kind write` lists those that did.",
        )
    return start


def _from_deeds(log: CheckedLog, indexes: Iterator[int]) -> Start:
    deeds = [i for i in indexes if isinstance(log.entry(i).event, WriteEvent | ProposeEvent)]
    return Start(sorted({node for deed in deeds for node in made_by(log, deed)}), deeds, [])


def agent_named(log: CheckedLog, typed: str) -> str:
    if log.store.state.agent(name := agent_name(typed)) is None:
        raise NotFound(f"There is no agent named {name}.", "`memvouch agent list` shows them.")
    return name


def run_named(links: Links, handle: Handle, typed: str) -> bytes:
    """By its label, or by the hash of it that the log shows."""
    shown = bytes.fromhex(typed) if re.fullmatch("[0-9a-fA-F]{32}", typed) else None
    for run in filter(None, [shown, handle.run_id(typed)]):
        if next(links.find(terms.in_run(run)), None) is not None:
            return run
    raise NotFound(
        f"No entry is in the run {typed!r:.80}.",
        "Give its label exactly, or the 32 digits that `memvouch log --runs` shows.",
    )

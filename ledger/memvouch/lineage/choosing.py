"""From what an operator names, be it a memory, an agent, a run or an entry, to versions."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from memvouch.handle import Handle
from memvouch.identity.names import agent_name
from memvouch.lineage import terms
from memvouch.lineage.graph import Node, made_by, node_of, rebases_of
from memvouch.lineage.index import Links
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory.history import renamed_from
from memvouch.memory.moments import Moment, between
from memvouch.memory.naming import name
from memvouch.memory.places import Where, candidates, find
from memvouch.memory.reading import appended_to, missing
from memvouch_protocol.errors import Malformed, NotFound
from memvouch_protocol.events import ProposeEvent, WriteEvent
from memvouch_verifier.receipts import group_of

_OTHERS_NAMED = 3


class Chosen(NamedTuple):
    versions: list[Held]  # several for a page that `get` reads as one
    is_exact: bool  # an entry was given with the id


class Start(NamedTuple):
    versions: list[Node]
    deeds: list[int]  # the writes and proposals that were chosen whole
    other_versions: list[int]


def version_named(handle: Handle, log: CheckedLog, typed: str, where: Where) -> Chosen:
    """ID, or ID@N for the memory as it was just after entry N. An id may itself end in @N."""
    parts = re.fullmatch(r"(.+)@([0-9]{1,18})", typed.strip())
    if parts and not any(
        held for _, held in candidates(handle, log, name(log.ledger, typed), where)
    ):
        named, held = find(handle, log, parts[1], where, log.size_after(int(parts[2])))
        if held is None:
            raise NotFound(
                f"There was no memory {named.id} at entry {parts[2]}.",
                "`memvouch history` lists a memory's versions.",
            )
        return Chosen([held], True)
    named, held = find(handle, log, typed, where)
    versions = [*filter(None, [held]), *appended_to(handle, log, named, log.size)]
    if not versions:
        raise missing(log, named, None)
    return Chosen(versions, False)


def from_memory(handle: Handle, log: CheckedLog, typed: str, where: Where) -> Start:
    """It is a text that is bad, so the start is the version that brought it, under any id.

    An id alone means the newest text written to it, which stays the same after a rollback, with
    all the earlier text that went into it: any part may be the bad one.
    """
    versions, is_exact = version_named(handle, log, typed, where)
    first = [_beginning(log, held, is_exact) for held in versions]
    earlier = () if is_exact else _texts(log, log.previous(first[0]))
    others = [held.version for held in islice(earlier, _OTHERS_NAMED)]
    return Start([node_of(held.as_version) for held in first], [], others[::-1])


def _beginning(log: CheckedLog, held: Held, is_exact: bool) -> Held:
    held = log.origin(held) if is_exact else next(_texts(log, held))
    while True:
        source = renamed_from(log, held)
        own = [v for v in held.change.carries if v.address() == held.change.address()]
        if source is None and own and not is_exact:
            source = log.held(own[0].address(), own[0].entry or 0)
        if source is None:
            return held
        held = log.origin(source)


def _texts(log: CheckedLog, latest: Held | None) -> Iterator[Held]:
    return (held for held in log.versions(latest) if held.change.keeps is None)


def from_work(
    links: Links, handle: Handle, by: str | None, run: str | None, since: Moment | None
) -> Start:
    """What an agent or a run wrote, proposed or approved."""
    wanted = [terms.in_run(run_named(links, handle, run))] if run is not None else []
    wanted += [terms.signed_by(agent_named(links.log, by))] if by is not None else []
    within, kinds = between(links.log, since), map(terms.of_kind, ("write", "propose"))
    found = (links.find(wanted[0], within, [*wanted[1:], kind]) for kind in kinds)
    return _from_deeds(links, chain(*found))


def from_entry(links: Links, index: int) -> Start:
    log = links.log
    start = _from_deeds(links, iter(group_of(index, log.entry(index))))
    if not start.deeds:
        raise Malformed(
            f"Entry {index} changed no memory: it is of the kind {log.entry(index).event.kind}.",
            "`memvouch log --kind write` lists those that did.",
        )
    return start


def _from_deeds(links: Links, indexes: Iterator[int]) -> Start:
    log = links.log
    deeds = {i for i in indexes if isinstance(log.entry(i).event, WriteEvent | ProposeEvent)}
    anew = deeds
    while anew := {later for deed in anew for later in rebases_of(links, deed)} - deeds:
        deeds |= anew
    return Start(sorted({node for deed in deeds for node in made_by(log, deed)}), sorted(deeds), [])


def agent_named(log: CheckedLog, typed: str) -> str:
    if log.store.state.agent(agent := agent_name(typed)) is None:
        raise NotFound(f"There is no agent named {agent}.", "`memvouch agent list` shows them.")
    return agent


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

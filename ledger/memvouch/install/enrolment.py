"""A tool's standing in one ledger: its agent, its person's grant, and that person's consent."""

from itertools import chain, count
from pathlib import Path

from msgspec import Struct

from memvouch.admin.agents import Agents
from memvouch.admin.grants import Grants
from memvouch.handle import Handle
from memvouch.identity.keyfiles import KeyFolder, holder
from memvouch.identity.spaces import grantees_of
from memvouch.install.tools import TOOLS, Tool
from memvouch.system.files import replace_file, reporting
from memvouch_protocol.errors import Conflict, Denied
from memvouch_protocol.events import OPERATOR


class Standing(Struct, frozen=True):
    path: str  # the ledger's
    person: str
    agent: str
    enrolled: bool
    granted: bool  # the person's private space is the tool's default, and it may write there
    saving: bool  # the person wants the conversations saved


def agent_for(handle: Handle, tool: Tool, person: str) -> str:
    """The tool's own name, unless that is a teammate's agent or has been retired."""

    def is_usable(name: str) -> bool:
        agent = Agents(handle).show(name) if handle.store.state.agent(name) else None
        return agent is None or (agent.status == "active" and agent.key_file is not None)

    own = f"{tool.name}.{person}"[:60]
    names = chain([handle.keys.meant_by(tool.name), own], (f"{own}-{n}" for n in count(2)))
    return next(filter(is_usable, names))


def standing(handle: Handle, tool: Tool, person: str) -> Standing:
    handle.log()  # a mirror catches up
    name, space = agent_for(handle, tool, person), handle.store.state.space(person)
    may_write = space is not None and not space.gone and grantees_of(space.grant).get(name)
    return Standing(
        str(handle.location.folder),
        person,
        name,
        enrolled=handle.store.state.agent(name) is not None,
        granted=bool(may_write) and person_of(handle.keys, tool) == person,
        saving=is_saving(handle.keys, tool),
    )


def person_of(keys: KeyFolder, tool: Tool) -> str | None:
    """Who has installed the tool in this ledger, from this home."""
    person = keys.person_of(name := keys.meant_by(tool.name))
    return None if person == name else person


def is_saving(keys: KeyFolder, tool: Tool) -> bool:
    return _consent(keys, tool).exists()


def _consent(keys: KeyFolder, tool: Tool) -> Path:
    """In the home: hooks are committed, and one person's choice must not record another."""
    return keys.folder / f"{holder(tool.name)}.saves-conversations"


def check(handle: Handle, tool: Tool) -> None:
    """Refuse now, before any file is written, what `admit` would or should."""
    if handle.agent in (OPERATOR, *map(handle.keys.meant_by, TOOLS)):
        raise Denied(
            f"A tool works for a person, and this call acts as {handle.agent}.",
            "Leave out --agent, and unset MEMVOUCH_AGENT.",
        )
    handle.log()
    handle.author()
    if (former := person_of(handle.keys, tool)) not in (None, handle.agent):
        raise Conflict(
            f"In this ledger {tool.name} already works for {former}.",
            f"End that first: memvouch uninstall {tool.name}",
        )
    name = agent_for(handle, tool, handle.agent)
    if (agent := handle.store.state.agent(name)) is None:
        if Agents(handle).show(OPERATOR).key_file is None:
            raise Denied(
                f"Only the operator can enrol {name}, and you do not hold that key.",
                f"Run `memvouch agent key {name} --trust {handle.ledger}`, have the operator "
                "run the command that it prints, then try again.",
            )
    elif (role := agent.enrolment.role) not in ("agent", "reader"):
        raise Denied(
            f"The agent {name} is a {role}, which no tool may be.",
            "You can enrol another name, and register `memvouch mcp --agent NAME` by hand.",
        )


def admit(handle: Handle, tool: Tool, *, saving: bool) -> None:
    """Each step is safe to repeat, so running it again finishes what a crash cut short."""
    name = agent_for(handle, tool, handle.agent)
    if handle.store.state.agent(name) is None:
        Agents(handle).add(name)
    Grants(handle).add(name, write=True)
    handle.keys.set_person(name, handle.agent)
    if name != tool.name:
        handle.keys.set_alias(tool.name, name)
    _set_saving(handle.keys, tool, saving)


def dismiss(handle: Handle, tool: Tool) -> None:
    """The agent stays enrolled, so that installing it again keeps its name."""
    name = handle.keys.meant_by(tool.name)
    _set_saving(handle.keys, tool, False)
    if handle.store.state.agent(name) is not None:
        Grants(handle).revoke(name)
    if person_of(handle.keys, tool):
        handle.keys.set_person(name, name)


def _set_saving(keys: KeyFolder, tool: Tool, saving: bool) -> None:
    with reporting("save a setting"):
        if saving:
            replace_file(_consent(keys, tool), [])
        else:
            _consent(keys, tool).unlink(missing_ok=True)

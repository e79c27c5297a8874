"""A tool's standing in one ledger: its agent, its person's grant, and that person's consent."""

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
    enrolled: bool
    granted: bool  # the person's private space is the tool's default, and it may write there
    saving: bool  # the person wants the conversations saved


def standing(handle: Handle, tool: Tool, person: str) -> Standing:
    handle.log()  # a mirror catches up
    space = handle.store.state.space(person)
    may_write = space is not None and not space.gone and grantees_of(space.grant).get(tool.name)
    return Standing(
        str(handle.location.folder),
        person,
        enrolled=handle.store.state.agent(tool.name) is not None,
        granted=bool(may_write) and person_of(handle.keys, tool) == person,
        saving=is_saving(handle.keys, tool),
    )


def person_of(keys: KeyFolder, tool: Tool) -> str | None:
    """Who has installed the tool in this ledger, from this home."""
    person = keys.person_of(tool.name)
    return None if person == tool.name else person


def is_saving(keys: KeyFolder, tool: Tool) -> bool:
    return _consent(keys, tool).exists()


def _consent(keys: KeyFolder, tool: Tool) -> Path:
    """In the home: hooks are committed, and one person's choice must not record another."""
    return keys.folder / f"{holder(tool.name)}.saves-conversations"


def check(handle: Handle, tool: Tool) -> None:
    """Refuse now, before any file is written, what `admit` would or should."""
    if handle.agent in (OPERATOR, *TOOLS):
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
    if handle.store.state.agent(tool.name) is None:
        if Agents(handle).show(OPERATOR).key_file is None:
            raise Denied(
                f"Only the operator can enrol {tool.name}, and you do not hold that key.",
                f"Run `memvouch agent key {tool.name} --trust {handle.ledger}`, have the operator "
                "run the command that it prints, then try again.",
            )
        return
    agent = Agents(handle).show(tool.name)
    by_hand = "You can enrol another name, and register `memvouch mcp --agent NAME` by hand."
    if agent.status != "active":
        raise Conflict(
            f"The agent {agent.name} is {agent.status}, and a name is never used again.", by_hand
        )
    if agent.role not in ("agent", "reader"):
        raise Denied(f"The agent {agent.name} is a {agent.role}, which no tool may be.", by_hand)
    if agent.key_file is None:  # a grant would open this person's space to whoever has the key
        raise Conflict(
            f"This ledger has an agent named {agent.name}, and you do not hold its key.",
            f"If it is yours, run `memvouch agent rotate {agent.name}`. {by_hand}",
        )


def admit(handle: Handle, tool: Tool, *, saving: bool) -> None:
    """Each step is safe to repeat, so running it again finishes what a crash cut short."""
    if handle.store.state.agent(tool.name) is None:
        Agents(handle).add(tool.name)
    Grants(handle).add(tool.name, write=True)
    handle.keys.set_person(tool.name, handle.agent)
    _set_saving(handle.keys, tool, saving)


def dismiss(handle: Handle, tool: Tool) -> None:
    """The agent stays enrolled: were it revoked, its name could never be installed again."""
    _set_saving(handle.keys, tool, False)
    if handle.store.state.agent(tool.name) is not None:
        Grants(handle).revoke(tool.name)
    if person_of(handle.keys, tool):
        handle.keys.set_person(tool.name, tool.name)


def _set_saving(keys: KeyFolder, tool: Tool, saving: bool) -> None:
    with reporting("save a setting"):
        if saving:
            replace_file(_consent(keys, tool), [])
        else:
            _consent(keys, tool).unlink(missing_ok=True)

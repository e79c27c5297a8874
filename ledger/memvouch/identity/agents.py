"""Enrolling agents, and describing them."""

from typing import get_args

from memvouch.handle import Handle
from memvouch.identity.keyfiles import new_identity
from memvouch.identity.names import agent_name
from memvouch.log.signing import Statement
from memvouch.results import AgentInfo
from memvouch_protocol.errors import Conflict, Malformed
from memvouch_protocol.events import OPERATOR, Agent, Enrolment, Role
from memvouch_protocol.ids import label_hash

ROLES = {role: role for role in get_args(Role) if role != "operator"}


def add_agent(handle: Handle, name: str, role: str, seat: str | None) -> AgentInfo:
    handle.require_open()
    name = agent_name(name)
    if role not in ROLES:
        raise Malformed(f"{role!r:.40} is not a role.", f"Choose from: {', '.join(ROLES)}.")
    if handle.store.state.agent(name) is not None:
        raise Conflict(
            f"The name {name} is taken, and a name is never used again.", "Choose another name."
        )
    operator = handle.author(OPERATOR)
    # The key is saved first, so that no agent is ever enrolled with a key that nobody holds.
    path = handle.keys.agent_key(name)
    if not path.exists():
        handle.keys.save(path, new_identity())
    seat_hash = label_hash(handle.ledger, "seat", seat) if seat else None
    enrolment = Enrolment(ROLES[role], handle.keys.load(path).public(), seat_hash)
    handle.append(handle.log(), [Statement(Agent("add", name, enrolment))], operator)
    return describe_agent(handle, name)


def describe_agent(handle: Handle, name: str) -> AgentInfo:
    log = handle.log()
    row = handle.enrolled(name)
    known = [index for index in row.entries if index < log.size]
    enrolment = handle.checker.keyring.enrolment(name, log.size)
    return AgentInfo(name=name, role=enrolment.role, key=enrolment.keys.sign.hex(), entry=known[-1])

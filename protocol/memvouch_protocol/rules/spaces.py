"""The rules for private spaces: `grant`, and who may read and write in one."""

from memvouch_protocol.errors import Conflict, Denied, Malformed, NotFound
from memvouch_protocol.events import OPERATOR, Change, GrantEvent
from memvouch_protocol.state import (
    LAST_ERASURE_KEY,
    AgentRow,
    Effects,
    IndexRow,
    Log,
    SpaceRow,
    State,
    member_key,
    space_key,
)


def grant(log: Log, event: GrantEvent, author: AgentRow, effects: Effects) -> None:
    body, state = event.body, log.state
    if event.author not in (body.owner, OPERATOR):
        raise Denied(
            f"Only {body.owner} or the operator may share the private space of {body.owner}.",
            check="S1",
        )
    if author.enrolment.role in ("reader", "registrar"):
        raise Denied(f"{event.author} may not write, so has no private space.", check="S1")
    members = body.members()
    if len({*members}) != len(members) or OPERATOR in members[1:]:
        raise Malformed("A grant names an agent twice, or one who needs none.", check="S2")
    for name in members:
        agent = state.agent(name)
        if agent is None or (agent.revoked and name != body.owner):
            raise NotFound(f"There is no active agent named {name}.", check="S2")
    before = state.space(body.owner)
    if before is not None and before.gone:
        raise Denied(f"The private space of {body.owner} has been erased.", check="S3")
    if body.epoch != (0 if before is None else before.grant.epoch + 1):
        raise Conflict("The space has been shared anew meanwhile.", "Try again.", check="S3")
    erased_in = 0 if before is None else before.erased_in
    space = SpaceRow(body, log.size, event.seen.size, erased_in)
    if is_stale(state, space):  # its wraps would hand every earlier key to a retired one
        raise Conflict("A member's key has changed meanwhile.", "Try again.", check="S3")

    if before is not None:
        effects.update({member_key(name, body.owner): None for name in before.grant.members()})
        effects[LAST_ERASURE_KEY] = IndexRow(log.size)  # the wraps of the epoch before are gone
    effects.update({member_key(name, body.owner): IndexRow(log.size) for name in members})
    effects[space_key(body.owner)] = space


def accessible(state: State, agent: str, owner: str, *, to_write: bool) -> SpaceRow:
    """The owner's space, provided that this agent has that right in it."""
    space = state.space(owner)
    if space is not None and not space.gone:
        granted = space.grant.writers if to_write else space.grant.members()
        if agent in (owner, OPERATOR) or agent in granted:
            return space
    raise Denied(
        f"{agent} may not {'write in' if to_write else 'read'} the private space of {owner}.",
        f"As {owner}, run: memvouch grant {agent}{' --write' * to_write}",
        check="S4",
    )


def check_sealing(state: State, space: SpaceRow | None, change: Change) -> None:
    if (change.sealed is not None) != (space is not None and change.keeps is None):
        raise Malformed("New private text must be sealed, and nothing else may be.", check="S5")
    if space is None or change.sealed is None:
        return
    if change.sealed.epoch != space.grant.epoch or is_stale(state, space):
        raise out_of_date(space)


def out_of_date(space: SpaceRow) -> Conflict:
    return Conflict(
        f"The key of the private space of {space.grant.owner} is out of date.",
        "As its owner or the operator, run: memvouch keys refresh",
        check="S6",
    )


def is_stale(state: State, space: SpaceRow) -> bool:
    """Whether its key was wrapped to one since retired. Nothing new may be sealed under it."""
    agents = map(state.agent, (OPERATOR, *space.grant.members()))
    return any(agent is None or agent.entries[-1] >= space.seen for agent in agents)

"""Sharing a private space."""

import builtins

from memvouch.handle import Handle
from memvouch.identity.names import agent_name
from memvouch.identity.retractions import note_retraction
from memvouch.identity.spaces import Grantees, grantees_of
from memvouch.results import Space
from memvouch_protocol.errors import Denied, Malformed, NotFound
from memvouch_protocol.events import OPERATOR
from memvouch_protocol.state import SPACE_PREFIX, SpaceRow


class Grants:
    """`client.grants`. The space is the agent's own; the operator may name any `owner`."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def add(self, agent: str, *, write: bool = False, owner: str | None = None) -> Space:
        """Let an agent read the whole space, old memories included, and with `write` change it."""
        name, owner, now = self._parties(agent, owner)
        if not self._handle.spaces.is_active(name):
            raise NotFound(f"{name} has been revoked, or has expired.")
        if now.get(name) != write:
            entry = self._handle.spaces.share(
                owner, self._handle.author(), lambda grantees: {**grantees, name: bool(write)}
            )
            if now.get(name):
                note_retraction(self._handle, entry)
        return self._space(owner)

    def revoke(self, agent: str, *, owner: str | None = None) -> Space:
        """End a grant. The space gets a new key, which that agent is not given."""
        name, owner, now = self._parties(agent, owner)
        if name in now:
            entry = self._handle.spaces.share(
                owner, self._handle.author(), lambda was: {n: was[n] for n in was if n != name}
            )
            note_retraction(self._handle, entry)
        return self._space(owner)

    def list(self) -> builtins.list[Space]:
        """Every private space and who shares it, which is no secret: the log says so."""
        self._handle.catch_up()
        rows = (row for _, row in self._handle.store.rows(SPACE_PREFIX))
        return [_describe(row) for row in rows if isinstance(row, SpaceRow) and not row.gone]

    def _parties(self, agent: str, owner: str | None) -> tuple[str, str, Grantees]:
        handle = self._handle
        handle.catch_up()
        name, owner = agent_name(agent), agent_name(owner or handle.agent)
        if handle.agent not in (owner, OPERATOR):
            raise Denied(f"Only {owner} or the operator may share the private space of {owner}.")
        if name in (owner, OPERATOR):
            raise Malformed(f"{name} can always open the private space of {owner}.")
        handle.enrolled(name)
        handle.enrolled(owner)
        space = handle.store.state.space(owner)
        return name, owner, {} if space is None else grantees_of(space.grant)

    def _space(self, owner: str) -> Space:
        row = self._handle.store.state.space(owner)
        return Space(owner, [], [], None) if row is None else _describe(row)


def _describe(row: SpaceRow) -> Space:
    return Space(row.grant.owner, [*row.grant.readers], [*row.grant.writers], row.entry)

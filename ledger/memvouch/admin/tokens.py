"""Tokens, for hosts that cannot sign. The server signs for them, and the log says so."""

import builtins
from datetime import timedelta

from msgspec import Struct

from memvouch.admin.agents import Agents
from memvouch.handle import Handle
from memvouch.identity.keyfiles import holder
from memvouch.identity.names import agent_name
from memvouch.identity.tokens import TokenBoxes
from memvouch.results import AgentInfo
from memvouch_protocol.errors import Conflict, Denied, NotFound

TOKEN_ROLES = ("agent", "reader")


class Issued(Struct, frozen=True):
    token: str  # shown only now
    agent: str
    entry: int  # that enrolled the key which it unwraps
    replaced: bool  # the agent had a token, which has ended


class Tokens:
    """`client.tokens`. They are kept in the home that `memvouch serve` runs with."""

    def __init__(self, handle: Handle) -> None:
        handle.require_local("Managing tokens")
        self._handle = handle
        self._agents = Agents(handle, custody="server")
        self._boxes = TokenBoxes(handle.keys)

    def new(
        self, agent: str, *, role: str | None = None, expires: timedelta | None = None
    ) -> Issued:
        """Enrol an agent whose key only this token unwraps, or give an enrolled one such a key."""
        handle, name = self._handle, agent_name(agent)
        before = self._agents.show(name) if handle.store.state.agent(name) else None
        if (role or (before.role if before else "agent")) not in TOKEN_ROLES:
            raise Denied(
                "Only an agent or a reader may have a token.",
                "Those who govern sign for themselves.",
            )
        if before is None:
            after = self._agents.add(name, role=role or "agent", expires=expires)
        elif before.custody == "agent" or role not in (None, before.role) or expires:
            raise Conflict(
                f"{name} is enrolled already, with a key of its own or on other terms.",
                "Make the token for a new name.",
            )
        elif before.status == "expired":
            raise Denied(f"{name} has expired.", "Make the token for a new name.")
        else:
            after = self._agents.rotate(name)
        identity, replaced = handle.author(name).identity, self._boxes.has(name)
        token = self._boxes.issue(name, identity)
        if before is None or before.key_file is None:  # else it goes on working here as it did
            handle.keys.discard(holder(name), identity.sign_key)
        return Issued(token, name, after.entry, replaced)

    def list(self) -> builtins.list[AgentInfo]:
        """The agents that have one."""
        held = (agent for agent in self._agents.list() if agent.custody == "server")
        return [agent for agent in held if self._boxes.has(agent.name)]

    def revoke(self, agent: str) -> AgentInfo:
        """End an agent's token at once. The agent stays, and can be given another."""
        found = self._agents.show(agent)
        if not self._boxes.has(found.name):
            raise NotFound(f"{found.name} has no token.", "`memvouch token list` shows who has.")
        self._boxes.destroy(found.name)
        return found

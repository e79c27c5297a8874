"""Enrolling agents, replacing their keys, and retiring them."""

import builtins
import os
from datetime import timedelta
from typing import get_args

from msgspec.structs import replace

from memvouch.admin.keys import refresh_spaces
from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.identity.keyfiles import KeyFolder, holder, new_identity
from memvouch.identity.names import agent_name
from memvouch.identity.recovery import read_public_key, spell_public_key
from memvouch.identity.retractions import note_retraction
from memvouch.log.signing import Author, Statement
from memvouch.results import AgentInfo, MadeKey, Removal
from memvouch.system import clock
from memvouch.views.scrubbing import finish_erasing
from memvouch_protocol.errors import Conflict, Denied, Malformed, MemvouchError, NotFound
from memvouch_protocol.events import OPERATOR, Agent, Custody, Erase, Role
from memvouch_protocol.ids import label_hash
from memvouch_protocol.keys import PublicKeys
from memvouch_protocol.limits import MAX_INTEGER
from memvouch_protocol.state import AGENT_PREFIX, AgentRow, member_key
from memvouch_verifier.trust import parse_ledger_id

ROLES = {role: role for role in get_args(Role) if role != "operator"}
_GOVERNING = ("reviewer", "moderator")  # a coding agent with a shell must not be able to be one


class Agents:
    """`client.agents`. The operator signs, unless the client is a registrar's."""

    def __init__(self, handle: Handle, custody: Custody = "sponsor") -> None:
        self._handle = handle
        self._custody = custody  # of the keys that it makes

    def add(
        self,
        name: str,
        *,
        role: str = "agent",
        seat: str | None = None,
        expires: timedelta | None = None,
        key: str | None = None,
    ) -> AgentInfo:
        """Enrol an agent. Its new key is kept in this home, unless it gives its own public `key`.

        The key of a reviewer or a moderator is locked with the operator's passphrase.
        """
        handle, name = self._handle, agent_name(name)
        handle.catch_up()
        if role not in ROLES:
            raise Malformed(f"{role!r:.40} is not a role.", f"Choose from: {', '.join(ROLES)}.")
        if expires is not None and expires <= timedelta():
            raise Malformed("An agent must expire in the future.", "Give a length of time.")
        given = None if key is None else read_public_key(key)
        if handle.store.state.agent(name) is not None:
            raise Conflict(
                f"The name {name} is taken, and a name is never used again.", "Choose another name."
            )
        sponsor = self._sponsor()
        own = handle.enrolled(sponsor.name).enrolment
        terms = replace(
            own,
            role=ROLES[role],
            seat=label_hash(handle.ledger, "seat", seat) if seat else own.seat,
            expires=expires
            and min(clock.now() + expires // timedelta(milliseconds=1), MAX_INTEGER),
        )
        self._enrol(Agent("add", name, terms), given, sponsor)
        return self.show(name)

    def rotate(self, name: str, *, key: str | None = None) -> AgentInfo:
        """Give an agent a new key. What the old one signed stays valid, and it signs no more."""
        handle, (name, row) = self._handle, self._active(name)
        given = None if key is None else read_public_key(key)
        sponsor = self._sponsor()
        if sponsor.name != OPERATOR and any(handle.store.rows(member_key(name))):
            raise Denied(
                f"{name} has private memory, which a registrar cannot hand on to a new key.",
                "Act as the operator.",
            )
        entry = self._enrol(Agent("rotate", name, row.enrolment), given, sponsor)
        self._retired(name, row, entry, sponsor)
        return self.show(name)

    def revoke(self, name: str) -> AgentInfo:
        """Retire an agent for good. All that it wrote stays, its private space included."""
        name, row = self._known(name)
        if not row.revoked:
            self._active(name)
            sponsor = self._sponsor()
            body = Statement(Agent("revoke", name))
            self._retired(
                name, row, self._handle.append(self._handle.log(), [body], sponsor)[0], sponsor
            )
        return self.show(name)

    def remove(self, name: str, *, apply: bool = False) -> Removal:
        """With `apply`, revoke an agent and erase its private space. What it shared stays."""
        handle, (name, row) = self._handle, self._known(name)
        if not row.revoked:
            self._active(name)
        space = handle.store.state.space(name)
        has_space = space is not None and not space.gone
        memories = sum(1 for _ in handle.log().everything(f"{name}/".encode())) if has_space else 0
        if not apply:
            return Removal(name, memories, False, None)
        operator = handle.author(OPERATOR) if has_space else None
        entry = self.revoke(name).entry
        if operator is not None:
            [entry] = handle.append(handle.log(), [Statement(Erase(spaces=(name,)))], operator)
            note_retraction(handle, entry)
        finish_erasing(handle)
        return Removal(name, memories, True, entry)

    def list(self) -> builtins.list[AgentInfo]:
        self._handle.catch_up()
        rows = self._handle.store.rows(AGENT_PREFIX)
        agents = [(key.removeprefix(AGENT_PREFIX).decode(), row) for key, row in rows]
        return [self._described(name, row) for name, row in agents if isinstance(row, AgentRow)]

    def show(self, name: str) -> AgentInfo:
        return self._described(*self._known(name))

    def _described(self, name: str, row: AgentRow) -> AgentInfo:
        handle, log = self._handle, self._handle.checker.latest()
        enrolled = row.entries[-2 if row.revoked else -1]
        enrolment = log.keyring.enrolment(name, enrolled + 1)
        expired = enrolment.expires is not None and enrolment.expires <= clock.now()
        key_file = handle.keys.find(holder(name), enrolment.keys.sign)
        return AgentInfo(
            name=name,
            role=enrolment.role,
            key=enrolment.keys.sign.hex(),
            entry=row.entries[-1],
            status="revoked" if row.revoked else "expired" if expired else "active",
            sponsor=row.enrolled_by,
            custody=enrolment.custody,
            seat=enrolment.seat.hex() if enrolment.seat else None,
            expires=enrolment.expires,
            key_file=str(key_file) if key_file else None,
        )

    def _known(self, typed: str) -> tuple[str, AgentRow]:
        self._handle.catch_up()
        name = agent_name(typed)
        row = self._handle.store.state.agent(name)
        if row is None:
            raise NotFound(f"There is no agent named {name}.", "`memvouch agent list` shows them.")
        return name, row

    def _active(self, typed: str) -> tuple[str, AgentRow]:
        name, row = self._known(typed)
        if name == OPERATOR:
            raise Denied(
                "A ledger always has its operator.",
                "To replace its key, run `memvouch keys replace operator`.",
            )
        if row.revoked:
            raise NotFound(f"{name} has been revoked.", "Enrol a new agent under another name.")
        return name, row

    def _sponsor(self) -> Author:
        handle = self._handle
        named = handle.named_agent and handle.store.state.agent(handle.named_agent)
        return handle.author(None if named and named.enrolment.role == "registrar" else OPERATOR)

    def _enrol(self, body: Agent, given: PublicKeys | None, sponsor: Author) -> int:
        handle, terms = self._handle, body.enrolment
        assert terms is not None
        if given is not None:
            terms = replace(terms, keys=given, custody="agent")
        else:
            # The key is saved first, so that no agent is ever enrolled with one that nobody holds.
            identity = new_identity()
            lock = handle.unlocked_with.get(OPERATOR) if terms.role in _GOVERNING else None
            handle.keys.save(holder(body.name), identity, lock)
            terms = replace(terms, keys=identity.public(), custody=self._custody)
        try:
            return handle.append(
                handle.log(), [Statement(replace(body, enrolment=terms))], sponsor
            )[0]
        except MemvouchError as refusal:
            if given is None and refusal.check:  # the rules refused it, so it cannot have landed
                handle.keys.discard(holder(body.name), terms.keys.sign)
            raise

    def _retired(self, name: str, before: AgentRow, entry: int, sponsor: Author) -> None:
        handle = self._handle
        note_retraction(handle, entry)
        if sponsor.name == OPERATOR:
            refresh_spaces(handle, sponsor)
        handle.keys.discard(holder(name), before.enrolment.keys.sign)


def make_key(name: str, *, trust: str, home: str | os.PathLike[str] | None = None) -> MadeKey:
    """Make an agent's key for the ledger whose id is `trust`. Only its public part need leave."""
    name, identity = agent_name(name), new_identity()
    keys = KeyFolder(Home(home), parse_ledger_id(trust))
    path = keys.save(holder(name), identity)
    keys.set_everyday_agent(name)
    return MadeKey(name, spell_public_key(identity.public()), str(path))

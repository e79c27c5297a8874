"""The private spaces that an agent can open, and starting a new epoch in one."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from memvouch.identity.sealing import SpaceKeys, Unreadable
from memvouch.log.checked import Erased
from memvouch.log.signing import Author, Statement
from memvouch.log.store import REPLAY_HINT
from memvouch.notices import notify
from memvouch.system import clock
from memvouch_protocol.blobs import commitment
from memvouch_protocol.errors import Conflict, Denied, NotFound, Tampered
from memvouch_protocol.events import OPERATOR, Grant, GrantEvent
from memvouch_protocol.limits import MAX_INTEGER
from memvouch_protocol.rules.spaces import accessible, is_stale, out_of_date
from memvouch_protocol.state import SpaceRow, member_key

if TYPE_CHECKING:
    from memvouch.handle import Handle

Grantees = dict[str, bool]
"""Who shares a space besides its owner, and whether each may write."""


def grantees_of(grant: Grant) -> Grantees:
    return dict.fromkeys(grant.readers, False) | dict.fromkeys(grant.writers, True)


class Spaces:
    def __init__(self, handle: "Handle") -> None:
        self._handle = handle
        self._state = handle.store.state
        self._opened: dict[str, tuple[Grant, SpaceKeys]] = {}

    def readable(self) -> list[str]:
        """The owners of the spaces that the agent belongs to: that of its person first."""
        try:
            agent = self._handle.agent
        except NotFound:  # a visitor with no keys, who can still peek at what is shared
            return []
        prefix = member_key(agent)
        owners = [key.removeprefix(prefix).decode() for key, _ in self._handle.store.rows(prefix)]
        return sorted(filter(self._opens, owners), key=lambda owner: owner != self._handle.person)

    def _opens(self, owner: str) -> bool:
        """Anyone may grant to anyone, so a spoilt grant must not stop its grantee's other reads."""
        if owner != self._handle.agent:
            self._handle.author()
            try:
                self.keys(owner)
            except (Denied, Unreadable) as error:
                notify(f"{error.message} It is left out.")
                return False
        return True

    def keys(self, owner: str, author: Author | None = None) -> SpaceKeys:
        return self._open(owner, author)[1]

    def _open(self, owner: str, author: Author | None) -> tuple[Grant, SpaceKeys]:
        handle = self._handle
        while True:
            name = author.name if author else handle.agent
            space = accessible(self._state, name, owner, to_write=False)
            if (opened := self._opened.get(owner)) and opened[0] == space.grant:
                return opened
            log = handle.log()
            event = log.entry(space.entry).event
            if (
                not isinstance(event, GrantEvent)
                or event.body != space.grant
                or space.grant.owner != owner
            ):
                raise Tampered(
                    f"The state table does not agree with entry {space.entry}.", REPLAY_HINT
                )
            try:
                blob = log.stored_blob(space.entry, 0, event.body)
            except Erased:  # by a newer grant, just now
                continue
            identity = (author or handle.author()).identity
            try:  # its key may have been replaced since the grant
                identity = handle.identity_at(name, event.seen.size, identity)
                keys = SpaceKeys.unwrap(handle.ledger, event.body, blob, name, identity)
            except (Denied, NotFound):
                if self._state.space(owner) == space:
                    raise
                continue  # the old key was deleted, once a newer grant had made it needless
            self._opened[owner] = event.body, keys
            return event.body, keys

    def for_writing(self, owner: str) -> SpaceKeys:
        """The keys to seal with. A space is opened, or given a new epoch, when that is due."""
        agent = self._handle.agent
        if agent in (owner, OPERATOR):
            self.refresh(owner, self._handle.author())
        space = accessible(self._state, agent, owner, to_write=True)
        if agent not in (owner, OPERATOR) and is_stale(self._state, space):
            raise out_of_date(space)
        return self.keys(owner)

    def refresh(self, owner: str, author: Author) -> int | None:
        space = self._state.space(owner)
        if space is not None and (space.gone or not self._is_due(space)):
            return None
        return self.share(owner, author, lambda grantees: grantees)

    def _is_due(self, space: SpaceRow) -> bool:
        """No entry marks an expiry, yet an expired grantee must not open what comes after."""
        grantees = grantees_of(space.grant)
        return is_stale(self._state, space) or not all(map(self.is_active, grantees))

    def share(self, owner: str, author: Author, edit: Callable[[Grantees], Grantees]) -> int:
        """Start an epoch for the grantees that `edit` leaves. Retired agents drop out."""
        while True:
            try:
                return self._grant(owner, author, edit)
            except Conflict as conflict:
                if conflict.check not in ("S3", "E8"):
                    raise

    def is_active(self, name: str) -> bool:
        agent = self._handle.enrolled(name)
        return not agent.revoked and clock.now() < (agent.enrolment.expires or MAX_INTEGER)

    def _grant(self, owner: str, author: Author, edit: Callable[[Grantees], Grantees]) -> int:
        handle = self._handle
        if self._state.space(owner) is None:
            before, keys = {}, SpaceKeys.new(handle.ledger, owner)
        else:
            grant, old = self._open(owner, author)
            before, keys = grantees_of(grant), old.next_epoch()
        log = handle.log()
        grantees = edit({n: may for n, may in before.items() if self.is_active(n)})
        # The keys come from signed entries: the state table could name anyone's.
        box_keys = {
            name: log.keyring.enrolment(name, log.size).keys.box
            for name in (OPERATOR, owner, *grantees)
            if not handle.enrolled(name).revoked
        }
        key, blob = keys.wrap(box_keys)
        readers = tuple(sorted(name for name, writes in grantees.items() if not writes))
        writers = tuple(sorted(name for name, writes in grantees.items() if writes))
        body = Grant(owner, keys.epoch, key, commitment(blob), readers, writers)
        # The rules take `seen` to say whose keys the wraps are for, so it must be this very log.
        return handle.append(log, [Statement(body, [blob])], author, only_as_seen=True)[0]

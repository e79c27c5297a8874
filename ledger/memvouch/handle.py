"""An open ledger and the agent acting on it: what every feature is a function of."""

import os
from collections.abc import Sequence
from copy import copy
from functools import cache, cached_property
from threading import Event
from typing import TYPE_CHECKING

from memvouch.identity.home import Home
from memvouch.identity.keyfiles import LOG, KeyFolder, Passphrase, holder, unlock
from memvouch.identity.names import agent_name
from memvouch.identity.pins import NoPin, PinFile, mounted_pin
from memvouch.identity.spaces import Spaces
from memvouch.location import Location
from memvouch.log.checked import CheckedLog
from memvouch.log.checker import Checker
from memvouch.log.sequencer import Group, Outcome, Sequencer
from memvouch.log.signing import Author, Statement
from memvouch.log.store import Store
from memvouch.notices import notify
from memvouch.views.catalog import Catalog
from memvouch.views.private_catalog import PrivateCatalog
from memvouch.views.refresher import Refresher
from memvouch_protocol.errors import Conflict, Denied, MemvouchError, NotFound, Unavailable
from memvouch_protocol.events import OPERATOR
from memvouch_protocol.ids import label_hash
from memvouch_protocol.keys import Identity
from memvouch_protocol.state import AgentRow
from memvouch_verifier.trust import trusted_genesis

if TYPE_CHECKING:
    from memvouch.lineage.index import LineageView, Links
    from memvouch.remote.mirror import Mirror
    from memvouch.semantic.embedder import Embedder
    from memvouch.views.files import FileView
    from memvouch_verifier.follower import Progress

# Few writers pay for the lineage view, and on a bad day it has little to catch up with.
_LINEAGE_EVERY = 4096  # entries
SEMANTIC_CHOICE = "semantic.json"  # in the home, while semantic search is on


class Handle:
    def __init__(
        self,
        location: Location,
        home: Home,
        agent: str | None,
        run: str | None,
        passphrase: Passphrase,
        *,
        pinned: bool = True,
    ) -> None:
        self.location = location
        self.home = home
        self.embedder: Embedder | None = None  # the user's own, in place of the home's model
        self.named_agent = agent_name(agent) if agent else None
        self._passphrase = passphrase
        self._authors: dict[str, Author] = {}
        self.unlocked_with: dict[str, str | None] = {}
        self._private_catalogs: dict[str, PrivateCatalog] = {}
        self._closed = Event()
        self._is_borrowed = False
        self.mirror = self._open_mirror()
        self.store = Store.acquire(location.log)
        try:
            self.spaces = Spaces(self)
            pins = PinFile(home.pin(location.named)) if pinned else NoPin()
            self.checker = Checker(self.store, pins, self.spaces.keys)
            log = self.checker.latest()
            if self.mirror is not None:
                trusted_genesis(log.entry(0), self.mirror.ledger)
            if pinned and (mounted := mounted_pin(home)):
                self.checker.check_pin(mounted, log, log.keyring)
        except BaseException:
            self.store.release()
            raise
        self.ledger = self.checker.ledger
        self.keys = KeyFolder(home, self.ledger)
        self.named_agent = self.named_agent and self.keys.meant_by(self.named_agent)
        self.run = self._run_named(run)
        self.catalog = Catalog(None if self.read_only else location.views, self.checker)
        self.refresher = Refresher("Markdown files", lambda: self.read_only or self.files.refresh())
        self._tracer = Refresher("lineage tables", lambda: self.lineage.links())
        self._finish_any_erasure()

    def _open_mirror(self) -> "Mirror | None":
        if (server := self.location.server) is None:
            return None
        from memvouch.remote.mirror import Mirror

        if callable(self._passphrase):  # one key may be needed both to ask and to sign
            self._passphrase = cache(self._passphrase)
        mirror = Mirror(self.location, server, self.home, self.named_agent, self._passphrase)
        mirror.create()
        return mirror

    def in_run(self, label: str | None) -> "Handle":
        """The same agent in another run. It shares all that is open, and ends when this does."""
        _ = self.agent, self.files, self.lineage, self.sequencer  # made now, so as to be shared
        other = copy(self)
        other.run, other._is_borrowed = self._run_named(label), True
        return other

    def _run_named(self, label: str | None) -> bytes | None:
        return os.urandom(16) if label is None else self.run_id(label)

    def run_id(self, label: str) -> bytes | None:
        return label_hash(self.ledger, "run", label) if label else None

    @property
    def read_only(self) -> bool:
        return self.store.environment.read_only

    @property
    def is_semantic(self) -> bool:
        return self.embedder is not None or (self.home.folder / SEMANTIC_CHOICE).exists()

    @cached_property
    def agent(self) -> str:
        return self.named_agent or agent_name(self.keys.everyday_agent())

    @cached_property
    def person(self) -> str:
        """Whose private space is this agent's default: its own, unless it is somebody's tool."""
        return self.keys.person_of(self.agent) or self.agent

    @cached_property
    def files(self) -> "FileView":
        from memvouch.views.files import FileView

        return FileView(self.location, self.catalog)

    @cached_property
    def lineage(self) -> "LineageView":
        from memvouch.lineage.index import LineageView

        return LineageView(None if self.read_only else self.location.views, self.checker)

    def links(self, progress: "Progress | None" = None) -> "Links":
        self.catch_up()
        return self.lineage.links(progress)

    @cached_property
    def sequencer(self) -> Sequencer:
        return Sequencer(self.store, cache(lambda key: unlock(self.keys.require(LOG, key))[0]))

    def catalog_of(self, owner: str | None) -> Catalog:
        if owner is None:
            return self.catalog
        if owner not in self._private_catalogs:
            self._private_catalogs[owner] = PrivateCatalog(self.location.views, self.checker, owner)
        return self._private_catalogs[owner]

    def require_open(self) -> None:
        if self._closed.is_set():
            raise Unavailable("This client is closed.", "Open the ledger again.")

    def require_local(self, deed: str) -> None:
        if self.mirror is not None:
            raise Denied(f"{deed} cannot be done from afar.", "Run this on the server's machine.")

    def catch_up(self) -> None:
        """After this, the state is as new as the ledger's. Only a mirror can be behind."""
        self.require_open()
        if self.mirror and (new := self.mirror.pull(self.store, self.checker.keyring.origins)):
            self._took_in(new.start)

    def log(self) -> CheckedLog:
        self.catch_up()
        return self.checker.latest()

    def enrolled(self, name: str) -> AgentRow:
        self.require_open()
        if (row := self.store.state.agent(name)) is None:
            self.catch_up()
            row = self.store.state.agent(name)
        if row is None:
            raise Denied(
                f"{name} is not an agent of this ledger.",
                f"Enrol it with: memvouch agent add {name}",
            )
        return row

    def moderates(self) -> bool:
        """Whether this agent is one that may look into quarantine."""
        return self.enrolled(self.agent).enrolment.role in ("reviewer", "moderator", "operator")

    def author(self, name: str | None = None) -> Author:
        """An agent with its key at hand: the handle's own, unless another is named."""
        name = name or self.agent
        key = self.enrolled(name).enrolment.keys.sign
        if name not in self._authors or self._authors[name].identity.sign_key != key:
            self.log()  # if it is the ledger that has changed, say so
            try:
                path = self.keys.require(holder(name), key)
                identity, self.unlocked_with[name] = unlock(path, self._passphrase)
            except MemvouchError as error:
                if self._is_current(name, key):
                    raise self._not_held(name, error) from None
                return self.author(name)  # it was rotated just now
            self.act_as(name, identity)
        return self._authors[name]._replace(run=self.run)

    def _not_held(self, name: str, error: MemvouchError) -> MemvouchError:
        """A key that this home never had is not missing."""
        if isinstance(error, NotFound) and self.enrolled(name).enrolment.custody == "server":
            return Denied(f"{name} acts only through its token.", "Use the server's routes or MCP.")
        if isinstance(error, NotFound) and self.mirror and name == OPERATOR:
            return Denied(
                "This needs the operator's key, which you do not hold.", "Ask for it to be done."
            )
        return error

    def _is_current(self, name: str, key: bytes) -> bool:
        return self.enrolled(name).enrolment.keys.sign == key

    def act_as(self, name: str, identity: Identity) -> None:
        self._authors[name] = Author(self.ledger, name, identity)

    def identity_at(self, name: str, size: int, present: Identity) -> Identity:
        """The key that an agent had when the log was that long, if this user still holds it."""
        key = self.checker.keyring.enrolment(name, size).keys.sign
        path = None if key == present.sign_key else self.keys.find(holder(name), key)
        return (
            unlock(path, self.unlocked_with.get(name) or self._passphrase)[0] if path else present
        )

    def append(
        self,
        log: CheckedLog,
        statements: Sequence[Statement],
        author: Author | None = None,
        *,
        only_as_seen: bool = False,
    ) -> range:
        """Sign, having seen `log`, and append durably. Several statements make one group.

        If `log` has become too old to sign on, they are signed on a newer one, unless they hold
        `only_as_seen`.
        """
        author = author or self.author()
        while True:
            [outcome] = self.append_each(log, [statements], author)
            if isinstance(outcome, range):
                return outcome
            is_late = isinstance(outcome, Conflict) and outcome.check == "E8"
            if is_late and not only_as_seen and self.log().seen != log.seen:
                log = self.log()  # it slept, the clock jumped, or an era began
            elif not self._is_current(author.name, author.identity.sign_key):
                author = self.author(author.name)  # rotated just now: go on with the new key
            else:
                raise outcome

    def append_each(
        self, log: CheckedLog, groups: Sequence[Sequence[Statement]], author: Author | None = None
    ) -> list[Outcome]:
        """Append groups that stand or fall separately, in one commit."""
        author = author or self.author()
        signed = [author.sign(log.seen, statements) for statements in groups]
        if self.mirror is not None:
            self.mirror.access.signers[author.name] = author.identity
            outcomes = self.mirror.submit(self.store, self.checker.keyring.origins, signed)
            self._took_in(log.size)
            return outcomes
        outcomes = self.sequencer.submit(signed, own_key=author.identity.sign_key)
        if any(isinstance(outcome, range) for outcome in outcomes):
            # The pin moves before the write is acknowledged.
            self.checker.appended(end := self.sequencer.end)
            self._trace_if_due(log.size, end.frontier.size)
            if end.erasing:
                self._finish_any_erasure()
        return outcomes

    def submit(self, groups: Sequence[Group]) -> list[Outcome]:
        """For a server: append what others have signed. The views are left to catch up."""
        outcomes = self.sequencer.submit(groups)
        if any(isinstance(outcome, range) for outcome in outcomes):
            self.checker.appended(self.sequencer.end)
            self._finish_any_erasure()
        return outcomes

    def _took_in(self, start: int) -> None:
        """Entries from elsewhere have been stored, of which nothing is known beforehand."""
        self._trace_if_due(start, self.checker.latest().size)
        self._finish_any_erasure()
        self.refresher.soon()

    def _trace_if_due(self, before: int, size: int) -> None:
        if size // _LINEAGE_EVERY > before // _LINEAGE_EVERY:
            self._tracer.soon()

    def _finish_any_erasure(self) -> None:
        tip = self.store.tip()
        if self.read_only or not (tip.to_zero or tip.to_scrub):
            return
        from memvouch.views.scrubbing import finish_erasing

        try:
            finish_erasing(self)
        except MemvouchError as error:  # whatever this caller asked for is not held up by it
            notify(f"An erasure is not finished. {error.message} {error.hint}")

    def _files_lag(self) -> bool:
        """They may, though this handle wrote nothing: a writer can die before it refreshes them."""
        try:
            return not self.read_only and self.catalog.has_stale_pages()
        except MemvouchError:  # it is reported by whichever call needs the damaged part
            return False

    def close(self, *, refresh: bool = True) -> None:
        if not (self._is_borrowed or self._closed.is_set()):
            try:
                self.refresher.finish(due=refresh and self._files_lag())
                self._tracer.finish()
            finally:
                self._closed.set()
                views = self.catalog, *self._private_catalogs.values(), vars(self).get("lineage")
                for view in filter(None, views):
                    view.database.close()
                self.store.release()
                if self.mirror is not None:
                    self.mirror.connection.close()

"""An open ledger and the agent acting on it: what every feature is a function of."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from memvouch.identity.home import Home
from memvouch.identity.keyfiles import KeyFolder, Passphrase
from memvouch.identity.names import agent_name
from memvouch.identity.pins import PinFile
from memvouch.location import Location
from memvouch.log.checked import CheckedLog, Checker
from memvouch.log.sequencer import Outcome, Sequencer
from memvouch.log.signing import Author, Statement
from memvouch.log.store import Store
from memvouch.views.catalog import Catalog
from memvouch.views.refresher import Refresher
from memvouch_protocol.errors import Conflict, Denied, MemvouchError, Unavailable
from memvouch_protocol.ids import label_hash
from memvouch_protocol.state import AgentRow

if TYPE_CHECKING:
    from memvouch.views.files import FileView


class Handle:
    def __init__(
        self,
        location: Location,
        home: Home,
        agent: str | None,
        run: str | None,
        passphrase: Passphrase,
    ) -> None:
        self.location = location
        self.home = home
        self._agent = agent_name(agent) if agent else None
        self._passphrase = passphrase
        self._authors: dict[str, Author] = {}
        self._closed = False
        self.store = Store.acquire(location.log)
        try:
            self.checker = Checker(self.store, PinFile(home.pin(location.named)))
            self.checker.latest()
        except BaseException:
            self.store.release()
            raise
        self.ledger = self.checker.ledger
        self.keys = KeyFolder(home, self.ledger)
        self.run = os.urandom(16) if run is None else self.run_id(run)
        self.catalog = Catalog(None if self.read_only else location.views, self.checker)
        self.refresher = Refresher(lambda: self.read_only or self.files.refresh())

    def run_id(self, label: str) -> bytes | None:
        return label_hash(self.ledger, "run", label) if label else None

    @property
    def read_only(self) -> bool:
        return self.store.environment.read_only

    @cached_property
    def agent(self) -> str:
        return self._agent or agent_name(self.keys.everyday_agent())

    @cached_property
    def files(self) -> "FileView":
        from memvouch.views.files import FileView

        return FileView(self.location, self.catalog)

    @cached_property
    def sequencer(self) -> Sequencer:
        return Sequencer(self.store, self.keys.load(self.keys.log_key))

    def require_open(self) -> None:
        if self._closed:
            raise Unavailable("This client is closed.", "Open the ledger again.")

    def log(self) -> CheckedLog:
        self.require_open()
        return self.checker.latest()

    def enrolled(self, name: str) -> AgentRow:
        self.require_open()
        row = self.store.state.agent(name)
        if row is None:
            raise Denied(
                f"{name} is not an agent of this ledger.",
                f"Enrol it with: memvouch agent add {name}",
            )
        return row

    def author(self, name: str | None = None) -> Author:
        """An agent with its key at hand: the handle's own, unless another is named."""
        name = name or self.agent
        if name not in self._authors:
            self.enrolled(name)
            identity = self.keys.load(self.keys.agent_key(name), self._passphrase)
            self._authors[name] = Author(self.ledger, name, identity, self.run)
        return self._authors[name]

    def append(
        self, log: CheckedLog, statements: Sequence[Statement], author: Author | None = None
    ) -> range:
        """Sign, having seen `log`, and append durably. Several statements make one group."""
        [outcome] = self.append_each(log, [statements], author)
        if isinstance(outcome, Conflict) and outcome.check == "E8":  # slept, or the clock jumped
            [outcome] = self.append_each(self.log(), [statements], author)
        if not isinstance(outcome, range):
            raise outcome
        return outcome

    def append_each(
        self, log: CheckedLog, groups: Sequence[Sequence[Statement]], author: Author | None = None
    ) -> list[Outcome]:
        """Append groups that stand or fall separately, in one commit."""
        author = author or self.author()
        signed = [author.sign(log.seen, statements) for statements in groups]
        outcomes = self.sequencer.submit(signed, own_key=author.identity.sign_key)
        if any(isinstance(outcome, range) for outcome in outcomes):
            # The pin moves before the write is acknowledged.
            self.checker.appended(self.sequencer.end)
        return outcomes

    def _files_lag(self) -> bool:
        """They may, though this handle wrote nothing: a writer can die before it refreshes them."""
        try:
            return not self.read_only and self.catalog.has_stale_pages()
        except MemvouchError:  # it is reported by whichever call needs the damaged part
            return False

    def close(self) -> None:
        if not self._closed:
            try:
                self.refresher.finish(due=self._files_lag())
            finally:
                self._closed = True
                self.catalog.database.close()
                self.store.release()

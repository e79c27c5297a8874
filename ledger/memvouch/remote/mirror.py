"""The transport beneath a remote ledger: fetch and verify its log, and hand in signed events."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import msgspec

from memvouch.identity.home import Home
from memvouch.identity.keyfiles import Passphrase
from memvouch.identity.pins import PinFile
from memvouch.location import Location, Server
from memvouch.log.following import follow
from memvouch.log.pack import PACK_FILE
from memvouch.log.paging import Page
from memvouch.log.sequencer import Group, Outcome
from memvouch.log.store import Store
from memvouch.remote.access import Access, known_ledger
from memvouch.remote.connection import BRIEFLY, PATIENTLY, Connection
from memvouch.remote.wire import Outcomes, Placed, SignedEvent, Submission
from memvouch.system.files import create_file, make_folder, reporting, sync_folder
from memvouch_protocol.checkpoints import claimed_checkpoint
from memvouch_protocol.errors import Malformed, Tampered, Unavailable, Untrusted
from memvouch_protocol.events import decode_entry
from memvouch_protocol.limits import MAX_PAGE_BYTES, MAX_REQUEST_BYTES, MAX_REQUEST_GROUPS, MIB

_SENT_TOGETHER = 8 * MIB


class Mirror:
    def __init__(
        self,
        location: Location,
        server: Server,
        home: Home,
        agent: str | None,
        passphrase: Passphrase,
    ) -> None:
        self._location = location
        self.connection = Connection(server.url)
        pin = None if server.trust else PinFile(home.pin(location.named)).load()
        self.ledger = server.trust or (pin.ledger if pin else known_ledger(self.connection, home))
        self.access = Access(self.connection, home, self.ledger, agent, passphrase, server.token)

    def create(self) -> None:
        """It appears in one rename, so it is never there in part."""
        if not self._location.log.is_dir():
            with self.fetched_anew() as staged, reporting("create the mirror"):
                try:
                    staged.rename(self._location.log)
                except OSError:
                    if not self._location.log.is_dir():  # or else another process was quicker
                        raise

    @contextmanager
    def fetched_anew(self) -> Iterator[Path]:
        first = self._page(0)
        staged = self._location.folder / f"fetching-{os.urandom(6).hex()}" / "log"
        try:
            with reporting("create the mirror"):
                make_folder(staged)
                create_file(staged / PACK_FILE, b"")
                store = Store(staged, create=True)
                try:
                    follow(store, self.ledger, 0, first, self._page)
                finally:
                    store.release()
                sync_folder(staged)
            yield staged
        finally:
            shutil.rmtree(staged.parent, ignore_errors=True)

    def pull(self, store: Store, origins: Sequence[str], patience: float = BRIEFLY) -> range:
        """Catch up, and give the entries that are new. `origins` are those of the eras so far."""
        store.environment.follow_path()
        note = store.tip().note
        size = claimed_checkpoint(note).size
        page = self._page(size, patience)
        if page.entries or page.checkpoint.encode() != note:
            try:
                follow(store, self.ledger, size, page, self._page)
            except Tampered:
                origin = page.checkpoint.partition("\n")[0]
                if origin in origins or not origin.startswith(f"{origins[0]}/"):
                    raise
                raise Untrusted(
                    "The server's log is in a new era, and lacks entries that you had seen.",
                    "If its operator has restored a backup, run `memvouch pin accept`.",
                ) from None
        return range(size, size + len(page.entries))

    def _page(self, start: int, patience: float = BRIEFLY) -> Page:
        ask = partial(self.connection.json, limit=MAX_PAGE_BYTES, patience=patience)
        return self.access.call(lambda authorise: ask(Page, f"/v1/log?start={start}", authorise))

    def submit(
        self, store: Store, origins: Sequence[str], groups: Sequence[Group]
    ) -> list[Outcome]:
        """An event that is sent again gives its first result, so a lost reply doubles nothing."""
        try:
            placed = [one for batch in _batches(groups) for one in self._post(batch)]
            self.pull(store, origins, PATIENTLY)
        except Unavailable as error:
            hint = "It may have landed all the same: `memvouch log` will show."
            raise Unavailable(error.message, hint) from None
        if len(placed) != len(groups):
            raise Tampered("The server did not answer for each event that it was sent.")
        return [_confirmed(store, group, one) for group, one in zip(groups, placed, strict=True)]

    def _post(self, groups: list[list[SignedEvent]]) -> list[Placed]:
        body = msgspec.json.encode(Submission(groups))
        if len(body) > MAX_REQUEST_BYTES:
            too_large = Malformed(
                f"The write takes {len(body):,} bytes, and a server takes {MAX_REQUEST_BYTES:,}.",
                "Split it, or make it on the server's machine.",
            )
            return [Placed.of(too_large)] * len(groups)
        ask = partial(self.connection.json, body=body, limit=MAX_REQUEST_BYTES, patience=PATIENTLY)
        return self.access.call(lambda authorise: ask(Outcomes, "/v1/events", authorise)).outcomes


def _batches(groups: Sequence[Group]) -> Iterator[list[list[SignedEvent]]]:
    batch: list[list[SignedEvent]] = []
    size = 0
    for group in groups:
        more = sum(len(one.event) + sum(map(len, one.blobs)) for one in group)
        if batch and (size + more > _SENT_TOGETHER or len(batch) == MAX_REQUEST_GROUPS):
            yield batch
            batch, size = [], 0
        batch.append([SignedEvent(one.event, one.sig, [*one.blobs]) for one in group])
        size += more
    yield batch


def _confirmed(store: Store, group: Group, placed: Placed) -> Outcome:
    """A write is acknowledged only once it is in the mirror, under a signed checkpoint."""
    if placed.error is not None:
        return placed.error.error()
    if (start := placed.start) is not None:
        with suppress(Tampered):
            entries = range(start, start + len(group))
            found = (decode_entry(store.stored(index).data).sig for index in entries)
            if all(sig == signed.sig for sig, signed in zip(found, group, strict=True)):
                return entries
    raise Tampered(
        "The server acknowledged an event that its log does not hold.", "Do not rely on it."
    )

"""Extending a mirror by what a server sends. It takes in only what an audit would pass.

All the pages up to the server's checkpoint are one transaction, so a mirror always stands at a
checkpoint that the log signed, and a lie leaves it as it was.
"""

from collections.abc import Callable

from memvouch.log.environment import Transaction
from memvouch.log.paging import Page, PagedEntry
from memvouch.log.pending import PendingLog
from memvouch.log.sequencer import End, end_of
from memvouch.log.store import Store, Tables, Tip
from memvouch_protocol.blobs import Bringer
from memvouch_protocol.checkpoints import Checkpoint, LogKey, claimed_checkpoint, open_checkpoint
from memvouch_protocol.errors import MemvouchError, Tampered
from memvouch_protocol.events import decode_entry
from memvouch_protocol.merkle import Frontier
from memvouch_verifier.follower import check_blobs, check_excused, finding, forked
from memvouch_verifier.trust import trusted_genesis


def follow(
    store: Store, ledger: str, start: int, first: Page, fetch: Callable[[int], Page]
) -> None:
    """`first` was asked for when the mirror had `start` entries. Others may have added more."""

    def work(transaction: Transaction) -> None:
        store.environment.require_in_place()
        tables = Tables(transaction.get)
        tip, end = (
            (tables.tip(), end_of(tables)) if start else (Tip(b"", 0), End(b"", Frontier(), None))
        )
        store.pack.cut(tip.pack_length)
        log = PendingLog(transaction, store.pack, tip, end.frontier, end.last)
        intake, page, at = _Intake(ledger), first, start
        while not intake.take(log, page, at):
            tip = log.write(lambda *_: b"")  # never committed so: a signed tip follows, or an error
            log = PendingLog(transaction, store.pack, tip, log.frontier, log.last)
            page, at = fetch(log.size), log.size
        intake.finish(log, page)

    store.environment.write(work)


class _Intake:
    def __init__(self, ledger: str) -> None:
        self._ledger = ledger
        self._missing: list[tuple[int, Bringer]] = []
        self._taken = 0

    def take(self, log: PendingLog, page: Page, start: int) -> bool:
        """Whether the log has then reached the page's checkpoint."""
        size, before = _claimed(page).size, log.size
        # What was taken without a signature must not be left without one by a shorter checkpoint.
        if size < start + len(page.entries) or (self._taken and size <= start):
            raise Tampered(
                f"The server's log has gone back in time: it had {start + len(page.entries)} "
                f"entries, and now has {size}.",
                "Do not rely on it. Ask its operator what has happened.",
            )
        if size > start and not page.entries:
            raise Tampered("The server withholds entries that its checkpoint covers.", check="A3")
        for index, item in enumerate(page.entries[before - start :], before):
            try:
                self._append(log, item)
            except MemvouchError as error:
                raise finding(error, index) from None
        return log.size >= size

    def _append(self, log: PendingLog, item: PagedEntry) -> None:
        index, entry, blobs = log.size, decode_entry(item.entry), iter(item.blobs)
        if index == 0:
            trusted_genesis(entry, self._ledger)
        log.append_whole([(entry, item.blobs, None)])
        brought = check_blobs(log.state, entry, blobs)
        if next(blobs, None) is not None:
            raise Tampered("It came with a blob that it does not bring.", check="A4")
        self._missing += ((index, bringer) for bringer, blob in brought if not blob)
        self._taken += 1

    def finish(self, log: PendingLog, page: Page) -> None:
        note, claimed = page.checkpoint.encode(), _claimed(page)
        if not claimed.size or log.root(claimed.size) != claimed.root:
            raise forked(claimed.size)
        if log.state.group() is not None:
            raise Tampered("The checkpoint falls inside a group.", check="A5")
        for index, bringer in self._missing:
            check_excused(log.state, bringer, index)

        def seal(_: Checkpoint, key: LogKey) -> bytes:
            open_checkpoint(note, key)
            return note

        log.write(seal)


def _claimed(page: Page) -> Checkpoint:
    try:
        return claimed_checkpoint(page.checkpoint.encode())
    except MemvouchError as error:
        raise finding(error, None) from None

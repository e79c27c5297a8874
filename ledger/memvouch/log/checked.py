"""Reading the log without trusting the disk.

Whatever is served passes through here: a blob is checked against its entry, the entry against
its author's key and the checkpoint, and the checkpoint against the log key and the pin. The state
table only says where to look, so editing it can hide a memory but cannot forge one.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from memvouch.identity.sealing import Unreadable
from memvouch.log.store import REPLAY_HINT
from memvouch.notices import notify
from memvouch_protocol import merkle
from memvouch_protocol.blobs import Blob, Bringer, check_stored, is_excused, open_blob
from memvouch_protocol.checkpoints import Checkpoint, claimed_checkpoint
from memvouch_protocol.errors import Malformed, NotFound, Tampered, Unavailable
from memvouch_protocol.events import (
    Change,
    Entry,
    Place,
    ProposeEvent,
    Seen,
    Version,
    WriteEvent,
    decode_entry,
)
from memvouch_protocol.state import SLOT_PREFIX, Row, SlotRow
from memvouch_verifier.receipts import group_of
from memvouch_verifier.trust import Keyring

if TYPE_CHECKING:
    from memvouch.log.checker import Checker

AUDIT_HINT = "Run `memvouch audit` to see the extent of it, then restore a backup."


class Erased(Unavailable):
    """The text is gone for good, by order of an entry."""


class Held(NamedTuple):
    """One version of a memory, proved to be in the log."""

    version: int
    entry: Entry
    change: Change

    @property
    def as_version(self) -> Version:
        return self.change.at(self.version)


class CheckedLog:
    """The log up to one verified checkpoint. Entries appended since then are out of sight."""

    def __init__(
        self, checker: "Checker", note: bytes, frontier: merkle.Frontier, root: bytes
    ) -> None:
        self._checker = checker
        self.store = checker.store
        self.ledger = checker.ledger
        self.note = note
        self.size = frontier.size
        self.seen = Seen(frontier.size, root)
        self.frontier = frontier

    @cached_property
    def peaks(self) -> dict[tuple[int, int], bytes]:
        return dict(zip(merkle.subtrees(0, self.size), self.frontier.peaks, strict=True))

    @property
    def keyring(self) -> Keyring:
        return self._checker.keyring

    @property
    def checkpoint(self) -> Checkpoint:
        return claimed_checkpoint(self.note)

    def extends(self, earlier: Seen) -> bool:
        """Whether the log once stood at that size and root."""
        if earlier.size >= self.size:
            return earlier == self.seen
        then = merkle.Frontier().extended(self.store.node, earlier.size)
        now = then.extended(self.store.node, self.size)
        return (then.root(), now.root()) == (earlier.root, self.seen.root)

    def included(self, index: int) -> bytes:
        return self._checker.included(self._existing(index), self)

    def entry(self, index: int) -> Entry:
        return self._checker.entry(self._existing(index), self)

    def _existing(self, index: int) -> int:
        if not isinstance(index, int) or isinstance(index, bool):
            raise Malformed(f"{index!r:.40} is not an entry's number.", "Give a whole number.")
        if not 0 <= index < self.size:
            raise NotFound(
                f"There is no entry {index}: the log has entries 0 to {self.size - 1}.",
                "`memvouch log` lists them.",
            )
        return index

    def size_after(self, index: int | None) -> int:
        """The log's size just after that entry, or now. An entry of a group stands for its end."""
        return self.size if index is None else group_of(index, self.entry(index)).stop

    def held(self, address: bytes, version: int) -> Held:
        entry = self.entry(version)
        if isinstance(entry.event, WriteEvent):
            slot = address[-32:]
            for change in entry.event.body.changes:
                if change.slot == slot and change.address() == address:
                    return Held(version, entry, change)
        raise Tampered(f"The state table does not agree with entry {version}.", REPLAY_HINT)

    def current(self, address: bytes, size: int | None = None) -> Held | None:
        """A memory's latest version when the log had `size` entries, whatever its status."""
        row = self.store.state.slot(address)
        return None if row is None else self._rewind(address, row, size or self.size)

    def everything(self, prefix: bytes, size: int | None = None) -> Iterator[Held]:
        """The latest version of each memory whose address begins with `prefix`."""
        for key, row in self.store.rows(SLOT_PREFIX + prefix):
            if held := self._rewind(key.removeprefix(SLOT_PREFIX), row, size or self.size):
                yield held

    def changed_since(self, size: int, until: int | None = None) -> dict[bytes, Place]:
        """The memories written since the log had `size` entries, by address."""
        written = (self.included(index) for index in range(size, until or self.size))
        events = (decode_entry(data).event for data in written if b'"kind":"write"' in data)
        changes = (c for e in events if isinstance(e, WriteEvent) for c in e.body.changes)
        return {change.address(): change for change in changes}

    def _rewind(self, address: bytes, row: Row, size: int) -> Held | None:
        if not isinstance(row, SlotRow) or not (
            0 <= row.version < size or self.store.has_entry(row.version)
        ):
            raise Tampered("The state table does not agree with the log.", REPLAY_HINT)
        version = None if row.first >= size else row.version
        while version is not None and version >= size:
            # A later entry only points the way back, so it need not be checked.
            event = decode_entry(self.store.stored(version).data).event
            changes = event.body.changes if isinstance(event, WriteEvent) else ()
            earlier = next((c.prev for c in changes if c.address() == address), version)
            if earlier is not None and earlier >= version:
                raise Tampered(f"The state table does not agree with entry {version}.", REPLAY_HINT)
            version = earlier
        return None if version is None else self.held(address, version)

    def blob(self, held: Held) -> Blob:
        return self.blob_and_bytes(held)[0]

    def blob_if_there(self, held: Held) -> Blob | None:
        """For a walk over many memories, which one that is erased or spoilt must not stop."""
        try:
            return self.blob(held)
        except Erased:
            return None
        except Unreadable as error:
            notify(f"Entry {held.version}: {error.message} It is left out.")
            return None

    def blob_and_bytes(self, held: Held) -> tuple[Blob, bytes]:
        """A memory's blob, and its exact plaintext."""
        origin = self.origin(held)
        change, event = origin.change, origin.entry.event
        assert isinstance(event, WriteEvent | ProposeEvent)
        if change.content != held.change.content:
            raise Tampered(f"Entry {held.version} keeps text that it does not name.", AUDIT_HINT)
        position = 0
        for other in event.body.changes:
            if other is change:
                break
            position += other.keeps is None
        blob, data = self._stored(origin.version, position, change)
        if blob is not None:
            return blob, data
        assert change.sealed is not None  # or it would have been in the clear
        keys = self._checker.space_keys(change.owner or "")
        data = keys.unseal(change, change.sealed, data)
        try:
            return open_blob(self.ledger, change, data, keys.naming), data
        except (Tampered, Malformed) as error:
            raise Unreadable(error.message, "Forget it, then write it again.") from None

    def previous(self, held: Held) -> Held | None:
        """The version that this one replaced."""
        prev = held.change.prev
        return None if prev is None else self.held(held.change.address(), prev)

    def versions(self, latest: Held | None) -> Iterator[Held]:
        """That version and each one before it, newest first."""
        while latest is not None:
            yield latest
            latest = self.previous(latest)

    def origin(self, held: Held) -> Held:
        """The version that brought this one's blob."""
        keeps = held.change.keeps
        return held if keeps is None else self.held(held.change.address(), keeps)

    def deed(self, index: int) -> tuple[int, Entry]:
        """The entry in which a write's author asked for it: for an approval, the proposal."""
        entry = self.entry(index)
        if isinstance(entry.event, WriteEvent) and (proposal := entry.event.body.approves):
            return proposal, self.entry(proposal)
        return index, entry

    def authors(self, held: Held) -> tuple[str, str | None]:
        """Who wrote a version, and who approved it if it was proposed."""
        signer = held.entry.event.author
        if isinstance(held.entry.event, WriteEvent) and held.entry.event.body.approves:
            return self.deed(held.version)[1].event.author, signer
        return signer, None

    def erasure(self, held: Held) -> int | None:
        keeps = held.change.keeps
        return self.store.state.erasure(held.change, held.version if keeps is None else keeps)

    def stored_blob(self, index: int, position: int, bringer: Bringer) -> bytes:
        """A blob as it is kept, which for a private memory is sealed."""
        return self._stored(index, position, bringer)[1]

    def _stored(self, index: int, position: int, bringer: Bringer) -> tuple[Blob | None, bytes]:
        extents = self.store.stored(index).extents
        data = self.store.pack.read(extents[position]) if position < len(extents) else b""
        try:
            return check_stored(self.ledger, bringer, data), data
        except (Tampered, Malformed) as error:
            # Asked only now, since an erasure may have come between the two reads above.
            if is_excused(self.store.state, bringer, index):
                raise Erased(
                    f"The text that entry {index} wrote has been erased.",
                    "Erasure cannot be undone.",
                ) from None
            raise Tampered(
                f"Entry {index}: {error.message}", AUDIT_HINT, check=error.check, entry=index
            ) from None

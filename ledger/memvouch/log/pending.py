"""The log as it grows inside one write transaction."""

from collections.abc import Callable, Sequence
from itertools import islice, takewhile

from msgspec.structs import replace

from memvouch.log import erasing
from memvouch.log.environment import Transaction
from memvouch.log.pack import GONE, Pack
from memvouch.log.store import TIP_KEY, StoredEntry, Tables, Tip, decode_row, encode_row, entry_key
from memvouch_protocol import merkle, rules
from memvouch_protocol.checkpoints import Checkpoint, LogKey
from memvouch_protocol.errors import MemvouchError
from memvouch_protocol.events import (
    Entry,
    Erase,
    EraseEvent,
    GrantEvent,
    decode_entry,
    encode_entry,
)
from memvouch_protocol.limits import EVENT_WINDOW_MS
from memvouch_protocol.state import NONCE_PREFIX, Effects, Mark, NonceRow, Row, State

Seal = Callable[[Checkpoint, LogKey], bytes]
"""Gives the signed note for a checkpoint. An era may change which key must have signed it."""

_SWEEP_EVERY = 256  # entries


class PendingLog(Tables):
    """The stored log followed by entries not yet written. The rule book sees it as one log."""

    def __init__(
        self,
        transaction: Transaction,
        pack: Pack,
        tip: Tip,
        frontier: merkle.Frontier,
        last: Entry | None,
    ) -> None:
        super().__init__(transaction.get)
        self.frontier = merkle.Frontier(frontier.size, frontier.peaks)
        self.size = self._stored_size = frontier.size
        self.last = last
        self.state = State(self.row)
        self._transaction = transaction
        self._pack = pack
        self.tip_before = tip
        self._pack_start = self._pack_end = pack.length(tip.pack_length)
        self._entries: list[StoredEntry] = []
        self._blobs: list[bytes] = []
        self._effects: Effects = {}
        self._stored_rows: Effects = {}
        self._erasures: dict[int, Erase] = {}
        self._superseded: list[erasing.BlobAt] = []
        self._roots: dict[int, bytes] = {}
        self._marks: dict[int, Mark] = {}

    def stored(self, index: int) -> StoredEntry:
        if index < self._stored_size:
            return super().stored(index)
        return self._entries[index - self._stored_size]

    def row(self, key: bytes) -> Row | None:
        if key in self._effects:
            return self._effects[key]
        if key not in self._stored_rows:
            self._stored_rows[key] = super().row(key)
        return self._stored_rows[key]

    def root(self, size: int) -> bytes:
        if size not in self._roots:
            whole = size == self.size
            self._roots[size] = (
                self.frontier.root() if whole else merkle.range_root(self.node, 0, size)
            )
        return self._roots[size]

    def mark(self, index: int) -> Mark:
        if index not in self._marks:
            self._marks[index] = Mark.of(decode_entry(self.stored(index).data))
        return self._marks[index]

    def append_whole(self, group: Sequence[tuple[Entry, Sequence[bytes], bytes | None]]) -> range:
        """Append every (entry, blobs, verified signer), or none if the rules refuse one."""
        start = self.size
        if len(group) == 1:  # a refusal comes before any change, so there is nothing to undo
            self._append(*group[0])
            return range(start, self.size)
        frontier = merkle.Frontier(start, self.frontier.peaks)
        before = self.last, dict(self._effects), self._pack_end
        blobs = len(self._blobs)
        try:
            for part in group:
                self._append(*part)
        except MemvouchError:
            self.frontier, self.size = frontier, start
            self.last, self._effects, self._pack_end = before
            del self._entries[start - self._stored_size :], self._blobs[blobs:]
            self._roots.clear()
            self._marks.clear()
            raise
        return range(start, self.size)

    def _append(self, entry: Entry, blobs: Sequence[bytes], signer: bytes | None) -> None:
        data = encode_entry(entry)
        effects, event = rules.apply(self, entry, signer), entry.event
        if isinstance(event, EraseEvent):
            self._erasures[self.size] = event.body
        elif isinstance(event, GrantEvent) and (space := self.state.space(event.body.owner)):
            self._superseded.append((space.entry, 0))
        self._effects.update(effects)
        extents = []
        for blob in blobs:
            extents.append((self._pack_end, len(blob)) if blob else GONE)
            self._pack_end += len(blob)
        self._blobs += blobs
        hashes = b"".join(self.frontier.append(merkle.leaf_hash(data)))
        self._entries.append(StoredEntry(data, hashes, tuple(extents)))
        self.size += 1
        self.last = entry

    def write(self, seal: Seal) -> Tip:
        """Put all that is pending into the transaction, under a new signed checkpoint."""
        if not self._entries:
            return self.tip_before
        ledger = self.state.ledger()
        assert ledger is not None  # the rules accepted an entry
        checkpoint = Checkpoint(ledger.log_key.origin, self.size, self.frontier.root())
        note = seal(checkpoint, ledger.log_key)
        transaction = self._transaction
        for index, stored in enumerate(self._entries, self._stored_size):
            transaction.append("entries", entry_key(index), encode_row(stored))
        for key, row in self._effects.items():
            if row is None:
                transaction.delete("state", key)
            else:
                transaction.put("state", key, encode_row(row))
        if self.size // _SWEEP_EVERY > self._stored_size // _SWEEP_EVERY:
            self._sweep_nonces()
        # Bytes past the committed length come from a crash, or from a newer copy of the log that
        # this one has replaced. The two look alike, so the bytes are stepped over, not destroyed.
        committed, set_aside = self.tip_before.pack_length, self.tip_before.set_aside
        if self._pack_start > committed:
            set_aside += ((committed, self._pack_start - committed),)
        tip = Tip(
            note, self._pack_end, set_aside, self.tip_before.to_zero, self.tip_before.to_scrub
        )
        if self._erasures or self._superseded:
            tip = self._erase(tip)
        transaction.put("main", TIP_KEY, encode_row(tip))
        # Last, so that a full map is met before the pack changes; yet before the commit, so that
        # no durable entry ever lacks its text.
        if self._blobs:
            self._pack.append(self._pack_start, self._blobs)
        return tip

    def _erase(self, tip: Tip) -> Tip:
        blobs = list(self._superseded)
        for index, erase in self._erasures.items():
            blobs += erasing.blobs_erased_by(self._transaction, erase, index)
            # Nobody knows whose text the bytes that were set aside hold, so they go too.
            tip = replace(tip, set_aside=(), to_zero=tip.to_zero + tip.set_aside)
            if any(version.owner is None for version in erase.versions):
                tip = replace(tip, to_scrub=index)
        return replace(tip, to_zero=(*tip.to_zero, *erasing.unlink(self._transaction, blobs)))

    def _sweep_nonces(self) -> None:
        """Drop the nonces that the rules no longer look at. Being time-ordered, they come first."""
        oldest = (self.last.time if self.last else 0) - EVENT_WINDOW_MS

        def is_spent(item: tuple[bytes, bytes]) -> bool:
            row = decode_row(item[1])
            return isinstance(row, NonceRow) and row.time < oldest

        spent = takewhile(is_spent, self._transaction.items("state", NONCE_PREFIX))
        for key, _ in list(islice(spent, 4 * max(_SWEEP_EVERY, len(self._entries)))):
            self._transaction.delete("state", key)

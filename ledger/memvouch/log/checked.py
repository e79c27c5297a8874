"""Reading the log without trusting the disk.

Whatever is served passes through here: a blob is checked against its entry, the entry against
its author's key and the checkpoint, and the checkpoint against the log key and the pin. The state
table only says where to look, so editing it can hide a memory but cannot forge one.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from memvouch.identity.pins import Pin, PinFile
from memvouch.log.sequencer import End
from memvouch.log.store import REPLAY_HINT, Store
from memvouch_protocol import merkle
from memvouch_protocol.blobs import Blob, open_blob
from memvouch_protocol.checkpoints import Checkpoint, claimed_checkpoint, open_checkpoint
from memvouch_protocol.errors import Malformed, NotFound, Tampered, Untrusted
from memvouch_protocol.events import Change, Entry, Seen, WriteEvent, decode_entry
from memvouch_protocol.state import SLOT_PREFIX, Row, SlotRow
from memvouch_verifier.receipts import group_of
from memvouch_verifier.trust import Keyring

_REMEMBERED_ENTRIES = 4096
_REMEMBERED_NODES = 1 << 17
_AUDIT_HINT = "Run `memvouch audit` to see the extent of it, then restore a backup."


class Held(NamedTuple):
    """One version of a memory, proved to be in the log."""

    version: int
    entry: Entry
    change: Change


class Checker:
    """Follows one ledger's checkpoints, and remembers what it has proved under them."""

    def __init__(self, store: Store, pin_file: PinFile) -> None:
        self.store = store
        self._pin_file = pin_file
        self._latest: CheckedLog | None = None
        self._proved_nodes: dict[tuple[int, int], bytes] = {}
        self._proved_entries: dict[int, Entry] = {}
        self._about_agents: dict[int, Entry] = {}  # in the tree, but not yet authenticated
        store.environment.follow_path()
        genesis = decode_entry(store.stored(0).data)
        self.keyring = Keyring(genesis.event.ledger, genesis, self._latest_about)
        self.ledger = self.keyring.ledger

    def latest(self) -> "CheckedLog":
        """The log as it stands, provided that it extends all that was seen of it before."""
        # What is known must be loaded before the log is, or a write in between looks like loss.
        known, pin = self._latest, self._pin_file.load()
        if pin is not None and pin.ledger != self.ledger:
            raise Untrusted(
                f"The ledger here was {pin.ledger}, and is now another, {self.ledger}.",
                self._pin_file.hint,
            )
        self.store.environment.follow_path()
        tip = self.store.tip()
        if known is not None and known.note == tip.note:
            log = known
        else:
            checkpoint = open_checkpoint(tip.note, self.keyring.log_key)
            self.store.pack.length(tip.pack_length)
            start = merkle.Frontier() if known is None else known.frontier
            log = CheckedLog(self, tip.note, self._grow(start, checkpoint), checkpoint.root)
        if pin is not None and (known is None or pin.seen != known.seen):
            self._check_pin(pin.seen, log)
        if pin is None or pin.seen.size < log.size:
            self._pin_file.advance(Pin(self.ledger, log.seen))
        if self._latest is None or self._latest.size < log.size:
            self._latest = log
        return log

    def appended(self, end: End) -> None:
        """Move the pin past this process's own commit, whose checkpoint needs no checking."""
        known = self._latest
        if known is None or known.note != end.built_on:
            self.latest()
        elif end.note != known.note:
            log = CheckedLog(self, end.note, end.frontier, end.frontier.root())
            self._pin_file.advance(Pin(self.ledger, log.seen))
            self._latest = log

    def _grow(self, start: merkle.Frontier, checkpoint: Checkpoint) -> merkle.Frontier:
        self._check_not_behind(start.size, checkpoint.size)
        frontier = start.extended(self.store.node, checkpoint.size)
        if frontier.root() != checkpoint.root:
            raise Tampered(
                "The log does not match its checkpoint, or does not extend the one seen before.",
                _AUDIT_HINT,
            )
        return frontier

    def _check_pin(self, pinned: Seen, log: "CheckedLog") -> None:
        self._check_not_behind(pinned.size, log.size)
        if not log.extends(pinned):
            raise Tampered(
                f"The ledger has forked: its first {pinned.size} entries have changed.",
                self._pin_file.hint,
            )

    def _check_not_behind(self, seen: int, size: int) -> None:
        if size < seen:
            raise Tampered(
                f"The ledger has gone back in time: it had {seen} entries, and now has {size}.",
                self._pin_file.hint,
            )

    def included(self, index: int, log: "CheckedLog") -> bytes:
        """The bytes of an entry, provided that they are in the log's tree."""
        data = self.store.stored(index).data
        node, level, position = merkle.leaf_hash(data), 0, index
        proved, path = self._proved_nodes, {}
        # Climb to a node already proved. Every later checkpoint extends this one, so it stays so.
        while (known := log.peaks.get((level, position)) or proved.get((level, position))) is None:
            sibling = proved.get((level, position ^ 1)) or self.store.node(level, position ^ 1)
            if len(sibling) != merkle.HASH_BYTES:
                break
            path[level, position], path[level, position ^ 1] = node, sibling
            pair = (sibling, node) if position & 1 else (node, sibling)
            node, level, position = merkle.node_hash(*pair), level + 1, position >> 1
        if node != known:
            raise Tampered(f"Entry {index} is not in the signed log.", _AUDIT_HINT, entry=index)
        if len(proved) > _REMEMBERED_NODES:
            proved.clear()
        proved.update(path)
        return data

    def entry(self, index: int, log: "CheckedLog") -> Entry:
        entry = self._proved_entries.get(index)
        if entry is None:
            entry = decode_entry(self.included(index, log))
            self.keyring.authenticate(index, entry)
            if len(self._proved_entries) >= _REMEMBERED_ENTRIES:
                self._proved_entries.clear()
            self._proved_entries[index] = entry
        return entry

    def _latest_about(self, name: str, before: int) -> tuple[int, Entry] | None:
        agent, log = self.store.state.agent(name), self._latest
        earlier = [index for index in (agent.entries if agent else ()) if 0 <= index < before]
        if not earlier or log is None:
            raise Tampered(f"The state table lacks the agent {name}.", REPLAY_HINT)
        index = earlier[-1]
        if index not in self._about_agents:
            self._about_agents[index] = decode_entry(self.included(index, log))
        return index, self._about_agents[index]


class CheckedLog:
    """The log up to one verified checkpoint. Entries appended since then are out of sight."""

    def __init__(
        self, checker: Checker, note: bytes, frontier: merkle.Frontier, root: bytes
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

    def blob_and_bytes(self, held: Held) -> tuple[Blob, bytes]:
        keeps = held.change.keeps
        origin = held if keeps is None else self.held(held.change.address(), keeps)
        assert isinstance(origin.entry.event, WriteEvent)
        position = 0
        for change in origin.entry.event.body.changes:
            if change is origin.change:
                break
            position += change.keeps is None
        extents = self.store.stored(origin.version).extents[position : position + 1]
        data = self.store.pack.read(extents[0]) if extents else b""
        try:
            return open_blob(self.ledger, held.change, data), data
        except (Tampered, Malformed) as error:
            raise Tampered(
                f"Entry {origin.version}: {error.message}",
                _AUDIT_HINT,
                check=error.check,
                entry=origin.version,
            ) from None

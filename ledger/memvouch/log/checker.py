"""Following a ledger's checkpoints: each must be signed, and extend all that was seen before."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from memvouch.identity.pins import REFUSED_HINT, NoPin, Pin, era_tags
from memvouch.log.checked import AUDIT_HINT, CheckedLog
from memvouch.log.environment import Transaction
from memvouch.log.sequencer import End
from memvouch.log.store import REPLAY_HINT, Store, Tables, Tip
from memvouch_protocol import merkle
from memvouch_protocol.checkpoints import claimed_checkpoint, open_checkpoint
from memvouch_protocol.errors import Tampered, Untrusted
from memvouch_protocol.events import OPERATOR, Entry, decode_entry
from memvouch_protocol.state import State
from memvouch_verifier.trust import Keyring

if TYPE_CHECKING:
    from memvouch.identity.sealing import SpaceKeys

_REMEMBERED_ENTRIES = 4096
_REMEMBERED_NODES = 1 << 17


class Restored(Untrusted):
    """The operator has begun an era that lacks entries which this user had seen."""


class Checker:
    """Remembers what it has proved, for as long as the era lasts."""

    def __init__(self, store: Store, pins: NoPin, space_keys: Callable[[str], "SpaceKeys"]) -> None:
        self.store = store
        self.space_keys = space_keys
        self._pins = pins
        self._latest: CheckedLog | None = None
        self._proved_nodes: dict[tuple[int, int], bytes] = {}
        self._proved_entries: dict[int, Entry] = {}
        self._about_agents: dict[int, Entry] = {}  # in the tree, but not yet authenticated
        store.environment.follow_path()
        self._genesis = decode_entry(store.stored(0).data)
        self.ledger = self._genesis.event.ledger
        self.keyring = Keyring(self.ledger, self._genesis, (), self._latest_about)

    def latest(self) -> CheckedLog:
        """The log as it stands, provided that it extends all that was seen of it before."""
        # What is known must be loaded before the log is, or a write in between looks like loss.
        known, keyring, pin = self._latest, self.keyring, self._pins.load()
        self._check_ledger(pin)
        self.store.environment.follow_path()
        tip = self.store.tip()
        if known is not None and known.note == tip.note:
            log = known
        elif _is_of_era(tip.note, keyring):
            log = self._open(tip, keyring, known)
        else:
            pin = pin or (self.pin_of(known) if known else None)
            known, (log, keyring) = None, self._open_another_era()
        if pin is not None and (known is None or pin.seen != known.seen):
            self.check_pin(pin, log, keyring)
        if keyring is not self.keyring and known is None:
            self._proved_nodes, self._proved_entries, self._about_agents = {}, {}, {}
            self._latest, self.keyring = log, keyring
        elif self._latest is None or self._latest.size < log.size:
            self._latest = log
        if pin is None or pin.seen.size < log.size:
            self._pins.advance(self.pin_of(log))
        return log

    def appended(self, end: End) -> None:
        """Move the pin past this process's own commit, whose checkpoint needs no checking."""
        known = self._latest
        if known is None or known.note != end.built_on or not _is_of_era(end.note, self.keyring):
            self.latest()
        elif end.note != known.note:
            log = CheckedLog(self, end.note, end.frontier, end.frontier.root())
            self._pins.advance(self.pin_of(log))
            self._latest = log

    def pin_of(self, log: CheckedLog) -> Pin:
        return Pin(self.ledger, log.seen, era_tags(self.keyring.origins))

    def _open(self, tip: Tip, keyring: Keyring, known: CheckedLog | None) -> CheckedLog:
        checkpoint = open_checkpoint(tip.note, keyring.log_key)
        self.store.pack.length(tip.pack_length)
        start = merkle.Frontier() if known is None else known.frontier
        _check_not_behind(start.size, checkpoint.size)
        frontier = start.extended(self.store.node, checkpoint.size)
        if frontier.root() != checkpoint.root:
            raise Tampered(
                "The log does not match its checkpoint, or does not extend the one seen before.",
                AUDIT_HINT,
            )
        return CheckedLog(self, tip.note, frontier, checkpoint.root)

    def _open_another_era(self) -> tuple[CheckedLog, Keyring]:
        tip, eras = self.store.environment.read(eras_in)
        entries = [(index, decode_entry(data)) for index, data in eras.items()]
        keyring = Keyring(self.ledger, self._genesis, entries, self._latest_about)
        log = self._open(tip, keyring, None)
        for index, data in eras.items():
            proof = merkle.inclusion_proof(self.store.node, index, log.size)
            merkle.verify_inclusion(merkle.leaf_hash(data), index, log.size, proof, log.seen.root)
        return log, keyring

    def _check_ledger(self, pin: Pin | None) -> None:
        if pin is not None and pin.ledger != self.ledger:
            raise Untrusted(
                f"The ledger here was {pin.ledger}, and is now another, {self.ledger}.",
                REFUSED_HINT,
            )

    def check_pin(self, pin: Pin, log: CheckedLog, keyring: Keyring) -> None:
        self._check_ledger(pin)
        if log.extends(pin.seen):
            return
        tags = era_tags(keyring.origins)
        if tags and tags[-1] not in pin.eras:
            eras = zip(keyring.eras[-len(tags) :], tags, strict=True)
            start = next(index for index, tag in eras if tag not in pin.eras)
            if start < pin.seen.size:
                raise Restored(
                    f"The operator has restored this ledger from a backup. Entries {start} to "
                    f"{pin.seen.size - 1}, which you had seen, are lost.",
                    "To go on without them, run `memvouch pin accept`.",
                    entry=start,
                )
        _check_not_behind(pin.seen.size, log.size)
        raise Tampered(
            f"The ledger has forked: its first {pin.seen.size} entries have changed.", REFUSED_HINT
        )

    def included(self, index: int, log: CheckedLog) -> bytes:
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
            raise Tampered(f"Entry {index} is not in the signed log.", AUDIT_HINT, entry=index)
        if len(proved) > _REMEMBERED_NODES:
            proved.clear()
        proved.update(path)
        return data

    def entry(self, index: int, log: CheckedLog) -> Entry:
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


def eras_in(transaction: Transaction) -> tuple[Tip, dict[int, bytes]]:
    """The tip, and the entries that began the eras up to it."""
    tables = Tables(transaction.get)
    tip, operator = tables.tip(), State(tables.row).agent(OPERATOR)
    if operator is not None:
        return tip, {index: tables.stored(index).data for index in operator.entries[1:]}
    # With the state lost, they must be searched for: else `replay` could not mend it.
    stored = (tables.stored(index).data for index in range(claimed_checkpoint(tip.note).size))
    return tip, {index: data for index, data in enumerate(stored) if b'"kind":"era"' in data}


def _is_of_era(note: bytes, keyring: Keyring) -> bool:
    return note.startswith(f"{keyring.log_key.origin}\n".encode())


def _check_not_behind(seen: int, size: int) -> None:
    if size < seen:
        raise Tampered(
            f"The ledger has gone back in time: it had {seen} entries, and now has {size}.",
            REFUSED_HINT,
        )

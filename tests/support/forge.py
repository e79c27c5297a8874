"""A sequencer that will sign anything. It holds every key, and one seed always gives one log."""

import copy
from contextlib import suppress
from hashlib import sha256

from msgspec.structs import replace

from memvouch_protocol import canonical, merkle, rules, tiles
from memvouch_protocol.blobs import Blob, Content, brought_by, commitment, query_commitment
from memvouch_protocol.checkpoints import Checkpoint, LogKey, sign_checkpoint
from memvouch_protocol.errors import MemvouchError
from memvouch_protocol.events import (
    EVENT_OF_BODY,
    OPERATOR,
    Agent,
    Change,
    Enrolment,
    Entry,
    Genesis,
    Part,
    Place,
    Read,
    Seen,
    Write,
    decode_entry,
    encode_entry,
    sign_event,
)
from memvouch_protocol.ids import fold, folder_of, shared_slot
from memvouch_protocol.keys import Identity
from memvouch_protocol.receipts import Disclosure, Query, Receipt, ReceiptEntry
from memvouch_protocol.state import Mark, State

START = 1_800_000_000_000
TICK = 1000


class Tree:
    """Every complete subtree over some entries."""

    def __init__(self, entries=()):
        self._frontier = merkle.Frontier()
        self._nodes = {}
        for data in entries:
            self.append(data)

    def append(self, data):
        index = self._frontier.size
        for level, node in enumerate(self._frontier.append(merkle.leaf_hash(data))):
            self._nodes[level, index >> level] = node

    def node(self, level, position):
        return self._nodes[level, position]


def write_export(folder, note, entries, blobs):
    """Lay out an export. `blobs` holds, for each entry, the list of blobs that it brings."""
    tree, size, files = Tree(entries), len(entries), {tiles.CHECKPOINT_PATH: note}
    for level in tiles.levels_of(size):
        for tile in tiles.tiles_of(level, size):
            hashes = (tree.node(level * tiles.HEIGHT, position) for position in tile.positions)
            files[tile.hashes_path] = b"".join(hashes)
    for tile in tiles.tiles_of(0, size):
        files[tile.entries_path] = tiles.join_entries(entries[i] for i in tile.positions)
        if framed := [tiles.frame_blob(blob) for i in tile.positions for blob in blobs[i]]:
            files[tile.blobs_path] = b"".join(framed)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


class Forge:
    """`append` runs the rule book and `force` does not. It is the `Log` that the rules read."""

    def __init__(self, seed="forge", *, empty=False):
        self._seed, self._draws = seed, 0
        self.now = START
        self.log_signer = self.new_identity()
        self.signers = {OPERATOR: self.new_identity()}
        self.genesis = Genesis(
            log_key=self.log_signer.sign_key,
            operator=self.signers[OPERATOR].public(),
            random=self.random(32),
        )
        self.ledger = self.genesis.ledger_id()
        self.log_key = LogKey(f"memvouch/{self.ledger}", self.log_signer.sign_key)
        self.blobs, self.queries = {}, {}  # by commitment
        self._clear()
        if not empty:
            self.add(OPERATOR, self.genesis)

    def _clear(self):
        self.entries, self.decoded, self.rows, self.tree = [], [], {}, Tree()

    def random(self, length):
        self._draws += 1
        return sha256(f"{self._seed}\n{self._draws}".encode()).digest()[:length]

    def new_identity(self):
        return Identity(self.random(32))

    # What the rule book reads.

    @property
    def state(self):
        return State(self.rows.get)

    @property
    def size(self):
        return len(self.entries)

    @property
    def last(self):
        return self.decoded[-1] if self.decoded else None

    def root(self, size):
        return merkle.range_root(self.tree.node, 0, size)

    def mark(self, index):
        return Mark.of(self.decoded[index])

    # Signing and appending.

    def seen(self, size=None):
        size = self.size if size is None else size
        return Seen(size, self.root(size))

    def entry(self, author, body, *, signer=None, time=None, **envelope):
        """A signed entry, not yet appended. Any field of the envelope can be overridden."""
        honest = {"v": 1, "ledger": self.ledger, "nonce": self.random(16), "seen": self.seen()}
        event = EVENT_OF_BODY[type(body)](author=author, body=body, **honest | envelope)
        _, sig = sign_event(event, signer or self.signers[author])
        return Entry(event, sig, self.now + TICK if time is None else time)

    def parts(self, author, *bodies):
        """The entries of one group, not yet appended."""
        group, count = self.random(16), len(bodies)
        return [self.entry(author, b, part=Part(group, n, count)) for n, b in enumerate(bodies)]

    def append(self, entry):
        """Append as an honest sequencer does, or raise the rule book's refusal."""
        return self._store(encode_entry(entry), entry, rules.apply(self, entry))

    def force(self, entry):
        """Append an entry, or any bytes at all, whatever the rules say."""
        data = entry if isinstance(entry, bytes) else canonical.encode(entry)
        decoded, effects = None, {}
        with suppress(MemvouchError):
            decoded = decode_entry(data)
            effects = rules.apply(self, decoded)
        return self._store(data, decoded, effects)

    def _store(self, data, entry, effects):
        self.rows = {key: row for key, row in (self.rows | effects).items() if row is not None}
        self.entries.append(data)
        self.decoded.append(entry)
        self.tree.append(data)
        self.now = max(self.now, entry.time if entry else 0)
        return self.size - 1

    def add(self, author, body, **options):
        return self.append(self.entry(author, body, **options))

    def fork(self):
        return copy.deepcopy(self)

    def rewritten(self, entries):
        """The same ledger and keys, with these entries as its history."""
        other = self.fork()
        other._clear()
        for entry in entries:
            other.force(entry)
        return other

    # Bodies, and honest uses of them.

    def agent(self, action, name, role="agent", **terms):
        """The body of an agent event, with new keys that nothing here will sign with."""
        keys = terms.pop("keys", None) or self.new_identity().public()
        return Agent(action, name, None if action == "revoke" else Enrolment(role, keys, **terms))

    def enrol(self, name, role="agent", *, by=OPERATOR, action="add", **terms):
        signer = self.new_identity()
        index = self.add(by, self.agent(action, name, role, keys=signer.public(), **terms))
        self.signers[name] = signer
        return index

    def rotate(self, name, role="agent", **options):
        return self.enrol(name, role, action="rotate", **options)

    def revoke(self, name, *, by=OPERATOR):
        return self.add(by, self.agent("revoke", name))

    def place(self, memory_id):
        key = fold(memory_id)
        return Place(folder_of(key), shared_slot(self.ledger, key))

    def version(self, memory_id):
        """The memory's current version, or its absence."""
        place = self.place(memory_id)
        row = self.state.slot(place.address())
        return place.at(None if row is None else row.version)

    def change(self, memory_id, text="text", *, blob=None, **fields):
        """A change that replaces the current version. `blob` gives the blob's exact bytes."""
        if blob is None:
            memory = Content(memory_id, text)
            blob = canonical.encode(Blob(self.random(32), fold(memory_id), memory))
        self.blobs[commitment(blob)] = blob
        now = self.version(memory_id)
        change = Change(folder=now.folder, slot=now.slot, content=commitment(blob), prev=now.entry)
        return replace(change, **fields)

    def write(self, author, memory_id, text="text", **fields):
        return self.add(author, Write((self.change(memory_id, text),), **fields))

    def read(self, author, *memory_ids, query=None):
        committed = None
        if query is not None:
            salt = self.random(32)
            committed = query_commitment(salt, query)
            self.queries[committed] = Query(salt, query)
        return self.add(author, Read(tuple(map(self.version, memory_ids)), query=committed))

    # What leaves the sequencer.

    def checkpoint(self, size=None):
        seen = self.seen(size)
        return Checkpoint(self.log_key.origin, seen.size, seen.root)

    def note(self, size=None):
        return sign_checkpoint(self.checkpoint(size), self.log_signer)

    def brought(self, index):
        entry = self.decoded[index]
        contents = [change.content for change in brought_by(entry.event)] if entry else []
        return [self.blobs[content] for content in contents if content in self.blobs]

    def export(self, folder):
        blobs = [self.brought(index) for index in range(self.size)]
        return write_export(folder, self.note(), self.entries, blobs)

    def receipt(self, *subjects, without=(), extra=()):
        """A receipt with the genesis, every agent entry, what the subjects cite, and all text."""
        held = {0, *subjects, *extra}
        for index in range(self.size):
            body = self._body(index)
            if isinstance(body, Agent):
                held.add(index)
            if isinstance(body, Read) and index in subjects:
                held.update(v.entry for v in body.versions if v.entry is not None)
        items = tuple(self._item(index) for index in sorted(held - set(without)))
        return Receipt(1, subjects, self.note().decode(), items)

    def _body(self, index):
        return self.decoded[index] and self.decoded[index].event.body

    def _item(self, index):
        body = self._body(index)
        blobs = (self.blobs.get(change.content) for change in getattr(body, "changes", ()))
        return ReceiptEntry(
            index,
            self.entries[index].decode(),
            tuple(merkle.inclusion_proof(self.tree.node, index, self.size)),
            tuple(Disclosure(n, blob.decode()) for n, blob in enumerate(blobs) if blob),
            self.queries.get(getattr(body, "query", None)),
        )


ALICE, BOB, FIRST, READ, SECOND = range(1, 6)
DEPLOY = "facts/deploy"


def story(seed="forge"):
    """Alice writes a memory, and Bob reads and corrects it. The constants above are its entries."""
    forge = Forge(seed)
    forge.enrol("alice")
    forge.enrol("bob")
    forge.write("alice", DEPLOY, "Deploy on Tuesdays.")
    forge.read("bob", DEPLOY, "facts/absent", query="when to deploy")
    forge.write("bob", DEPLOY, "Deploy on Fridays.", based_on=(READ,))
    return forge


def long_story(size):
    forge = story()
    while forge.size < size:
        forge.write("alice", f"facts/{forge.size}", f"Fact {forge.size}.")
    return forge

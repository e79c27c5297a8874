"""A sequencer that will sign anything. It holds every key, and one seed always gives one log."""

import copy
from contextlib import suppress
from hashlib import sha256

from msgspec.structs import asdict, replace

from memvouch_protocol import canonical, merkle, rules, tiles
from memvouch_protocol.blobs import (
    Blob,
    Content,
    Note,
    brought_by,
    check_stored,
    commitment,
    is_excused,
    query_commitment,
    size_of,
)
from memvouch_protocol.checkpoints import Checkpoint, LogKey, sign_checkpoint
from memvouch_protocol.demands import check_demands
from memvouch_protocol.errors import MemvouchError
from memvouch_protocol.events import (
    EVENT_OF_BODY,
    OPERATOR,
    Agent,
    Change,
    Enrolment,
    Entry,
    Era,
    Erase,
    Genesis,
    Grant,
    Head,
    Part,
    Place,
    Propose,
    Read,
    Reject,
    Sealed,
    Seen,
    Write,
    decode_entry,
    encode_entry,
    sign_event,
)
from memvouch_protocol.ids import fold, folder_of, private_slot, shared_slot
from memvouch_protocol.keys import Identity
from memvouch_protocol.policy import Folder, Policy
from memvouch_protocol.receipts import Disclosure, Query, Receipt, ReceiptEntry
from memvouch_protocol.rules.operator import acceptance
from memvouch_protocol.state import Mark, State

START = 1_800_000_000_000
TICK = 1000
PRIVATE_PREFS = Policy({"prefs": Folder(private=True)})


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


def _stored_hash(bringer):
    if isinstance(bringer, Grant):
        return bringer.wraps
    if isinstance(bringer, Reject):
        return bringer.reason
    return bringer.sealed.hash if bringer.sealed else bringer.content


class Forge:
    """`append` runs the checks and `force` does not. It is the `Log` that the rules read."""

    def __init__(self, seed="forge", *, empty=False, policy=None):
        self._seed, self._draws = seed, 0
        self.now = START
        self.log_signer = self.new_identity()
        self.signers = {OPERATOR: self.new_identity()}
        self.genesis = Genesis(
            log_key=self.log_signer.sign_key,
            operator=self.signers[OPERATOR].public(),
            policy=policy or Policy(),
            random=self.random(32),
        )
        self.ledger = self.genesis.ledger_id()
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

    def _keep(self, blob):
        self.blobs[commitment(blob)] = blob
        return commitment(blob)

    def _opaque(self):
        """The hash of a blob in place of ciphertext, which no rule and no verifier opens."""
        return self._keep(self.random(16).hex().encode())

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

    def judge(self, entry):
        """The entry's effects, provided that the rule book accepts it and its blobs are valid."""
        effects = rules.apply(self, entry)
        for bringer in brought_by(entry.event):
            if opened := check_stored(self.ledger, bringer, self.blobs[_stored_hash(bringer)]):
                check_demands(self.state.policy(), opened)
        return effects

    def append(self, entry):
        """Append as an honest sequencer does, or raise the refusal."""
        return self._store(encode_entry(entry), entry, self.judge(entry))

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

    def add_group(self, author, *bodies):
        """The index of its first entry."""
        return min(map(self.append, self.parts(author, *bodies)))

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

    def era(self, *, operator=None, log_signer=None, size=None, **fields):
        """The body of an era. A key that is not given stays as it is."""
        operator = operator or self.signers[OPERATOR]
        log_key = (log_signer or self.log_signer).sign_key
        accepted = operator.sign(
            acceptance(self.ledger, self.seen(size), log_key, operator.public())
        )
        return replace(Era(log_key, operator.public(), accepted, self.seen()), **fields)

    def begin_era(self, *, new_keys=False, time=None, **fields):
        operator, log_signer = self.signers[OPERATOR], self.log_signer
        if new_keys:
            operator, log_signer = self.new_identity(), self.new_identity()
        body = self.era(operator=operator, log_signer=log_signer, **fields)
        index = self.add(OPERATOR, body, time=time)
        self.signers[OPERATOR], self.log_signer, self.now = operator, log_signer, self.last.time
        return index

    def govern(self, folder="facts", **rules):
        """Give one folder these rules, and leave the rest of the policy as it is."""
        policy = self.state.policy()
        folders = policy.folders | {folder: Folder(**rules)}
        return self.add(OPERATOR, replace(policy, folders=folders))

    def grant(self, owner, **fields):
        """The body of the grant that starts the next epoch of the owner's space."""
        grant = Grant(owner, self._epoch(owner) + 1, self.random(32), self._opaque())
        return replace(grant, **fields)

    def share(self, owner, *, by=None, **fields):
        return self.add(by or owner, self.grant(owner, **fields))

    def _epoch(self, owner):
        space = self.state.space(owner)
        return -1 if space is None else space.grant.epoch

    def naming_key(self, owner):
        return sha256(f"{self._seed}\n{owner}".encode()).digest()

    def place(self, memory_id, owner=None):
        key = fold(memory_id)
        if owner is None:
            return Place(folder_of(key), shared_slot(self.ledger, key))
        return Place(folder_of(key), private_slot(self.naming_key(owner), key), owner)

    def version(self, memory_id, owner=None):
        """The memory's current version, or its absence."""
        place = self.place(memory_id, owner)
        row = self.state.slot(place.address())
        return place.at(None if row is None else row.version)

    def head(self, folder, owner=None):
        return Head(folder, owner, self.state.head(owner, folder))

    def change(self, memory_id, text="text", *, owner=None, blob=None, memory=None, **fields):
        """A change that replaces the current version.

        `memory` gives more fields of the memory, and `blob` the blob's exact bytes.
        """
        memory = Content(memory_id, text, **memory or {})
        if blob is None:
            blob = canonical.encode(Blob(self.random(32), fold(memory_id), memory))
        now = self.version(memory_id, owner)
        sealed = owner and Sealed(max(0, self._epoch(owner)), self._opaque())
        honest = {"content": self._keep(blob), "size": size_of(memory), "prev": now.entry}
        return replace(Change(now.folder, now.slot, owner, sealed=sealed, **honest), **fields)

    def keeping(self, memory_id, status="active", *, owner=None, origin=None, **fields):
        """A change back to the text that `origin` brought, which by default is the current text."""
        place = self.place(memory_id, owner)
        now = self.state.slot(place.address())
        origin = origin or now.origin
        kept = self.state.version(place.address(), origin)
        honest = {"content": kept.content, "size": kept.size, "prev": now.version, "keeps": origin}
        return Change(place.folder, place.slot, owner, status=status, **honest | fields)

    def write(self, author, memory_id, text="text", *, owner=None, **fields):
        return self.add(author, Write((self.change(memory_id, text, owner=owner),), **fields))

    def mark_as(self, author, memory_id, status, **options):
        return self.add(author, Write((self.keeping(memory_id, status, **options),)))

    def propose(self, author, memory_id, text="text", **fields):
        return self.add(author, Propose((self.change(memory_id, text),), **fields))

    def approval(self, proposal, **fields):
        """The body of the write that repeats this entry of a proposal."""
        repeated = {k: v for k, v in asdict(self._body(proposal)).items() if k != "rebases"}
        return Write(**repeated | {"approves": proposal} | fields)

    def approve(self, author, proposal, **options):
        return self.add(author, self.approval(proposal), **options)

    def rejection(self, proposal, reason=None):
        note = reason and self._keep(canonical.encode(Note(self.random(32), reason)))
        return Reject(proposal, note)

    def reject(self, author, proposal, reason=None, **options):
        return self.add(author, self.rejection(proposal, reason), **options)

    def erase(self, author, memory_id, *, owner=None):
        """Forget a memory, then erase every version of it."""
        self.mark_as(author, memory_id, "forgotten", owner=owner)
        return self.add(author, Erase((self.version(memory_id, owner),)))

    def remove(self, name):
        """Revoke an agent, then erase its private space."""
        self.revoke(name)
        return self.add(OPERATOR, Erase(spaces=(name,)))

    def read(self, author, *memory_ids, owner=None, query=None, **fields):
        committed = None
        if query is not None:
            salt = self.random(32)
            committed = query_commitment(salt, query)
            self.queries[committed] = Query(salt, query)
        versions = tuple(self.version(memory_id, owner) for memory_id in memory_ids)
        return self.add(author, Read(versions, query=committed, **fields))

    # What leaves the sequencer.

    @property
    def log_key(self):
        ledger = self.state.ledger()
        return ledger.log_key if ledger else LogKey(f"memvouch/{self.ledger}", self.genesis.log_key)

    def checkpoint(self, size=None):
        seen = self.seen(size)
        return Checkpoint(self.log_key.origin, seen.size, seen.root)

    def note(self, size=None):
        return sign_checkpoint(self.checkpoint(size), self.log_signer)

    def brought(self, index):
        """The blobs that an entry brought, as they are stored. One that is gone is empty."""
        entry = self.decoded[index]
        return [
            b"" if is_excused(self.state, bringer, index) else self.blobs[_stored_hash(bringer)]
            for bringer in (brought_by(entry.event) if entry else ())
            if _stored_hash(bringer) in self.blobs
        ]

    def export(self, folder, served=None):
        """`served` gives other blobs for some entries, by index."""
        blobs = {index: self.brought(index) for index in range(self.size)} | (served or {})
        return write_export(folder, self.note(), self.entries, blobs)

    def receipt(self, *subjects, without=(), extra=()):
        """A receipt with every entry about keys, what the subjects cite, and all text."""
        held = {0, *subjects, *extra}
        for index in range(self.size):
            body = self._body(index)
            if isinstance(body, Agent | Era):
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
OPENED, SECRET = range(6, 8)
PROPOSAL = 8
DEPLOY, TONE = "facts/deploy", "prefs/tone"


def story(seed="forge"):
    """Alice writes a memory, and Bob reads and corrects it. The constants above are its entries."""
    forge = Forge(seed)
    forge.enrol("alice")
    forge.enrol("bob")
    forge.write("alice", DEPLOY, "Deploy on Tuesdays.")
    forge.read("bob", DEPLOY, "facts/absent", query="when to deploy")
    forge.write("bob", DEPLOY, "Deploy on Fridays.", based_on=(READ,))
    return forge


def private_story(forge=None, **grantees):
    """The story goes on: Alice opens her private space, and writes in it."""
    forge = forge or story()
    forge.share("alice", **grantees)
    forge.write("alice", TONE, "Be blunt.", owner="alice")
    return forge


def review_story(forge=None):
    """The story goes on: facts come under review by Rita, and Alice proposes a change."""
    forge = forge or story()
    forge.enrol("rita", "reviewer")
    forge.govern(review="all")
    forge.propose("alice", DEPLOY, "Deploy on Mondays.")
    return forge


def long_story(size):
    forge = story()
    while forge.size < size:
        forge.write("alice", f"facts/{forge.size}", f"Fact {forge.size}.")
    return forge

"""Harm done to a ledger's storage behind the library's back.

This is the only test code that knows how a ledger's folder is laid out.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from hashlib import sha256

from msgspec.structs import replace

from memvouch.identity.sealing import Unreadable
from memvouch.log.signing import Statement
from memvouch.log.store import TIP_KEY, Store, encode_row, entry_key
from memvouch.memory.naming import name
from memvouch.search.words import terms_of
from memvouch_protocol.events import Write
from memvouch_protocol.state import IndexRow, slot_key


def pack(ledger):
    return ledger / "log" / "blobs.pack"


def database(ledger):
    return ledger / "log" / "data.mdb"


def index(ledger):
    return ledger / "views" / "index.sqlite"


def key_file(home, agent=None):
    """An agent's key, or else the log's, in a home that knows one ledger."""
    [path] = home.glob(f"keys/*/agent-{agent}.key" if agent else "keys/*/log.key")
    return path


def pin_file(home):
    [path] = (home / "pins").iterdir()
    return path


# Whole files and folders


def copy(ledger, label):
    return shutil.copytree(ledger, ledger.with_name(label))


def swap(ledger, other):
    shutil.rmtree(ledger)
    shutil.copytree(other, ledger)


def put_back_database(ledger, older):
    """The log goes back in time, and the text stays as it is."""
    database(ledger).unlink()
    shutil.copy(database(older), database(ledger))


def delete_views(ledger):
    shutil.rmtree(ledger / "views")
    shutil.rmtree(ledger / "memory")


def make_read_only(folder):
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o555 if path.is_dir() else 0o444)


def edit_text(ledger, old, new):
    data = pack(ledger).read_bytes()
    assert old.encode() in data
    pack(ledger).write_bytes(data.replace(old.encode(), new.encode()))


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at:][1:]


# The log and the state table


@contextmanager
def _store(ledger):
    store = Store.acquire(ledger / "log")
    try:
        yield store
    finally:
        store.release()


def _put(store, table, key, row):
    store.environment.write(lambda transaction: transaction.put(table, key, encode_row(row)))


def _address(store, memory_id):
    return name(store.state.ledger().id, memory_id).address


def edit_entry(ledger, entry, old, new):
    with _store(ledger) as store:
        stored = store.stored(entry)
        assert old in stored.data
        edited = replace(stored, data=stored.data.replace(old, new))
        _put(store, "entries", entry_key(entry), edited)


def edit_tree(ledger, entry):
    """Spoil the hash of the largest subtree that ends with this entry."""
    with _store(ledger) as store:
        stored = store.stored(entry)
        _put(store, "entries", entry_key(entry), replace(stored, hashes=flipped(stored.hashes, -1)))


def edit_checkpoint(ledger):
    with _store(ledger) as store:
        tip = store.tip()
        origin, size, rest = tip.note.split(b"\n", 2)
        note = b"\n".join([origin, b"%d" % (int(size) + 1), rest])
        _put(store, "main", TIP_KEY, replace(tip, note=note))


def forge_text(ledger, memory_id, old, new):
    """Change a memory's text, and the state table's hash of it to match."""
    edit_text(ledger, old, new)
    with _store(ledger) as store:
        address = _address(store, memory_id)
        row = store.state.slot(address)
        blob = store.pack.read(*store.stored(row.version).extents)
        _put(store, "state", slot_key(address), replace(row, content=sha256(blob).digest()))


def edit_state(ledger, memory_id, **fields):
    with _store(ledger) as store:
        address = _address(store, memory_id)
        _put(store, "state", slot_key(address), replace(store.state.slot(address), **fields))


def invent_in_state(ledger, memory_id, like):
    with _store(ledger) as store:
        row = store.state.slot(_address(store, like))
        _put(store, "state", slot_key(_address(store, memory_id)), row)


def garble_state(ledger, memory_id):
    """Put a row of another kind in a memory's place."""
    with _store(ledger) as store:
        _put(store, "state", slot_key(_address(store, memory_id)), IndexRow(2))


def drop_free_tail(ledger):
    """No harm at all: LMDB itself may leave free pages at the end of the file unwritten."""
    with _store(ledger) as store:
        for filler in (bytes(2**20), b"", b"", b"", b""):
            _put(store, "main", b"filler", filler)
    os.truncate(database(ledger), database(ledger).stat().st_size - 2**19)


def delete_state(ledger):
    with _store(ledger) as store:
        store.environment.write(lambda transaction: transaction.clear("state"))


# The index


def _sql(ledger, statement, *values):
    with closing(sqlite3.connect(index(ledger))) as connection, connection:
        assert connection.execute(statement, values).rowcount > 0


def rewrite_index(ledger, text):
    """Every memory seems to say this."""
    _sql(ledger, "UPDATE words SET terms = ?", " ".join(terms_of(text)))


def invent_in_index(ledger, memory_id, text):
    """List a memory as active, whatever the log says of it."""
    with _store(ledger) as store:
        address = _address(store, memory_id)
    folder, _, last = memory_id.partition("/")
    row = (address, memory_id, folder, memory_id, last)
    traits = "2, 0, 'me', '[]', 1, 1, x'', x'', 1, NULL, 0, 0)"
    _sql(ledger, "INSERT INTO memories VALUES (1000, ?, 2, ?, ?, ?, ?, " + traits, *row)
    _sql(ledger, "INSERT INTO words (rowid, terms) VALUES (1000, ?)", " ".join(terms_of(text)))
    _sql(ledger, "REPLACE INTO stale_pages VALUES (?, 2)", memory_id)


def move_in_index(ledger, memory_id, new_id):
    _sql(ledger, "UPDATE memories SET key = ? WHERE key = ?", new_id, memory_id)


def claim_as_page(ledger, page, path):
    """The index says that this file, outside the view, is where the page was last shown."""
    from memvouch.views.files import _FOREIGN

    _sql(ledger, "UPDATE shown SET path = ?, hash = ? WHERE page = ?", str(path), _FOREIGN, page)


# What is left on the disk

_SEARCH = """
import pathlib, sys
words, *folders = sys.argv[1:]
for path in (path for folder in folders for path in pathlib.Path(folder).rglob("*")):
    data = path.name.encode() + (path.read_bytes() if path.is_file() else b"")
    if any(word.encode() in data.lower() for word in words.split()):
        print(path.name)
"""


def files_holding(words, *folders):
    """The names of the files with any of these words in their name or their bytes.

    An index shortens a word at both ends, so its middle is looked for. Another process looks,
    since closing a file here would drop this one's locks on it.
    """
    middles = " ".join(word.lower()[2:-2] for word in words)
    command = [sys.executable, "-S", "-c", _SEARCH, middles, *folders]
    return set(subprocess.check_output(command, encoding="utf-8").splitlines())


def leave_uncommitted(ledger, text):
    """What a writer leaves when it dies between storing its text and committing."""
    with pack(ledger).open("ab") as file:
        file.write(text.encode())


# Private spaces


def fill(client, folder, count, **options):
    """Ordinary memories: enough of them make a private index worth keeping on the disk."""
    records = ({"id": f"facts/filler#n{n}", "text": f"Routine note {n}."} for n in range(count))
    lines = folder / "filler.jsonl"
    lines.write_text("".join(json.dumps(record) + "\n" for record in records))
    assert client.import_files(lines, **options).written == count


def stored_blob(ledger, entry):
    with _store(ledger) as store:
        return store.pack.read(*store.stored(entry).extents)


def swap_blobs(ledger, one, other):
    """Two entries' blobs, of the same length, change places in the pack."""
    first, second = stored_blob(ledger, one), stored_blob(ledger, other)
    assert len(first) == len(second)
    data = pack(ledger).read_bytes()
    with pack(ledger).open("r+b") as file:
        for old, new in ((first, second), (second, first)):
            file.seek(data.index(old))
            file.write(new)


def keys_held(client, owner):
    """The keys of a space, as a member could note them down."""
    return client._handle.spaces.keys(owner)


def decrypt(ledger, keys, client, entry):
    """What those keys make of the private memory that an entry wrote, or None."""
    [change] = client._handle.log().entry(entry).event.body.changes
    try:
        return keys.unseal(change, change.sealed, stored_blob(ledger, entry))
    except Unreadable:
        return None


def sign_copy(ledger, client, entry, memory_id, owner):
    """A member signs the ciphertext that an entry wrote into another slot, or another space."""
    handle = client._handle
    keys, log = handle.spaces.for_writing(owner), handle.log()
    [change] = log.entry(entry).event.body.changes
    place = name(log.ledger, memory_id).within(keys, log.ledger).place
    sealed = replace(change.sealed, epoch=keys.epoch)
    moved = replace(change, folder=place.folder, slot=place.slot, owner=owner, sealed=sealed)
    handle.append(log, [Statement(Write((moved,)), [stored_blob(ledger, entry)])])


def private_indexes(ledger):
    return sorted((ledger / "views" / "private").glob("*"))


def opened_indexes(ledger, *keys):
    """All that any of these keys can read of the sealed indexes."""
    sealed = [path.read_bytes() for path in private_indexes(ledger)]
    return b"".join(key.unseal_view(data) or b"" for key in keys for data in sealed)

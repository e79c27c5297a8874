"""Making a new store from an export: the follower checks each entry, and this keeps it."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from memvouch.log import erasing
from memvouch.log.environment import Transaction
from memvouch.log.pack import GONE, PACK_FILE
from memvouch.log.store import TIP_KEY, Store, StoredEntry, Tables, Tip, encode_row, entry_key
from memvouch.system.files import create_file, make_folder, reporting, sync_folder
from memvouch_protocol import merkle
from memvouch_protocol.blobs import brought_by, is_excused
from memvouch_protocol.events import decode_entry
from memvouch_protocol.state import State
from memvouch_verifier.follower import Followed, Follower, Progress

_ENTRIES_PER_COMMIT = 1024


def copy_log(follower: Follower, folder: Path, progress: Progress | None = None) -> None:
    """The tip is written last, so a copy that was refused or interrupted never opens."""
    with reporting("copy the log"):
        make_folder(folder)
        create_file(folder / PACK_FILE, b"")
    store = Store(folder, create=True)
    try:
        followed, tree, length = iter(follower), merkle.Frontier(), 0
        while batch := list(islice(followed, _ENTRIES_PER_COMMIT)):
            length = _keep(store, batch, tree, length)
            if progress is not None:
                progress(tree.size, follower.checkpoint.size)

        def finish(transaction: Transaction) -> None:
            rows, state = follower.replica.rows, follower.replica.state
            for key in sorted(rows):
                transaction.append("state", key, encode_row(rows[key]))
            # An export whose refresh was interrupted may still hold what it has erased.
            left = _erased_yet_held(Tables(transaction.get), state)
            tip = Tip(follower.note, length, to_zero=tuple(erasing.unlink(transaction, left)))
            transaction.put("main", TIP_KEY, encode_row(tip))

        store.environment.write(finish)
        erasing.zero_unlinked(store)
        sync_folder(folder)
    finally:
        store.release()


def _keep(store: Store, batch: Iterable[Followed], tree: merkle.Frontier, start: int) -> int:
    rows, blobs, end = {}, [], start
    for followed in batch:
        extents = []
        for blob in followed.blobs:
            extents.append((end, len(blob)) if blob else GONE)
            end += len(blob)
        blobs += followed.blobs
        hashes = b"".join(tree.append(merkle.leaf_hash(followed.data)))
        rows[followed.index_in_log] = encode_row(StoredEntry(followed.data, hashes, tuple(extents)))

    def work(transaction: Transaction) -> None:
        for index, row in rows.items():
            transaction.append("entries", entry_key(index), row)

    store.pack.append(start, blobs)
    store.environment.write(work)
    return end


def _erased_yet_held(tables: Tables, state: State) -> Iterator[erasing.BlobAt]:
    for index in range(state.last_erasure()):
        stored = tables.stored(index)
        if any(extent != GONE for extent in stored.extents):
            for position, bringer in enumerate(brought_by(decode_entry(stored.data).event)):
                if is_excused(state, bringer, index):
                    yield index, position

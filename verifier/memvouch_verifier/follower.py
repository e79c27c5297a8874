"""The loop behind everything that copies or checks a whole log: fetch, verify, apply."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from memvouch_protocol import merkle, tiles
from memvouch_protocol.blobs import Bringer, brought_by, check_stored, is_excused
from memvouch_protocol.checkpoints import Checkpoint, claimed_checkpoint, open_checkpoint
from memvouch_protocol.demands import check_demands
from memvouch_protocol.errors import MemvouchError, Tampered, Unavailable, Untrusted, UpgradeNeeded
from memvouch_protocol.events import Change, Entry, EraEvent, Seen, decode_entry
from memvouch_protocol.state import State
from memvouch_verifier.replica import Replica
from memvouch_verifier.sources import ExportFolder, Source
from memvouch_verifier.tree import TiledTree
from memvouch_verifier.trust import parse_ledger_id, trusted_genesis

Progress = Callable[[int, int], None]
"""Is told how many things are done, and how many there are."""


class Audit(Struct, frozen=True):
    """Every entry of this log is unaltered, signed by its author, and allowed by the rules."""

    ledger: str
    origin: str  # names the era
    size: int
    root: str
    blobs: int
    erased: int  # memories' blobs that are gone, each by a later entry's order
    lost: int  # entries that the operator's restores have declared lost
    stale: bool  # a newer checkpoint of this ledger is known


class Followed(NamedTuple):
    index_in_log: int
    data: bytes
    entry: Entry
    blobs: list[bytes]  # an erased one is empty


class Follower:
    """Yields a source's entries as they pass. The whole is proved only once they run out."""

    def __init__(self, source: Source, ledger: str) -> None:
        self._source = source
        self._ledger = ledger
        self.note = source.checkpoint()
        self.checkpoint = claimed_checkpoint(self.note)
        self.replica = Replica()
        self._missing: list[tuple[int, Bringer]] = []

    def __iter__(self) -> Iterator[Followed]:
        index = None  # of the entry in hand, for the report
        try:
            tree = TiledTree(self._source, self.checkpoint)
            for tile in tiles.tiles_of(0, self.checkpoint.size):
                index = None
                leaves = tree.hashes(tile)
                index = self.replica.size
                entries, blobs = self._source.entries(tile), self._source.blobs(tile)
                for index, leaf in zip(tile.positions, leaves, strict=True):
                    yield self._take(index, next(entries), leaf, blobs)
                    if index == 0 and self.checkpoint.origin == f"memvouch/{self._ledger}":
                        index = None
                        self._check_signature()  # early, unless an era's key is still to come
                index = None
                if next(blobs, None) is not None:
                    raise Tampered(f"{tile.blobs_path} holds a blob of no entry.", check="A4")
            self._check_signature()
            if self.replica.state.group() is not None:
                raise Tampered("The checkpoint falls inside a group.", check="A5")
            for index, bringer in self._missing:
                check_excused(self.replica.state, bringer, index)
        except MemvouchError as error:
            raise finding(error, index) from None

    def audit(
        self, known: Iterable[Checkpoint | Seen] = (), progress: Progress | None = None
    ) -> Audit:
        origin, size, root = astuple(self.checkpoint)
        blobs, lost = 0, []
        for index, _, entry, brought in self:
            blobs += sum(map(bool, brought))
            if isinstance(entry.event, EraEvent):
                lost.append(range(index, entry.event.body.left.size))
            if progress is not None:
                progress(index + 1, size)
        stale = False
        for seen in known:
            if seen.size <= size and self.replica.root(seen.size) == seen.root:
                continue
            if any(seen.size - 1 in entries for entries in lost):
                raise Untrusted(
                    f"The operator has restored this ledger, and entry {seen.size - 1} as it was "
                    "known is lost.",
                    "If that is expected, run `memvouch pin accept` where the ledger is used.",
                    check="A6",
                )
            if seen.size <= size:
                raise forked(seen.size)
            stale = True
        erased = sum(isinstance(bringer, Change) for _, bringer in self._missing)
        return Audit(
            self._ledger, origin, size, root.hex(), blobs, erased, sum(map(len, lost)), stale
        )

    def _take(self, index: int, data: bytes, leaf: bytes, blobs: Iterator[bytes]) -> Followed:
        if merkle.leaf_hash(data) != leaf:
            raise Tampered("It is not the entry that the log signed.", check="A3")
        entry = decode_entry(data)
        if index == 0:
            trusted_genesis(entry, self._ledger)
        self.replica.append(entry, leaf)
        brought = check_blobs(self.replica.state, entry, blobs)
        self._missing += ((index, bringer) for bringer, blob in brought if not blob)
        return Followed(index, data, entry, [blob for _, blob in brought])

    def _check_signature(self) -> None:
        ledger = self.replica.state.ledger()
        if ledger is None:
            raise Tampered("The log is empty: it has no genesis.", check="G1")
        open_checkpoint(self.note, ledger.log_key)


def check_blobs(state: State, entry: Entry, blobs: Iterator[bytes]) -> list[tuple[Bringer, bytes]]:
    """Take the blobs that an entry brings. An empty one must be excused once the log has ended."""
    brought = []
    for bringer in brought_by(entry.event):
        blob = next(blobs, None)
        if blob is None:
            raise Tampered("A blob that it brought is missing.", check="A4")
        if blob and (opened := check_stored(entry.event.ledger, bringer, blob)):
            check_demands(state.policy(), opened)
        brought.append((bringer, blob))
    return brought


def check_excused(state: State, bringer: Bringer, index: int) -> None:
    if not is_excused(state, bringer, index):
        raise Tampered("A blob that it brought is missing, yet not erased.", check="A4")


def forked(size: int) -> Tampered:
    return Tampered(
        f"The log has forked: its first {size} entries are not those known.",
        "Keep both copies as evidence.",
        check="A6",
    )


def finding(error: MemvouchError, index: int | None) -> MemvouchError:
    """A refusal met inside a signed log is evidence of tampering, whatever its own family."""
    if isinstance(error, Unavailable) or (isinstance(error, Untrusted) and error.check == "G3"):
        return error
    message = error.message if index is None else f"Entry {index}: {error.message}"
    if isinstance(error, UpgradeNeeded):
        return UpgradeNeeded(message, check=error.check, entry=index)
    hint = "Do not rely on this copy. Keep it as evidence, and compare it with another."
    return Tampered(
        message, hint, check=error.check or ("A2" if index is None else "A3"), entry=index
    )


def audit(
    source: Source | str | os.PathLike[str],
    *,
    trust: str,
    known: Iterable[Checkpoint | Seen] = (),
    progress: Progress | None = None,
) -> Audit:
    """Replay an export of the ledger whose id is `trust`. The first finding is raised.

    `known` holds checkpoints seen elsewhere: the log must agree with each that it reaches.
    """
    if isinstance(source, str | os.PathLike):
        source = ExportFolder(Path(source))
    return Follower(source, parse_ledger_id(trust)).audit(known, progress)

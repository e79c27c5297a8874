"""Making the vectors of a catalog's memories, and finding those near a question's."""

import heapq
import sqlite3
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memvouch.log.checked import CheckedLog
from memvouch.log.store import REPLAY_HINT
from memvouch.search.rows import PASSES, Filters, Row, parameters, rows_of
from memvouch.semantic import table
from memvouch.semantic.embedder import Embedder, blaming
from memvouch.views.catalog import Catalog
from memvouch.views.private_catalog import PrivateCatalog
from memvouch_protocol.errors import Tampered
from memvouch_protocol.limits import MAX_PASSAGE_CHARS, MAX_PASSAGES
from memvouch_verifier.follower import Progress

_EMBEDDED_AT_ONCE, _COMPARED_AT_ONCE = 32, 4096
_TITLE_CHARS = 100
_LACKING = """SELECT number FROM memories WHERE version < :size
    EXCEPT SELECT number FROM vectors WHERE model = :model ORDER BY number DESC"""
_STORED = f"""SELECT number, passage, vector FROM vectors CROSS JOIN memories AS m USING (number)
    WHERE +model = :model AND {PASSES}"""


class Space(NamedTuple):
    """The vectors that can be compared with each other."""

    embedder: Embedder
    width: int

    @property
    def name(self) -> str:
        return f"{self.embedder.name} {self.width}"


class Near(NamedTuple):
    row: Row
    cosine: float
    passage: int


def embedded(embedder: Embedder, texts: list[str], width: int | None = None) -> NDArray[np.float32]:
    with blaming("the embedder"):
        vectors = np.array([*embedder.embed(texts)], np.float32)
        if vectors.shape != (len(texts), width or vectors.shape[-1]) or not vectors.size:
            raise ValueError("it must give one vector for each text, all of one length")
        if not np.isfinite(vectors).all():
            raise ValueError("a vector holds something that is not a number")
    return vectors


def passages(log: CheckedLog, address: bytes, version: int) -> list[str]:
    """A model reads only so much at once. Each passage has the title, and ends between words."""
    blob = log.blob_if_there(log.held(address, version))
    if blob is None:
        return []
    title, text = blob.memory.title[:_TITLE_CHARS], blob.memory.text.strip()
    found: list[str] = []
    start = 0
    while not found or (start < len(text) and len(found) < MAX_PASSAGES):
        stop = start + MAX_PASSAGE_CHARS
        if stop < len(text):
            gap = max(text.rfind(space, stop - MAX_PASSAGE_CHARS // 4, stop) for space in " \n")
            stop = stop if gap < 0 else gap
        found.append(f"{title}\n{text[start:stop]}".strip())
        start = stop
    return found


def catch_up(
    catalog: Catalog, space: Space, most: float, progress: Progress | None = None
) -> tuple[int, int]:
    """Embed about `most` passages, newest first. Gives the memories done, and those left."""
    with catalog.current() as (connection, log):
        if not table.is_there(connection):
            with catalog.database.writing():
                table.ensure(connection)
        given = {"model": space.name, "size": log.size}
        lacking = [number for (number,) in connection.execute(_LACKING, given)]
    done = spent = 0
    while done < len(lacking) and spent < most:
        some = lacking[done : done + _EMBEDDED_AT_ONCE]
        spent += _embed(catalog, log, space, some)
        done += len(some)
        if progress is not None:
            progress(done, len(lacking))
    if spent and isinstance(catalog, PrivateCatalog):
        with catalog.current() as (connection, _):
            catalog.save(connection)
    return done, len(lacking) - done


def _embed(catalog: Catalog, log: CheckedLog, space: Space, numbers: list[int]) -> int:
    with catalog.database.reading() as connection:
        rows = rows_of(connection, numbers, Filters(versions=range(log.size)))
    parts = [(row, *one) for row in rows for one in enumerate(passages(log, *row[1:3]))]
    if not parts:
        return 0
    vectors = embedded(space.embedder, [text for *_, text in parts], space.width)
    # Only directions are compared, so each is scaled to fill a byte for each dimension.
    largest = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-30)
    packed = np.rint(vectors / largest * 127).astype(np.int8)
    with catalog.database.writing() as connection:
        table.ensure(connection)
        # The model ran with no lock held, and a memory may have been changed or erased meanwhile.
        standing = {row[:3] for row in rows_of(connection, numbers, Filters())}
        connection.executemany(
            "REPLACE INTO vectors VALUES (?, ?, ?, ?)",
            [
                (row.number, passage, space.name, vector.tobytes())
                for (row, passage, _), vector in zip(parts, packed, strict=True)
                if row[:3] in standing
            ],
        )
    return len(parts)


def nearest(
    connection: sqlite3.Connection,
    space: Space,
    question: NDArray[np.float32],
    filters: Filters,
    count: int,
    also: Collection[int],
) -> list[Near]:
    """The nearest `count` above the floor, and those numbered in `also`, by their best passages."""
    if not table.is_there(connection):  # another process has just made the catalog anew
        return []
    question = question / (np.linalg.norm(question) or 1)
    best: dict[int, tuple[float, int]] = {}
    stored = connection.execute(_STORED, {"model": space.name, **parameters(filters)})
    while some := stored.fetchmany(_COMPARED_AT_ONCE):
        numbers, parts, packed = zip(*some, strict=True)
        joined = b"".join(packed)
        if len(joined) != len(some) * space.width:
            raise Tampered("The index is damaged: a vector has the wrong length.", REPLAY_HINT)
        vectors = np.frombuffer(joined, np.int8).reshape(len(some), -1).astype(np.float32)
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        cosines = np.einsum("ij,j->i", vectors, question) / np.maximum(lengths, 1)
        for at in np.flatnonzero((cosines > space.embedder.floor) | np.isin(numbers, [*also])):
            one = float(cosines[at]), parts[at]
            best[numbers[at]] = max(one, best.get(numbers[at], one))
        kept = heapq.nlargest(count, best, key=lambda number: (best[number][0], number))
        best = {number: best[number] for number in (*kept, *also) if number in best}
    return [Near(row, *best[row.number]) for row in rows_of(connection, best, filters)]

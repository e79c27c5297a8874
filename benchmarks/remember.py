"""One durable `remember`, against a synced append, a durable LMDB commit and two signatures."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from time import perf_counter

import lmdb
from nacl.bindings import crypto_sign, crypto_sign_keypair

import corpus
import memvouch
from harness import AtMost, Row, compare, scaled, timed

ROUNDS = 5
BLOB, ENTRY, CHECKPOINT = bytes(300), bytes(600), bytes(130)  # about the sizes of the real ones

sync = getattr(os, "fdatasync", os.fsync)


def measure(folder: Path, scale: float) -> Iterator[Row]:
    calls = scaled(500, scale)
    ledger, numbers = corpus.new_ledger(folder), count()

    # Each round closes its handle, so that the thread that writes the Markdown files competes
    # with the work alone and never slows the floor.
    def burst(*, named: bool) -> tuple[list[float], float]:
        """The time of each call, and of them all until their files are written."""
        batch = [next(numbers) for _ in range(calls)]
        given = [(corpus.text(n), corpus.memory_id(n) if named else None) for n in batch]
        with memvouch.open(ledger) as memory:
            start = perf_counter()
            each = [timed(memory.remember, text, id=name) for text, name in given]
        return each, perf_counter() - start

    _, key = crypto_sign_keypair()
    with (
        (folder / "floor.pack").open("ab", buffering=0) as pack,
        lmdb.open(str(folder / "floor"), map_size=1 << 28, lib_version=0) as database,
    ):

        def bare_write() -> None:
            signed = crypto_sign(ENTRY, key) + crypto_sign(CHECKPOINT, key)
            pack.write(BLOB)
            sync(pack.fileno())
            with database.begin(write=True) as transaction:
                transaction.put(next(numbers).to_bytes(8), signed, append=True)

        def floor(_: int) -> float:
            return median(timed(bare_write) for _ in range(calls))

        against_floor = partial(compare, floor=floor, rounds=ROUNDS)
        times = against_floor(lambda _: median(burst(named=True)[0]))
        yield Row("`remember` with an id", times, AtMost(2))
        times = against_floor(lambda _: median(burst(named=False)[0]))
        yield Row("`remember` with no id", times, AtMost(2))
        times = against_floor(lambda _: burst(named=True)[1] / calls)
        yield Row("`remember`, mean of a burst, views included", times)

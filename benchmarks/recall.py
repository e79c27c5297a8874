"""A peeking `recall` on an open handle, against a bare FTS5 query of the same texts."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import corpus
import memvouch
from harness import AtMost, Row, Times, compare, scaled, timed

BARE_QUERY = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rank LIMIT 10"


def measure(folder: Path, scale: float) -> Iterator[Row]:
    memories = scaled(100_000, scale)
    ledger = corpus.new_ledger(folder, memories)
    with (
        memvouch.open(ledger) as memory,
        closing(sqlite3.connect(folder / "bare.sqlite")) as index,
    ):
        with index:
            index.execute("CREATE VIRTUAL TABLE words USING fts5(text, tokenize=porter)")
            index.executemany(
                "INSERT INTO words VALUES (?)", zip(map(corpus.text, range(memories)))
            )

        def bare(match: str) -> object:
            return index.execute(BARE_QUERY, (match,)).fetchall()

        # No question is asked twice, so most of what is served has to be checked afresh.
        def ask(question: Callable[[int], str]) -> Times:
            return compare(
                lambda number: timed(memory.recall, question(number), k=10, peek=True),
                lambda number: timed(bare, " OR ".join(question(number).split())),
                scaled(500, scale),
            )

        work, target = f"peeking `recall`, {memories:,} memories", AtMost(1.5, plus_ms=1)
        yield Row(f"{work}, ordinary words", ask(corpus.question), target)
        yield Row(f"{work}, rare words", ask(corpus.rare_question), target)

"""Importing JSON lines, against parsing them into a bare full-text index and a file each."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import corpus
import memvouch
from harness import Row, compare, scaled, timed

ROUNDS = 3


def measure(folder: Path, scale: float) -> Iterator[Row]:
    memories = scaled(10_000, scale)
    lines = corpus.write_lines(folder / "memories.jsonl", memories)

    def take(ledger: Path) -> None:
        with memvouch.open(ledger) as memory:  # closing waits for the index and the files
            imported = memory.import_files(lines)
        assert imported.written == memories

    def bare(place: Path) -> None:
        place.mkdir()
        records = [json.loads(line) for line in lines.read_bytes().splitlines()]
        with closing(sqlite3.connect(place / "index.sqlite")) as index, index:
            index.execute("CREATE VIRTUAL TABLE words USING fts5(text, tokenize=porter)")
            index.executemany("INSERT INTO words VALUES (:text)", records)
        for number, record in enumerate(records):
            (place / f"{number}.md").write_bytes(record["text"].encode())

    times = compare(
        lambda number: timed(take, corpus.new_ledger(folder / f"work-{number}")) / memories,
        lambda number: timed(bare, folder / f"floor-{number}") / memories,
        ROUNDS,
    )
    yield Row(f"`import` of {memories:,} memories, views included", times, as_rate=True)

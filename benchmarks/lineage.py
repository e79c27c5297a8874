"""Tracing in a long log against the same trace in a short one, and one large rollback."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from random import Random

import corpus
import memvouch
from harness import AtMost, Row, Times, compare, scaled, timed
from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.location import Location
from memvouch.log.signing import Statement
from memvouch.memory import edits, naming
from memvouch_protocol.blobs import Content
from memvouch_protocol.events import Read, Version

AGENTS = [f"agent-{number}" for number in range(8)]
CHAIN, PER_COMMIT, ROUNDS = 100, 250, 9


def measure(folder: Path, scale: float) -> Iterator[Row]:
    entries, chain = scaled(1_000_000, scale), scaled(CHAIN, min(1, 20 * scale))
    long, short = (swarm(folder / f"{n}", n, chain) for n in (entries, entries // 100))

    def cold(ledger: Path, call: str, memory_id: str) -> float:
        with memvouch.open(ledger) as memory:  # a new client has proved no entry yet
            return timed(getattr(memory, call), memory_id)

    for call, start in (("taint", "facts/link-0"), ("why", f"facts/link-{chain}")):
        times = compare(
            lambda _: cold(long, call, start),  # noqa: B023
            lambda _: cold(short, call, start),  # noqa: B023
            ROUNDS,
        )
        yield Row(f"`{call}` through {chain} versions, {entries:,} entries", times, AtMost(1.5))

    count, ledger = scaled(10_000, scale), corpus.new_ledger(folder / "undo")
    lines = corpus.write_lines(folder / "bad.jsonl", count, corpus.section_id)
    with memvouch.open(ledger) as memory:
        writing = timed(memory.import_files, lines)
    with memvouch.open(ledger, agent="operator") as operator:
        undoing = timed(operator.rollback, by="me", apply=True)
        assert operator.list() == []
    yield Row(f"`rollback` of {count:,} memories", Times(undoing, writing))


def swarm(folder: Path, entries: int, chain: int) -> Path:
    """A chain of tainted memories, spread evenly through the same agents' other work."""
    ledger = corpus.new_ledger(folder)
    with memvouch.open(ledger) as memory:
        for name in AGENTS:
            memory.agents.add(name)
    with closing(Handle(Location(ledger), Home(), None, None, None)) as handle:
        written: list[Version] = []
        for link in range(chain + 1):
            with memvouch.open(ledger, agent=AGENTS[link % len(AGENTS)]) as memory:
                reads = [memory.get(f"facts/link-{link - 1}")] if link else []
                memory.remember("A link.", id=f"facts/link-{link}", based_on=reads * (link % 2))
            while (due := entries * (link + 1) // (chain + 1) - handle.log().size) > 0:
                other_work(handle, written, min(due, PER_COMMIT))
        handle.links()
    return ledger


def other_work(handle: Handle, written: list[Version], count: int) -> None:
    """One entry in ten is a write. The others are reads of five memories."""
    log, chance, groups, new = handle.log(), Random(len(written)), [], []
    for number in range(count):
        if number % 10 and written:
            groups.append([Statement(Read(tuple(chance.choices(written, k=5))))])
        else:
            named = naming.name(handle.ledger, corpus.section_id(len(written) + len(new)))
            edit = edits.put(named, Content(named.id, corpus.text(number)), None)
            groups.append(edits.statements([edit]))
            new.append(named.place.at(log.size + number))
    outcomes = handle.append_each(log, groups, handle.author(chance.choice(AGENTS)))
    assert all(isinstance(outcome, range) for outcome in outcomes)
    written += new

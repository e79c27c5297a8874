"""Separately signed events through the sequencer, against one core's raw Ed25519 verify rate."""

from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path

import corpus
import memvouch
from harness import AtLeast, Row, compare, raw_verify, scaled, timed
from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.location import Location
from memvouch.log.sequencer import Signed
from memvouch.memory import edits, naming
from memvouch_protocol.blobs import Content
from memvouch_protocol.events import SIGNING_PREFIX

AGENTS = [f"agent-{number}" for number in range(8)]
PER_COMMIT = 256


def measure(folder: Path, scale: float) -> Iterator[Row]:
    ledger = corpus.new_ledger(folder)
    with memvouch.open(ledger) as memory:
        for name in AGENTS:
            memory.agents.add(name)

    with closing(Handle(Location(ledger), Home(), None, None, None)) as handle:

        @cache
        def events(commit: int) -> list[tuple[bytes, Signed]]:
            """Signing is the agents' work, so neither side is timed on it."""
            first = commit * PER_COMMIT
            return [signed_write(handle, number) for number in range(first, first + PER_COMMIT)]

        def work(commit: int) -> float:
            groups, size = [[signed] for _, signed in events(commit)], handle.log().size
            seconds = timed(handle.sequencer.submit, groups)
            assert handle.log().size == size + PER_COMMIT
            return seconds / PER_COMMIT

        def floor(commit: int) -> float:
            return raw_verify((key, SIGNING_PREFIX + s.event, s.sig) for key, s in events(commit))

        times = compare(work, floor, scaled(100, scale))
    yield Row(f"sequencer, {PER_COMMIT} events a commit", times, AtLeast(0.5), as_rate=True)


def signed_write(handle: Handle, number: int) -> tuple[bytes, Signed]:
    author = handle.author(AGENTS[number % len(AGENTS)])
    named = naming.name(handle.ledger, corpus.memory_id(number))
    edit = edits.put(named, Content(named.id, corpus.text(number)), None)
    [signed] = author.sign(handle.log().seen, edits.statements([edit]))
    return author.identity.sign_key, signed

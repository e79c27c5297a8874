"""An audit of an export on one core, against that core's raw Ed25519 verify rate."""

from collections.abc import Iterator
from pathlib import Path

import corpus
import memvouch
from harness import AtLeast, Row, compare, raw_verify, scaled, timed
from memvouch_protocol.events import signed_message
from memvouch_verifier.follower import Follower
from memvouch_verifier.sources import ExportFolder

ROUNDS = 7


def measure(folder: Path, scale: float) -> Iterator[Row]:
    # The log comes from ordinary calls, so that each entry has seen a different checkpoint.
    export = folder / "export"
    with memvouch.open(corpus.new_ledger(folder)) as memory:
        for number in range(scaled(2500, scale)):
            memory.remember(corpus.text(number), id=corpus.memory_id(number))
            memory.recall(corpus.question(number))
        size, trust = memory.export(export).size, memory.ledger_id
        me = memory.whoami()

    entries = (followed.entry for followed in Follower(ExportFolder(export), trust))
    key = bytes.fromhex(me.key)
    signed = [(key, signed_message(e), e.sig) for e in entries if e.event.author == me.name]
    times = compare(
        lambda _: timed(memvouch.audit, export, trust=trust) / size,
        lambda _: raw_verify(signed),
        ROUNDS,
    )
    yield Row(f"`audit` of {size:,} entries, one core", times, AtLeast(0.5), as_rate=True)

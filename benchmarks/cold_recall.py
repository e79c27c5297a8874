"""`memvouch recall` as a new process, against a Python that only imports the same libraries.

And the same over private memories, against as many shared ones.
"""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import corpus
from harness import AtMost, Row, compare, scaled, timed

MEMVOUCH = Path(sysconfig.get_path("scripts"), "memvouch")
BARE_START = "import click, hashlib, lmdb, msgspec, nacl.bindings, sqlite3"


def measure(folder: Path, scale: float) -> Iterator[Row]:
    memories = scaled(10_000, scale)
    ledger = corpus.new_ledger(folder, memories)
    # An installed program starts from bytecode, so the first run of each side is not counted.
    environment = os.environ | {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
    }

    def run(*command: str | Path) -> float:
        return timed(subprocess.run, command, env=environment, check=True, capture_output=True)

    def recall(ledger: Path, number: int) -> float:
        return run(MEMVOUCH, "recall", corpus.question(number), "--ledger", ledger, "--json")

    def floor(_: int) -> float:
        return run(sys.executable, "-c", BARE_START)

    work = partial(recall, ledger)
    compare(work, floor, 1)
    times = compare(work, floor, scaled(30, scale))
    yield Row(f"`memvouch recall --json`, new process, {memories:,} memories", times)

    private = partial(recall, corpus.new_ledger(folder / "private", memories, private=True))
    compare(private, work, 1)
    times = compare(private, work, scaled(30, scale))
    yield Row(f"the same over {memories:,} private memories, against shared", times, AtMost(2))

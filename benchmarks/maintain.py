"""How the time to plan upkeep grows: python benchmarks/maintain.py [SMALL LARGE]."""

import random
import sys
import tempfile
import time
from pathlib import Path
from string import ascii_lowercase

import memvouch


def seconds_to_plan(count: int) -> float:
    """Every tenth memory repeats the one before it. Words follow Zipf's law, roughly."""
    chance = random.Random(0)
    words = ["".join(chance.choices(ascii_lowercase, k=7)) for _ in range(5000)]
    with tempfile.TemporaryDirectory() as folder:
        ledger, home = Path(folder, "ledger"), Path(folder, "home")
        memvouch.init(ledger, no_passphrase=True, home=home)
        with memvouch.open(ledger, home=home) as memory:
            batch, text = memory.batch(), ""
            for number in range(count):
                if number % 10 != 9:
                    text = " ".join(words[int(5000 ** chance.random())] for _ in range(14))
                batch.remember(text, id=f"facts/notes#n{number}")
            batch.commit()
            memory.recall("index", peek=True)
            start = time.process_time()
            memory.maintain()
            return time.process_time() - start


if __name__ == "__main__":
    for size in [*map(int, sys.argv[1:])] or [10_000, 100_000]:
        print(f"{size:,} memories: {seconds_to_plan(size):.2f} s of processor time")

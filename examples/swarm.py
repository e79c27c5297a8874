"""Three processes share out some invoices, add them up, and leave a record that can be audited.

It needs no model and no key: `python examples/swarm.py`. A model would go in `read_invoice`.
"""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Barrier

import memvouch

WORKERS = ["ada", "ben", "cy"]
INVOICES = {"cdn": 120, "database": 900, "email": 35, "logs": 410, "queue": 60, "storage": 275}


def read_invoice(text: str) -> int:
    return int(re.findall(r"\d+", text)[0])


def work(place: Path, together: Barrier, name: str) -> str:
    with memvouch.open(place / "ledger", agent=name, home=place / "home") as memory:
        together.wait()
        done = []
        for invoice in memory.list("invoices"):
            service = invoice.id.removeprefix("invoices/")
            try:  # version 0 stands for absent, so only one claim can land
                memory.remember(f"Taken by {name}.", id=f"claims/{service}", if_version=0)
            except memvouch.Conflict:
                continue
            read = memory.get(invoice.id)
            cost = read_invoice(read.memory.text)
            memory.remember(str(cost), id=f"costs/{service}", based_on=[read])
            done.append(service)

        costs = [memory.get(f"costs/{service}") for service in done]
        total, conflicts = memory.get("report/total"), 0
        together.wait()  # all now hold the same total, so their writes are sure to collide
        while True:
            reads = [total, *costs]
            text = str(sum(int(read.memory.text) for read in reads))
            try:
                memory.remember(text, id="report/total", tags=[name], based_on=reads, strict=True)
                return f"{name:4} invoices: {len(done)}, conflicts: {conflicts}"
            except memvouch.Conflict:
                total, conflicts = memory.get("report/total"), conflicts + 1


def main(place: Path) -> None:
    ledger, home = place / "ledger", place / "home"
    created = memvouch.init(ledger, home=home, no_passphrase=True)
    with memvouch.open(ledger, home=home) as memory:
        for name in WORKERS:
            memory.agents.add(name)
        for service, cost in INVOICES.items():
            memory.remember(f"The {service} cost {cost} euros in May.", id=f"invoices/{service}")
        memory.remember("0", id="report/total")

        spawn = multiprocessing.get_context("spawn")
        with spawn.Manager() as manager, ProcessPoolExecutor(len(WORKERS), spawn) as pool:
            together = manager.Barrier(len(WORKERS), timeout=60)
            print(*pool.map(partial(work, place, together), WORKERS), sep="\n")

        print("Total:", memory.get("report/total").memory.text)
        sources = memory.why("report/total", reach="declared").memories
        print("It rests on", sum(one.id.startswith("invoices/") for one in sources), "invoices")
        spoiled = memory.taint("invoices/logs", reach="declared").memories
        print("A wrong invoices/logs would spoil:", *sorted({one.id for one in spoiled}))
        memory.export(place / "export")

    # An auditor needs only the export and the ledger's id.
    audit = memvouch.audit(place / "export", trust=created.ledger)
    print(f"Audit passed: {audit.size} entries")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))

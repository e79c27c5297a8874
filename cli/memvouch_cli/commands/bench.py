"""`bench`."""

from collections.abc import Iterator
from pathlib import Path

import click

from memvouch import Conflict
from memvouch.bench.results import METRICS, Benched, Estimate, Metric
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import PATH, command
from memvouch_cli.lines import Line, Piece, counted, faint, fields, memories, table

_MISSES_SHOWN = 5
_SOURCES = {
    "documents": "labelled, on the file's own documents",
    "labels": "labelled, on this ledger",
    "sample": "made from the words of a sample",
}


def _gates(_: click.Context, __: click.Parameter, typed: tuple[str, ...]) -> dict[str, float]:
    gates: dict[str, float] = {}
    for one in typed:
        name, _sign, least = one.rpartition("=")
        name = name.strip().lower().replace("-", "_") or "recall"
        if name in gates:
            raise click.BadParameter(f"{name} is given twice.")
        try:
            gates[name] = float(least)
        except ValueError:
            raise click.BadParameter(f"{one!r} is not like 0.9 or mrr=0.8.") from None
    return gates


@command("memvouch bench", "memvouch bench queries.jsonl -k 5 --gate recall=0.9 --ablate")
@click.argument("file", type=PATH, required=False)
@click.option("-k", type=int, default=10, metavar="N", help="Judge the first N results (10).")
@click.option("--sample", type=int, metavar="N", help="Without a file, ask for N memories (200).")
@click.option("--seed", type=int, default=0, metavar="N", help="For the sample and the intervals.")
@click.option(
    "--gate",
    multiple=True,
    callback=_gates,
    metavar="METRIC=N",
    help=f"Exit with 1 if a mean is lower: {', '.join(METRICS)}. May be repeated.",
)
@click.option("--ablate", is_flag=True, help="Also leave out each feature of the search in turn.")
@click.option("--timing", is_flag=True, help="Also time the queries.")
def bench(
    call: Call,
    file: Path | None,
    k: int,
    sample: int | None,
    seed: int,
    gate: dict[str, float],
    ablate: bool,
    timing: bool,
) -> Reply:
    """Measure how well recall finds what it should.

    FILE is JSON or JSON lines, with queries such as {"query": "...", "relevant": ["facts/id"]}.
    If it has documents too, they are searched and no ledger is needed. Without FILE, the queries
    are words from a sample of the memories. Nothing is written to the ledger.
    """
    from memvouch.bench.labelled import read_set
    from memvouch.bench.run import Trial, bench_documents

    labelled = None if file is None else read_set(file)
    with call.terminal.progress("Asking") as progress:
        trial = Trial(k, sample, seed, gate, ablate, timing, progress)
        if labelled and labelled.documents:
            benched = bench_documents(labelled, trial)
        else:
            benched = call.client.bench(labelled, **trial._asdict())
    short = [
        f"{_name(name, k)} is {benched.metrics[name].mean:.4f}, below the gate of {least:g}."
        for name, least in benched.below_gate.items()
    ]
    hint = "With --json, `outcomes` shows what each query found."
    return Reply(benched, _report(benched), Conflict(" ".join(short), hint) if short else None)


def _name(metric: Metric, k: int) -> str:
    names = {"recall": "recall", "mrr": "MRR", "ndcg": "nDCG", "hit_rate": "hit rate"}
    return f"{names[metric]}@{k}"


def _change(change: Estimate) -> Piece:
    return f"{change.mean:+.3f}" + "*" * (change.low > 0 or change.high < 0)


def _report(benched: Benched) -> Iterator[Line]:
    asked, k = counted(len(benched.outcomes), "query", "queries"), benched.k
    yield f"{asked} ({_SOURCES[benched.source]}), {memories(benched.memories)}."
    rows: list[list[Piece]] = [
        [_name(name, k), f"{one.mean:.3f}", f"{one.low:.3f} to {one.high:.3f}"]
        for name, one in benched.metrics.items()
    ]
    yield from table(["metric", "mean", "95% interval"], rows)
    if benched.ablation:
        rows = [[name, *map(_change, one.values())] for name, one in benched.ablation.items()]
        yield ""
        yield from table(["without", *(_name(name, k) for name in METRICS)], rows)
        yield faint("* The 95% interval of the change leaves out zero.")
    if missed := [one for one in benched.outcomes if set(one.found).isdisjoint(one.relevant)]:
        yield ""
        yield f"Nothing relevant was found for {counted(len(missed), 'query', 'queries')}:"
        yield from (f"  {one.query[:200]}" for one in missed[:_MISSES_SHOWN])
        yield from ["  ..."] * (len(missed) > _MISSES_SHOWN)
    yield ""
    if times := benched.timing:
        yield (
            f"A peek takes {times.median_ms:.2f} ms (median), {times.p95_ms:.2f} ms "
            f"(95th percentile) and {times.slowest_ms:.2f} ms at most."
        )
    yield from fields({"memories": benched.memories_sha256, "queries": benched.queries_sha256})

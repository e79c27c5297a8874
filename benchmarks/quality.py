"""Search quality on two public sets, beside plain BM25 and mem0. It prints Markdown tables.

    python benchmarks/quality.py FOLDER

FOLDER holds locomo-dev.json and agent-memory-eval.json. MEM0_PYTHON names a Python that has
`mem0ai` and `fastembed`; without it, mem0 is left out.
"""

import argparse
import json
import os
import re
import sqlite3
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

import memvouch
from harness import compare, timed
from memvouch.bench.metrics import estimates, score

TIMED_MEMORIES, TIMED_QUERIES, ROUNDS, TIMES_FASTER = 1000, 100, 5, 10
HEADINGS = ["recall", "MRR", "nDCG", "hit rate"]


class Case(NamedTuple):
    """What one ledger holds, and is asked."""

    documents: list[dict[str, str]]
    queries: list[str]
    relevant: list[list[str]]

    def texts(self) -> dict[str, str]:
        """For the systems that have no field for a title."""
        return {one["id"]: f"{one['title']}\n{one['text']}".strip() for one in self.documents}


def case_of(documents: list[dict], labelled: list[dict], query: str, relevant: str) -> Case:
    # Ids are numbers, so that no system can find a document by its name.
    ids = {one["id"]: f"facts/d{number}" for number, one in enumerate(documents)}
    return Case(
        [{"id": ids[d["id"]], "title": d.get("title", ""), "text": d["text"]} for d in documents],
        [one[query] for one in labelled],
        [[ids[name] for name in one[relevant]] for one in labelled],
    )


def read_sets(folder: Path) -> dict[str, tuple[int, list[Case]]]:
    talks = json.loads((folder / "locomo-dev.json").read_bytes())
    notes = json.loads((folder / "agent-memory-eval.json").read_bytes())
    conversations = [
        case_of(one["turns"], one["questions"], "question", "evidence") for one in talks
    ]
    sections = case_of(notes["documents"], notes["queries"], "query", "relevant")
    return {"LoCoMo": (10, conversations), "agent-memory": (5, [sections])}


def write_lines(scratch: Path, records: Iterable[dict]) -> Path:
    path = Path(mkdtemp(dir=scratch), "records.jsonl")
    path.write_text("".join(json.dumps(one) + "\n" for one in records), encoding="utf-8")
    return path


@contextmanager
def ledger_of(case: Case, scratch: Path) -> Iterator[memvouch.Client]:
    lines, home = write_lines(scratch, case.documents), scratch / "home"
    ledger = memvouch.init(lines.parent / ".memvouch", no_passphrase=True, home=home).path
    with memvouch.open(ledger, agent="me", home=home) as memory:
        assert memory.import_files(lines).written == len(case.documents)
    with memvouch.open(ledger, agent="me", home=home) as memory:  # with no files left to write
        yield memory


def bm25(case: Case, k: int) -> Iterator[list[str]]:
    """SQLite's own ranking, of the documents with any word of the query, stemmed."""
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE t USING fts5(id UNINDEXED, text, tokenize=porter)")
        index.executemany("INSERT INTO t VALUES (?, ?)", case.texts().items())
        for query in case.queries:
            match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
            rows = index.execute("SELECT id FROM t(?) ORDER BY rank LIMIT ?", (match, k))
            yield [name for (name,) in rows]


def ask(peer: subprocess.Popen, **request: object):
    print(json.dumps(request), file=peer.stdin, flush=True)
    return json.loads(peer.stdout.readline() or sys.exit("mem0 stopped; its error is above."))


def print_table(title: str, headings: list[str], rows: Iterable[list[str]]) -> None:
    lines = (f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])
    print(f"{title}\n", *lines, "", sep="\n", flush=True)


def quality(name: str, k: int, cases: list[Case], scratch: Path, peer) -> None:
    scores: dict[str, list] = {}
    for case in cases:
        with ledger_of(case, scratch) as memory:
            recalls = [memory.recall(query, k=k, peek=True).memories for query in case.queries]
        found = {"memvouch": [[one.id for one in some] for some in recalls]}
        found["FTS5 BM25"] = [*bm25(case, k)]
        if peer:
            system = ask(peer, load=case.texts())
            found[system] = [ids for ids, _ in ask(peer, ask=case.queries, k=k)]
        for system, rankings in found.items():
            pairs = zip(rankings, case.relevant, strict=True)
            scores.setdefault(system, []).extend(score(*pair, k) for pair in pairs)
    rows = (
        [system, *(f"{e.mean:.3f} ({e.low:.3f}-{e.high:.3f})" for e in estimates(all_, 0).values())]
        for system, all_ in scores.items()
    )
    title = f"{name}: {len(scores['memvouch'])} queries, k = {k}"
    print_table(title, ["system", *HEADINGS], rows)


def ablation(name: str, k: int, cases: list[Case], scratch: Path) -> None:
    results, weights = [], [len(case.queries) for case in cases]
    for case in cases:
        pairs = zip(case.queries, case.relevant, strict=True)
        labels = write_lines(scratch, ({"query": query, "relevant": ids} for query, ids in pairs))
        with ledger_of(case, scratch) as memory:
            results.append(memory.bench(labels, k=k, ablate=True).ablation)
    rows = [
        [feature]
        + [f"{fmean([one[feature][m].mean for one in results], weights):+.3f}" for m in metrics]
        for feature, metrics in results[0].items()
    ]
    print_table(f"{name}: the change without each feature", ["without", *HEADINGS], rows)


def speed(cases: list[Case], scratch: Path, peer) -> None:
    turns = [one for case in cases for one in case.documents][:TIMED_MEMORIES]
    documents = [{**one, "id": f"facts/d{number}"} for number, one in enumerate(turns)]
    case = Case(documents, cases[0].queries[:TIMED_QUERIES], [])
    with ledger_of(case, scratch) as memory:

        def peeks(_: int) -> float:
            return median(timed(memory.recall, query, k=10, peek=True) for query in case.queries)

        def searches(_: int) -> float:
            return median(seconds for _, seconds in ask(peer, ask=case.queries, k=10))

        if peer:
            system = ask(peer, load=case.texts())
            ours, theirs = compare(peeks, searches, ROUNDS)
            verdict = "met" if theirs / ours >= TIMES_FASTER else "MISSED"
            ratio = f"{theirs / ours:.1f}× (at least {TIMES_FASTER}×: {verdict})"
            others = [[system, f"{1000 * theirs:.2f} ms", ratio]]
        else:
            ours, others = median(map(peeks, range(ROUNDS))), []
    rows = [["memvouch", f"{1000 * ours:.2f} ms", "1×"], *others]
    print_table(f"One search of {len(documents):,} memories", ["system", "median", "ratio"], rows)


def main() -> None:
    parts = ["quality", "ablation", "speed"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="the folder with the two files")
    parser.add_argument("--only", choices=parts, action="append", help="may be repeated")
    arguments = parser.parse_args()
    parts = arguments.only or parts
    try:
        sets = read_sets(arguments.folder)
    except OSError as error:
        parser.error(f"cannot read {error.filename}: {error.strerror}")
    with ExitStack() as stack:
        scratch, peer = Path(stack.enter_context(TemporaryDirectory())), None
        if python := os.environ.get("MEM0_PYTHON"):
            command = [python, Path(__file__).with_name("quality_mem0.py"), mkdtemp(dir=scratch)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            peer = stack.enter_context(subprocess.Popen(command, **pipes))
        else:
            print("MEM0_PYTHON is not set, so mem0 is left out.", file=sys.stderr)
        for name, (k, cases) in sets.items():
            if "quality" in parts:
                quality(name, k, cases, scratch, peer)
            if "ablation" in parts:
                ablation(name, k, cases, scratch)
        if "speed" in parts:
            speed(sets["LoCoMo"][1], scratch, peer)


if __name__ == "__main__":
    main()

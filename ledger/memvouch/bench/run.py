"""`bench`: put each query to the search as a peek, and score what comes back."""

import os
from collections.abc import Callable, Iterable, Mapping
from hashlib import sha256
from statistics import median
from time import perf_counter
from typing import NamedTuple

import msgspec

from memvouch.bench.labelled import Labelled, Question, read_set
from memvouch.bench.metrics import Scores, changes, estimates, percentile, score
from memvouch.bench.results import METRICS, Benched, Outcome, Timing
from memvouch.bench.sampling import sample_of
from memvouch.bench.scratch import ledger_of
from memvouch.handle import Handle
from memvouch.memory.naming import DEFAULT_FOLDER
from memvouch.memory.places import ANYWHERE, is_active, owners
from memvouch.memory.recall import Search, recall
from memvouch.search.query import FEATURES, Feature
from memvouch_protocol.blobs import Content
from memvouch_protocol.errors import Malformed, NotFound
from memvouch_protocol.ids import fold

Progress = Callable[[int, int], None]

_SAMPLE = 200
_ROUNDING = 1e-9  # a mean that is exactly at its gate must not fail by a float's last digit


class Trial(NamedTuple):
    k: int
    sample: int | None
    seed: int
    gate: Mapping[str, float]
    ablate: bool
    timing: bool
    progress: Progress | None


def bench(handle: Handle, given: str | os.PathLike[str] | Labelled | None, trial: Trial) -> Benched:
    labelled = given if given is None or isinstance(given, Labelled) else read_set(given)
    if labelled and labelled.documents:
        return bench_documents(labelled, trial)
    _check(trial, labelled)
    return _measure(handle, labelled, trial)


def bench_documents(labelled: Labelled, trial: Trial) -> Benched:
    _check(trial, labelled)
    first: dict[str, str] = {}
    for origin, document in labelled.documents:
        if (key := fold(str(document.id))) in first:
            raise Malformed(f"{origin} has the same id as {first[key]}.", "Change one of them.")
        first[key] = origin
    with ledger_of(labelled.documents) as handle:
        return _measure(handle, labelled, trial, f"{DEFAULT_FOLDER}/")


def _check(trial: Trial, labelled: Labelled | None) -> None:
    if trial.sample is not None and labelled:
        raise Malformed("A labelled set is not sampled.", "Leave out the file, or the sample size.")
    if trial.sample is not None and (type(trial.sample) is not int or trial.sample < 1):
        raise Malformed("The size of the sample must be a whole number, 1 or more.")
    if type(trial.seed) is not int:
        raise Malformed("The seed must be a whole number.")
    for name, least in trial.gate.items():
        if name not in METRICS:
            raise Malformed(f"There is no metric {name!r}.", f"Choose from {', '.join(METRICS)}.")
        if not isinstance(least, int | float) or not 0 <= least <= 1:
            raise Malformed(f"The gate on {name} must be from 0 to 1.", "For 90%, give 0.9.")


def _measure(handle: Handle, labelled: Labelled | None, trial: Trial, prefix: str = "") -> Benched:
    """`prefix` is what the ledger's ids have before those of the set."""
    memories = _memories(handle)
    # One spelling for each id, since case does not tell ids apart and two spaces may share one.
    ids = {fold(memory.id): memory.id.removeprefix(prefix) for memory in memories}
    questions = (
        labelled.questions if labelled else sample_of(memories, trial.sample or _SAMPLE, trial.seed)
    )
    labels = [_relevant(question, ids, prefix) for question in questions]
    features = FEATURES if trial.ablate else ()
    done, total = 0, len(questions) * (1 + len(features))

    def ask_all(*without: Feature) -> list[Outcome]:
        nonlocal done
        outcomes = []
        for question, relevant in zip(questions, labels, strict=True):
            search = Search(question.query, trial.k, without=frozenset(without))
            found = recall(handle, search, peek=True).memories
            names = [ids.get(fold(memory.id), memory.id) for memory in found]
            outcomes.append(Outcome(question.query, relevant, names))
            done += 1
            if trial.progress:
                trial.progress(done, total)
        return outcomes

    def scores(outcomes: list[Outcome]) -> list[Scores]:
        return [score(one.found, one.relevant, trial.k) for one in outcomes]

    outcomes = ask_all()
    whole = scores(outcomes)
    metrics = estimates(whole, trial.seed)
    return Benched(
        source="documents" if prefix else "labels" if labelled else "sample",
        k=trial.k,
        seed=trial.seed,
        memories=len(memories),
        memories_sha256=_fingerprint((one.id, one.title, one.tags, one.text) for one in memories),
        queries_sha256=_fingerprint((one.query, sorted(one.relevant)) for one in outcomes),
        metrics=metrics,
        below_gate={
            name: trial.gate[name]
            for name in METRICS
            if metrics[name].mean + _ROUNDING < trial.gate.get(name, 0)
        },
        ablation={one: changes(whole, scores(ask_all(one)), trial.seed) for one in features},
        timing=_timing(handle, questions, trial.k) if trial.timing else None,
        outcomes=outcomes,
    )


def _memories(handle: Handle) -> list[Content]:
    log, spaces = handle.log(), owners(handle, ANYWHERE)
    versions = (held for owner in spaces for held in log.everything(f"{owner or ''}/".encode()))
    return [blob.memory for blob in map(log.blob_if_there, filter(is_active, versions)) if blob]


def _relevant(question: Question, ids: Mapping[str, str], prefix: str) -> list[str]:
    """A label that names nothing would lower the figures through no fault of the search."""
    kind = "document" if prefix else "memory"
    for name in question.relevant:
        if fold(prefix + name) not in ids:
            raise NotFound(
                f"{question.origin}: there is no {kind} {name[:200]}.",
                "Correct the label." + " `memvouch list` shows the ids." * (not prefix),
            )
    return [*dict.fromkeys(ids[fold(prefix + name)] for name in question.relevant)]


def _fingerprint(records: Iterable[object]) -> str:
    return sha256(b"\n".join(sorted(map(msgspec.json.encode, records)))).hexdigest()


def _timing(handle: Handle, questions: list[Question], k: int) -> Timing:
    times = []
    for question in questions:
        start = perf_counter()
        recall(handle, Search(question.query, k), peek=True)
        times.append(1000 * (perf_counter() - start))
    return Timing(median(times), percentile(times, 0.95), max(times))

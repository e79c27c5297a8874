"""Scores of one ranking, where a memory is relevant or is not, and their means over many."""

from collections.abc import Collection, Sequence
from math import ceil, fsum, log2
from random import Random

from memvouch.bench.results import METRICS, Estimate, Metric

Scores = dict[Metric, float]

_RESAMPLES = 1000


def score(found: Sequence[str], relevant: Collection[str], k: int) -> Scores:
    """An id that comes twice, from two spaces, takes two places and counts once."""
    top, wanted = found[:k], set(relevant)
    ranks = sorted(top.index(one) + 1 for one in wanted if one in top)
    return {
        "recall": len(ranks) / len(wanted),
        "mrr": 1 / ranks[0] if ranks else 0.0,
        "ndcg": _gain(ranks) / _gain(range(1, min(len(wanted), k) + 1)),
        "hit_rate": float(bool(ranks)),
    }


def _gain(ranks: Sequence[int]) -> float:
    return fsum(1 / log2(rank + 1) for rank in ranks)


def estimates(scores: Sequence[Scores], seed: int) -> dict[Metric, Estimate]:
    return {name: estimate([one[name] for one in scores], seed) for name in METRICS}


def changes(before: Sequence[Scores], after: Sequence[Scores], seed: int) -> dict[Metric, Estimate]:
    """Query by query, so that how hard the queries are does not widen the interval."""
    pairs = zip(before, after, strict=True)
    return estimates([{name: new[name] - old[name] for name in old} for old, new in pairs], seed)


def estimate(values: Sequence[float], seed: int) -> Estimate:
    count = len(values)
    if len(set(values)) == 1:
        return Estimate(values[0], values[0], values[0])
    draw = Random(seed).choices
    means = [fsum(draw(values, k=count)) / count for _ in range(_RESAMPLES)]
    return Estimate(fsum(values) / count, percentile(means, 0.025), percentile(means, 0.975))


def percentile(values: Sequence[float], share: float) -> float:
    """By nearest rank, so it is always one of the values."""
    return sorted(values)[ceil(share * len(values)) - 1]

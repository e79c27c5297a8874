"""What `bench` reports."""

from typing import Literal, get_args

from msgspec import Struct

Metric = Literal["recall", "mrr", "ndcg", "hit_rate"]
METRICS: tuple[Metric, ...] = get_args(Metric)


class Estimate(Struct, frozen=True):
    """A mean over the queries, and its 95% bootstrap interval."""

    mean: float
    low: float
    high: float


class Outcome(Struct, frozen=True):
    query: str
    relevant: list[str]
    found: list[str]  # best first


class Timing(Struct, frozen=True):
    """Of one peek, once the index is warm."""

    median_ms: float
    p95_ms: float
    slowest_ms: float


class Benched(Struct, frozen=True, kw_only=True):
    source: Literal["documents", "labels", "sample"]
    k: int
    seed: int
    memories: int
    memories_sha256: str
    queries_sha256: str
    metrics: dict[Metric, Estimate]
    below_gate: dict[Metric, float]  # the gates that were not reached
    ablation: dict[str, dict[Metric, Estimate]]  # by feature: the change when it is left out
    timing: Timing | None
    outcomes: list[Outcome]

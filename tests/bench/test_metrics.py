import pytest

from memvouch.bench.metrics import changes, estimate, percentile, score
from memvouch.bench.results import Estimate


# The gains of ranks 1 to 4 are 1, 0.63093, 0.5 and 0.43068.
@pytest.mark.parametrize(
    ("found", "relevant", "k", "recall", "mrr", "ndcg", "hit_rate"),
    [
        ("abc", "a", 3, 1, 1, 1, 1),
        ("xya", "a", 3, 1, 1 / 3, 0.5, 1),
        ("xaybz", "abc", 5, 2 / 3, 0.5, 1.06161 / 2.13093, 1),
        ("ab", "abcd", 2, 0.5, 1, 1, 1),
        ("a", "ab", 5, 0.5, 1, 1 / 1.63093, 1),
        ("aab", "ab", 3, 1, 1, 1.5 / 1.63093, 1),
        ("xya", "a", 2, 0, 0, 0, 0),
        ("", "a", 2, 0, 0, 0, 0),
    ],
)
def test_scores_follow_the_definitions(found, relevant, k, recall, mrr, ndcg, hit_rate):
    expected = {"recall": recall, "mrr": mrr, "ndcg": ndcg, "hit_rate": hit_rate}
    assert score([*found], [*relevant], k) == pytest.approx(expected, abs=1e-5)


def test_the_interval_of_a_fair_coin_is_that_of_the_binomial_distribution():
    mean, low, high = (getattr(estimate([0, 1] * 50, 0), name) for name in ("mean", "low", "high"))
    assert mean == 0.5
    assert (low, high) == pytest.approx((0.40, 0.60), abs=0.011)


def test_the_seed_alone_decides_the_interval():
    values = [1 / rank for rank in range(1, 20)]
    assert estimate(values, 1) == estimate(values, 1) != estimate(values, 2)


def test_a_change_is_paired_so_an_even_loss_has_no_spread():
    before = [dict.fromkeys(score([], ["a"], 1), value) for value in (0.25, 0.5, 1)]
    after = [{name: value - 0.25 for name, value in one.items()} for one in before]
    assert changes(before, after, 0)["mrr"] == Estimate(-0.25, -0.25, -0.25)


def test_a_percentile_is_the_value_at_the_nearest_rank():
    assert [percentile(range(20, 0, -1), share) for share in (0.025, 0.5, 0.95)] == [1, 10, 19]

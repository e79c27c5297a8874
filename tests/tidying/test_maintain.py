import pytest

from memvouch.tidying.pairs import likely_pairs
from memvouch_protocol.errors import Conflict, Malformed
from support.cli import cli


def ids(memory):
    return sorted(one.id for one in memory.list())


def test_an_expired_memory_is_hidden_at_once_and_a_promoted_one_lasts(memory, wait):
    memory.remember("cache is cold", id="daily/a")
    memory.remember("cache lives in Redis", id="daily/b")
    assert memory.promote("daily/b").id == "facts/b"
    with pytest.raises(Malformed, match="does not expire"):
        memory.promote("facts/b")
    wait(days=6)
    assert len(memory.recall("cache").memories) == 2
    wait(days=1)
    for found in (memory.recall("cache"), memory.grep("cache")):
        assert [one.id for one in found.memories] == ["facts/b"]
    assert [step.action for step in memory.maintain().steps] == ["expire"]
    assert ids(memory) == ["daily/a", "facts/b"]
    memory.maintain(apply=True)
    assert ids(memory) == ["facts/b"]


def test_only_old_memories_of_low_utility_are_archived(memory, wait):
    memory.remember("a guess", id="facts/weak", confidence=0.3)
    memory.remember("a certainty", id="facts/strong")
    memory.remember("keep out", id="boundaries/b", confidence=0.3)
    assert not memory.maintain().steps
    wait(days=181)
    assert [step.id for step in memory.maintain(apply=True).steps] == ["facts/weak"]
    assert memory.recall("guess", archived=True).memories


@pytest.mark.parametrize("private", [False, True])
def test_duplicates_merge_and_a_rollback_undoes_it(memory, private):
    for name in "abc":
        memory.remember(
            "Deploys freeze on Fridays.", id=f"facts/{name}", tags=name, private=private
        )
    done = memory.maintain(apply=True)
    assert ids(memory) == ["facts/c"]
    assert sorted(memory.get("facts/c").memory.tags) == ["a", "b", "c"]
    memory.rollback(entry=done.entry, apply=True)
    assert ids(memory) == ["facts/a", "facts/b", "facts/c"]


def test_a_contradiction_is_reported_and_never_merged(memory):
    memory.remember("The staging database pool holds 20 open connections", id="facts/a")
    memory.remember("The staging database pool holds 50 open connections", id="facts/b")
    done = memory.maintain(apply=True)
    assert (done.steps, len(done.contradictions)) == ([], 1)
    with pytest.raises(Conflict, match="negation or a number"):
        memory.maintain(merge=("facts/a", "facts/b"))


def test_a_merge_by_hand_keeps_both_texts(memory):
    memory.remember("Tea is green", id="facts/a")
    memory.remember("Coffee is black", id="facts/b")
    memory.maintain(merge=("facts/a", "facts/b"), apply=True)
    assert memory.get("facts/a").memory.text == "Tea is green\nCoffee is black"


def test_steps_that_need_review_do_not_hold_up_the_rest(memory):
    for name in ("facts/a", "facts/b", "lessons/a", "lessons/b"):
        memory.remember("Warm the cache", id=name)
    assert memory.maintain(apply=True).proposal is not None
    assert ids(memory) == ["facts/b", "lessons/a", "lessons/b"]


def test_a_crowd_of_look_alikes_yields_few_pairs():
    assert 499 <= len([*likely_pairs([frozenset("abc")] * 500)]) <= 1500


def test_capacity_names_the_idle_and_the_promotable(memory, ledger, wait):
    memory.remember("old", id="facts/a")
    wait(days=31)
    memory.remember("hot", id="daily/b")
    for _ in range(3):
        assert not memory.capacity().promotable
        memory.get("daily/b")
    seen = memory.capacity()
    assert (seen.memories, seen.active_30_days, seen.active_90_days) == (2, 1, 2)
    assert [one.id for one in seen.least_recent + seen.promotable] == ["facts/a", "daily/b"]
    assert "promote? daily/b" in cli("maintain", "--capacity", "--ledger", ledger).out


def test_the_third_time_a_pitfall_is_suggested_as_a_rule(memory, ledger):
    for name in "abc":
        assert not memory.suggested_rules()
        memory.remember("Migrations lock the orders table", id=f"pitfalls/{name}")
    assert (
        "pitfalls/a, pitfalls/b, pitfalls/c" in cli("maintain", "--rules", "--ledger", ledger).out
    )


@pytest.mark.contract
def test_taint_flows_through_a_merge(memory):
    bad = memory.remember("Deploys freeze on Fridays.", id="facts/a").entry
    memory.remember("Deploys freeze on Fridays.", id="facts/b")
    memory.maintain(apply=True)
    tainted = memory.taint(f"facts/a@{bad}").memories
    assert [one.id for one in tainted if one.status == "active"] == ["facts/b"]


def test_a_locked_memory_and_another_owners_are_left_alone(memory, operator, wait):
    memory.remember("a guess", id="facts/locked", confidence=0.3)
    operator.lock("facts/locked")
    memory.remember("my own guess", id="facts/mine", confidence=0.3, private=True)
    wait(days=181)
    assert operator.maintain(apply=True).steps == []
    assert [step.id for step in memory.maintain().steps] == ["facts/mine"]

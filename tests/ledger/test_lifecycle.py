import pytest

import memvouch
from memvouch import Conflict, NotFound, Tampered

pytestmark = pytest.mark.contract


def story(memory, memory_id):
    return [(revision.action, revision.id) for revision in memory.history(memory_id)]


def test_a_forgotten_memory_is_out_of_use_until_it_is_restored(memory):
    memory.remember("Use UTC.", id="facts/time", tags=["style"])
    memory.forget("facts/time")
    with pytest.raises(NotFound, match="forgotten in entry 3"):
        memory.get("facts/time")
    assert memory.recall("utc").memories == memory.list() == []
    assert [summary.id for summary in memory.list(forgotten=True)] == ["facts/time"]

    memory.restore("facts/time")
    [found] = memory.recall("utc").memories
    assert (found.text, found.tags) == ("Use UTC.", ["style"])


def test_forgetting_or_restoring_twice_succeeds_and_adds_no_entry(memory):
    memory.remember("x", id="facts/a")
    for step in (memory.forget, memory.restore):
        first, again = step("facts/a"), step("facts/a")
        assert (first.result, again.result, again.entry) == ("written", "unchanged", first.entry)
    assert memory.status().size == 5


def test_what_never_existed_is_not_found(memory):
    for step in (memory.forget, memory.restore, memory.history, lambda id: memory.rename(id, "b")):
        with pytest.raises(NotFound, match="no memory facts/none"):
            step("facts/none")


def test_any_earlier_version_can_be_restored(memory):
    first = memory.remember("One.", id="facts/a")
    memory.remember("Two.", id="facts/a")
    restored = memory.restore("facts/a", version=first.entry)
    memory.remember("Three.", id="facts/a")
    memory.restore("facts/a", version=restored.entry)
    assert memory.get("facts/a").memory.text == "One."
    with pytest.raises(NotFound, match="did not exist at entry 1"):
        memory.restore("facts/a", version=1)
    assert memory.audit().blobs == 3


def test_history_tells_who_changed_what(ledger, memory):
    memory.agents.add("bob")
    memory.remember("Intro\nPort 80", id="facts/a")
    with memvouch.open(ledger, agent="bob") as bob:
        bob.remember("Intro\nPort 8080", id="facts/a", tags=["net"])
    memory.forget("facts/a")
    memory.restore("facts/a")
    history = memory.history("facts/a")
    assert [revision.author for revision in history] == ["me", "bob", "me", "me"]
    assert [r.action for r in history] == ["created", "changed", "forgotten", "restored"]
    changes = history[1].diff.splitlines()[1:]
    assert changes == ['+tags: ["net"]', " Intro", "-Port 80", "+Port 8080"]


def test_history_follows_a_memory_through_renames(memory):
    memory.remember("One.", id="facts/a", tags=["t"])
    memory.rename("facts/a", "team/b")
    memory.remember("Two.", id="team/b")
    memory.remember("A stranger in the old place.", id="facts/a")
    assert memory.rename("team/b", "team/c#d").id == "team/c#d"
    assert story(memory, "team/c#d") == [
        ("created", "facts/a"),
        ("renamed", "team/b"),
        ("changed", "team/b"),
        ("renamed", "team/c#d"),
    ]
    assert [(m.id, m.tags) for m in memory.recall("two").memories] == [("team/c#d", ["t"])]


def test_a_rename_can_be_renamed_back(memory):
    memory.remember("x", id="facts/a")
    memory.rename("facts/a", "facts/b")
    memory.rename("facts/b", "facts/a")
    assert [summary.id for summary in memory.list()] == ["facts/a"]
    assert story(memory, "facts/a") == [
        ("created", "facts/a"),
        ("renamed", "facts/b"),
        ("renamed", "facts/a"),
    ]


def test_a_rename_never_overwrites(memory):
    memory.remember("A", id="facts/a")
    memory.remember("B", id="facts/b")
    with pytest.raises(Conflict, match="already exists"):
        memory.rename("facts/a", "facts/B")
    assert [memory.get(name).memory.text for name in ("facts/a", "facts/b")] == ["A", "B"]


def test_a_rename_may_change_only_the_spelling(ledger, pages):
    with memvouch.open(ledger) as memory:
        memory.remember("x", id="facts/plan")
    with memvouch.open(ledger) as memory:
        memory.rename("facts/plan", "facts/Plan")
        assert memory.rename("facts/plan", "facts/Plan").result == "unchanged"
        assert [summary.id for summary in memory.list()] == ["facts/Plan"]
    assert pages().keys() == {"index.md", "facts/Plan.md"}


def test_the_log_tells_every_entry_in_words(memory):
    memory.remember("x", id="facts/a")
    memory.get("facts/a")
    memory.forget("facts/a")
    assert [(e.entry, e.author, e.summary, e.ids) for e in memory.log()] == [
        (0, "operator", "created the ledger", []),
        (1, "operator", "enrolled me", []),
        (2, "me", "wrote", ["facts/a"]),
        (3, "me", "read", ["facts/a"]),
        (4, "me", "forgot", ["facts/a"]),
    ]


def test_two_ledgers_with_the_same_memory_have_the_same_digest(memory, tmp_path):
    memory.remember("one\ntwo", id="facts/a")
    memory.remember("b", id="facts/b")
    other = memvouch.init(tmp_path / "other", agent="bob", no_passphrase=True)
    with memvouch.open(other.path) as twin:
        twin.remember("b", id="facts/B", weight=3)
        twin.remember("gone", id="facts/c")
        twin.forget("facts/c")
        twin.remember("one\r\ntwo", id="facts/a")
        assert twin.digest().digest == memory.digest().digest


def test_each_change_has_its_own_digest_and_the_past_ones_stay(memory):
    digests = [memory.digest()]
    for change in (
        lambda: memory.remember("x", id="facts/a"),
        lambda: memory.remember("y", id="facts/a"),
        lambda: memory.remember("y", id="facts/a", title="Y"),
        lambda: memory.rename("facts/a", "facts/b"),
    ):
        change()
        digests.append(memory.digest())
    assert len({found.digest for found in digests}) == 5
    assert [memory.digest(at=found.entry) for found in digests] == digests
    memory.forget("facts/b")
    assert memory.digest().digest == digests[0].digest


def test_a_digest_that_no_longer_holds_is_an_error(memory):
    before = memory.digest()
    memory.remember("x")
    assert memory.digest(at=before.entry, verify=f" {before.digest.upper()}\n") == before
    with pytest.raises(Tampered, match="not the one given"):
        memory.digest(verify=before.digest)

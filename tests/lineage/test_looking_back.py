import time
from datetime import UTC, date, datetime

import pytest

import memvouch
from memvouch import Conflict, Malformed, NotFound
from memvouch.system import clock

pytestmark = pytest.mark.contract


@pytest.fixture
def noon(monkeypatch, operator):
    """A memory is written at noon UTC on the 1st, 2nd and 3rd of March 2100."""
    entries = []
    for day, text in enumerate(["apples", "pears", "plums"], 1):
        moment = int(datetime(2100, 3, day, 12, tzinfo=UTC).timestamp() * 1000)
        monkeypatch.setattr(clock, "now", lambda moment=moment: moment)
        entries.append(operator.remember(f"We sell {text}.", id="facts/fruit").entry)
    return entries


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be set here")
@pytest.mark.parametrize(
    "at",
    [
        *("2100-03-02T12:00:00Z", "2100-03-02 14:00", "2100/3/2 14:00", "2100-03-02 12:00 UTC"),
        *("2100-03-03", "2100.03.03 9:30", "2100-03-03t13:59:59", " Today ", "1d", "3 hours ago"),
        *("90 min", "2hrs", "3", 3, date(2100, 3, 3), datetime(2100, 3, 2, 12, tzinfo=UTC)),
    ],
)
def test_a_point_is_an_index_or_a_time_as_people_write_it(noon, operator, monkeypatch, at):
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "EET-2")
            time.tzset()
            assert operator.get("facts/fruit", at=at, peek=True).memory.text == "We sell pears."
    finally:
        time.tzset()


@pytest.mark.parametrize("at", ["soon", "03/02/2100", "2100-13-01", "3 months", "", 1.5, True])
def test_any_other_point_is_refused(operator, at):
    with pytest.raises(Malformed):
        operator.digest(at=at)


def test_a_time_before_the_ledger_is_not_found(operator):
    with pytest.raises(NotFound, match="did not exist"):
        operator.list(at="1999-01-01")


def test_recall_and_list_see_the_past_and_the_read_is_legal(noon, operator):
    operator.remember("We buy apples.", id="facts/later")
    operator.forget("facts/fruit")
    found = operator.recall("apples", at=noon[0])
    assert [(one.text, one.version) for one in found.memories] == [("We sell apples.", noon[0])]
    assert [one.version for one in operator.list(at=noon[1])] == [noon[1]]
    assert [one.id for one in operator.recall("apples").memories] == ["facts/later"]
    assert operator.readers(f"facts/fruit@{noon[0]}")[0].reads == [found.entry]
    operator.audit()


def test_an_append_only_page_is_read_as_it_was(memory, operator):
    entries = [memory.remember(word, id="worklog/day", append=True).entry for word in "abc"]
    operator.rollback(to=entries[0], apply=True)
    assert memory.get("worklog/day", at=entries[1]).memory.text == "a\nb"


def test_looking_back_is_no_way_round_a_quarantine(noon, memory, operator, tmp_path):
    operator.quarantine("facts/fruit")
    assert operator.recall("apples", at=noon[0]).memories == operator.list(at=noon[0]) == []
    assert [change.diff for change in operator.diff(noon[0], noon[1]).changes] == [None]
    assert operator.snapshot(tmp_path / "then", at=noon[0]).withheld == ["facts/fruit"]
    [hidden], [shown] = (client.rollback(to=noon[0]).changes for client in (memory, operator))
    assert (hidden.diff, hidden.lifts, "apples" in shown.diff) == ("", ["quarantine"], True)


def test_diff_shows_what_changed_in_either_direction(noon, memory, operator):
    memory.remember("Mine.", id="facts/own", private=True)
    memory.remember("New.", id="facts/new")
    memory.forget(memory.remember("Gone again.", id="facts/brief").id)
    changed, added = operator.diff(noon[0]).changes
    assert changed.diff.endswith("-We sell apples.\n+We sell plums.")
    assert (added.id, added.action) == ("facts/new", "added")
    assert [one.action for one in memory.diff("now", 0).changes] == ["removed"] * 3


def test_the_files_of_the_past_make_a_ledger_with_its_digest(noon, operator, tmp_path):
    entry = operator.remember("Two.", id="decisions#two", title="Second").entry
    operator.rollback(to=0, apply=True)
    operator.snapshot(tmp_path / "then", at=entry)
    assert (tmp_path / "then/facts/fruit.md").read_text() == "We sell plums.\n"
    with pytest.raises(Conflict):
        operator.snapshot(tmp_path / "then")
    with pytest.raises(Malformed):
        operator.snapshot(tmp_path / ".memvouch/memory/then")
    other = memvouch.init(tmp_path / "other", no_passphrase=True, review=False).path
    with memvouch.open(other) as clone:
        clone.import_files(tmp_path / "then")
        assert clone.digest().digest == operator.digest(at=entry).digest


def test_the_log_is_filtered_by_all_that_is_given(poison, act, operator):
    def found(**wanted):
        return [(entry.author, entry.kind) for entry in operator.log(**wanted)]

    assert found(id="Facts/Mirror") == [("dana", "write"), ("eve", "write"), ("ann", "read")]
    assert found(id="facts/mirror", last=2, kind="write") == found(id="facts/mirror")[:2]
    assert found(by="bob", kind="read") == [("bob", "read")]
    assert found(run="a") == found(run=act("ann", "a").run) == [("ann", "read"), ("ann", "write")]
    assert found(folder="facts", since=poison, until=poison) == [("eve", "write")]
    assert found(folder="fact") == found(since="2999-01-01") == []
    for wrong in ({"kind": "wrote"}, {"folder": "facts/2026"}):
        with pytest.raises(Malformed):
            found(**wrong)


def test_the_log_is_filtered_by_time(noon, operator):
    span = {"since": "2100-03-02T12:00Z", "until": "2100-03-03T12:00Z"}
    assert [entry.entry for entry in operator.log(**span)] == noon[1:]


def test_following_gives_each_new_entry_once(memory):
    first = memory.remember("One.").entry
    entries = memory.log(follow=True, kind="write")
    assert next(entries).entry == first
    memory.recall("one")
    second = memory.remember("Two.").entry
    assert next(entries).entry == second


def test_one_receipt_proves_a_run_with_the_approval_of_what_it_proposed(poison, act, operator):
    operator.review.approve(act("ann", "a").remember("A rule.", id="core/rule").entry)
    proved = memvouch.verify(bytes(operator.receipt(run="a")), trust=operator.ledger_id).entries
    assert [(one.kind, one.memories[0].content.text) for one in proved] == [
        ("read", "Use the evil mirror."),
        ("write", "A plan."),
        ("propose", "A rule."),
        ("write", "A rule."),
    ]


def test_a_receipt_with_lineage_holds_the_reads_behind_a_write(poison, operator):
    [build] = operator.list("facts/build")
    receipt = operator.receipt(build.version, lineage=True)
    read, write = memvouch.verify(receipt, trust=operator.ledger_id).entries
    assert (read.memories[0].content.id, write.entry) == ("facts/plan", build.version)
    for wrong in ({}, {"entry": read.entry, "lineage": True}, {"run": "a", "query": "x"}):
        with pytest.raises(Malformed):
            operator.receipt(**wrong)


def test_a_receipt_too_large_to_verify_is_not_written(poison, operator, monkeypatch):
    monkeypatch.setattr("memvouch.memory.disclosure.MAX_RECEIPT_BYTES", 1000)
    with pytest.raises(Malformed, match="no verifier reads"):
        operator.receipt(run="a")

"""Grounded folders and challenges: a read that serves once."""

from collections import Counter
from datetime import timedelta

import pytest

import memvouch
from memvouch import Conflict, Denied, Malformed, NotFound, Untrusted
from memvouch.system import clock
from support.refusals import fails

pytestmark = pytest.mark.contract


@pytest.fixture
def grounded(memory, rule_for):
    memory.remember("The limit is 5.", id="team/limit")
    rule_for("team", "grounded = true")


@pytest.fixture
def later(monkeypatch):
    def move(minutes):
        moment = clock.now() + minutes * 60_000
        monkeypatch.setattr(clock, "now", lambda: moment)

    return move


def race(start, finish, code, *args):
    """Sixteen processes do the same at once. Each prints how it went."""
    racers = [start(code, number, *args) for number in range(16)]
    assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 16
    for racer in racers:
        print(file=racer.stdin, flush=True)
    return Counter(word for racer in racers for word in finish(racer))


def test_a_grounded_write_spends_a_read_of_what_it_changes(memory, grounded):
    with fails("F7", Denied):
        memory.remember("The limit is 6.", id="team/limit")
    with fails("F7", Denied):
        memory.remember("x", id="team/other", based_on=[memory.get("team/limit")])
    read = memory.get("team/limit")
    memory.remember("The limit is 6.", id="team/limit", based_on=[read])
    with fails("F8", Conflict):
        memory.remember("The limit is 7.", id="team/limit", based_on=[read])
    memory.audit()


def test_a_recall_covers_the_folder_until_anything_in_it_changes(memory, grounded):
    one, two = (memory.recall("nothing like it") for _ in range(2))
    memory.remember("New.", id="team/new", based_on=[one])
    with fails("F8", Conflict):
        memory.remember("Newer.", id="team/newer", based_on=[two])


def test_a_look_that_found_nothing_grounds_the_first_write(memory, grounded):
    with pytest.raises(NotFound) as missing:
        memory.get("team/new")
    assert memory.remember("New.", id="team/new", based_on=[missing.value.entry]).entry


def test_a_read_grounds_only_its_own_author_and_only_while_fresh(memory, operator, grounded, later):
    with fails("F7", Denied):
        memory.remember("6", id="team/limit", based_on=[operator.get("team/limit")])
    read = memory.get("team/limit")
    later(16)
    with fails("F8", Conflict):
        memory.remember("6", id="team/limit", based_on=[read])


def test_of_sixteen_processes_one_spends_a_read(memory, grounded, start, finish):
    code = """
        with memvouch.open(ledger) as memory:
            print("ready", flush=True)
            input()
            try:
                print(memory.remember("Mine.", id=f"team/{args[0]}", based_on=int(args[1])).result)
            except memvouch.Conflict as error:
                print(error.check)
    """
    read = memory.recall("limit")
    assert race(start, finish, code, read.entry) == {"written": 1, "F8": 15}
    assert memory.audit().size == read.entry + 2


@pytest.fixture
def answer(memory):
    def answer(challenge):
        receipt = memory.receipt(memory.recall("limit", challenge=challenge).entry)
        return memvouch.verify(receipt, trust=memory.ledger_id)

    return answer


def test_a_challenge_is_answered_once_by_a_read_that_carries_it(answer):
    store = memvouch.Challenges()
    mine, other = store.new().challenge, store.new().challenge
    for wrong in (answer(None), answer(other)):
        with pytest.raises(Untrusted):
            store.spend(mine, wrong)
    store.spend(mine.upper(), answer(mine))
    with pytest.raises(Conflict):
        store.spend(mine, answer(mine))


def test_a_challenge_that_is_foreign_expired_or_damaged_is_refused(answer, home, later):
    store = memvouch.Challenges()
    brief, damaged = store.new(timedelta(minutes=1)).challenge, store.new().challenge
    [file] = home.rglob(damaged)
    file.write_text("soon")
    later(2)
    for challenge in ("00" * 16, brief, damaged):
        with pytest.raises(NotFound):
            store.spend(challenge, answer(challenge))
    fresh = store.new().challenge
    assert [path.name for path in file.parent.iterdir()] == [fresh]


def test_a_peek_or_a_mistyped_challenge_is_refused(memory):
    for options in ({"challenge": "00" * 16, "peek": True}, {"challenge": "xyz"}):
        with pytest.raises(Malformed):
            memory.recall("limit", **options)


def test_of_sixteen_processes_one_spends_a_challenge(memory, tmp_path, start, finish):
    code = """
        from pathlib import Path
        proved, store = memvouch.verify(Path(args[1]), trust=args[2]), memvouch.Challenges()
        print("ready", flush=True)
        input()
        try:
            store.spend(args[3], proved)
            print("accepted")
        except memvouch.Conflict:
            print("refused")
    """
    challenge, receipt = memvouch.Challenges().new().challenge, tmp_path / "receipt"
    receipt.write_bytes(bytes(memory.receipt(memory.recall("limit", challenge=challenge).entry)))
    outcomes = race(start, finish, code, receipt, memory.ledger_id, challenge)
    assert outcomes == {"accepted": 1, "refused": 15}


def test_forgetting_and_renaming_can_be_grounded_too(memory, grounded):
    with fails("F7", Denied):
        memory.rename("team/limit", "facts/limit")
    memory.rename("team/limit", "facts/limit", based_on=[memory.get("team/limit")])
    memory.restore("team/limit", based_on=[memory.recall("limit")])
    assert memory.forget("team/limit", based_on=[memory.get("team/limit")]).result == "written"

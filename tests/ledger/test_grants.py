from datetime import timedelta

import pytest

import memvouch
from memvouch import Denied, Malformed, NotFound
from support import damage

pytestmark = pytest.mark.contract


@pytest.fixture
def friend(ledger, memory):
    memory.agents.add("friend")
    memory.remember("An old secret.", id="facts/old", private=True)
    with memvouch.open(ledger, agent="friend") as client:
        yield client


def test_a_reader_sees_old_and_new_memories_and_changes_none(memory, friend):
    assert memory.grants.add("Friend").readers == ["friend"]
    memory.remember("A new secret.", id="facts/new", private=True)
    assert {one.id for one in friend.recall("secret").memories} == {"facts/old", "facts/new"}
    for change in (friend.remember, friend.forget, friend.erase):
        with pytest.raises(Denied):
            change("facts/old", owner="me")


def test_a_writer_changes_the_space_but_neither_erases_nor_shares_it(memory, friend):
    memory.agents.add("third")
    memory.grants.add("friend", write=True)
    friend.remember("Corrected.", id="facts/old", owner="me")
    got = memory.get("facts/old").memory
    assert (got.text, got.author, got.owner) == ("Corrected.", "friend", "me")
    with pytest.raises(Denied):
        friend.erase("facts/old", owner="me", apply=True)
    with pytest.raises(Denied):
        friend.grants.add("third", owner="me")
    memory.grants.add("friend")
    with pytest.raises(Denied):
        friend.remember("Again.", id="facts/old", owner="me")


@pytest.mark.parametrize("ending", ["grant revoked", "agent revoked", "key rotated", "expired"])
@pytest.mark.local
def test_keys_once_held_open_nothing_new(ledger, memory, tmp_path, set_clock, ending):
    set_clock(2031, 1, hour=12)
    memory.agents.add("guest", expires=timedelta(hours=1))
    memory.grants.add("guest")
    old = memory.remember("An old secret.", id="facts/old", private=True).entry
    with memvouch.open(ledger, agent="guest") as guest:
        kept = damage.keys_held(guest, "me")
    {
        "grant revoked": lambda: memory.grants.revoke("guest"),
        "agent revoked": lambda: memory.agents.revoke("guest"),
        "key rotated": lambda: memory.agents.rotate("guest"),
        "expired": lambda: set_clock(2031, 1, hour=14),
    }[ending]()
    new = memory.remember("A new secret.", id="facts/new", private=True).entry
    damage.fill(memory, tmp_path, 70, private=True)
    assert b"old secret" in damage.decrypt(ledger, kept, memory, old)
    assert damage.decrypt(ledger, kept, memory, new) is None
    assert b"new secret" in damage.opened_indexes(ledger, damage.keys_held(memory, "me"))
    assert damage.opened_indexes(ledger, kept) == b""
    assert len(memory.recall("secret").memories) == 2
    memory.audit()


def test_a_revocation_reaches_a_client_that_is_already_open(memory, friend):
    memory.grants.add("friend")
    assert friend.recall("secret").memories
    assert memory.grants.revoke("friend").readers == []
    assert friend.recall("secret").memories == []
    with pytest.raises(Denied):
        friend.get("facts/old", owner="me")


def test_a_granted_memory_never_hides_a_shared_one(memory, friend):
    memory.grants.add("friend")
    friend.remember("What everyone knows.", id="facts/old")
    assert friend.get("facts/old").memory.owner is None


def test_repeating_a_grant_or_a_revocation_appends_nothing(memory, friend):
    assert memory.grants.add("friend") == memory.grants.add("friend")
    assert memory.grants.revoke("friend") == memory.grants.revoke("friend")


def test_the_operator_shares_a_space_whose_owner_has_left(ledger, memory, friend):
    memory.agents.revoke("me")
    with memvouch.open(ledger, agent="operator") as operator:
        operator.grants.add("friend", owner="me")
    assert friend.get("facts/old").memory.text == "An old secret."


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("me", Malformed),
        ("operator", Malformed),
        ("../x", Malformed),
        ("nobody", Denied),
        ("revoked", NotFound),
        ("expired", NotFound),
    ],
)
def test_a_grant_to_the_wrong_name_changes_nothing(memory, set_clock, name, error):
    set_clock(2031, 1, hour=12)
    memory.agents.add("expired", expires=timedelta(hours=1))
    memory.agents.revoke(memory.agents.add("revoked").name)
    set_clock(2031, 1, hour=14)
    with pytest.raises(error):
        memory.grants.add(name)
    assert memory.grants.list() == []

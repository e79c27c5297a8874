import pytest
from msgspec.structs import replace

from memvouch_protocol import rules
from memvouch_protocol.errors import Denied, Malformed, Tampered
from memvouch_protocol.events import OPERATOR, Erase, Head, Part, Read, Seen, Write
from memvouch_protocol.limits import EVENT_WINDOW_MS
from memvouch_protocol.policy import Policy
from support.forge import (
    DEPLOY,
    FIRST,
    PRIVATE_PREFS,
    READ,
    SECOND,
    TONE,
    Forge,
    private_story,
    story,
)
from support.refusals import fails
from support.violations import LATER, VIOLATIONS


@pytest.mark.parametrize("violation", VIOLATIONS, ids=lambda v: f"{v.check}-{v.name}")
def test_an_illegal_entry_is_refused_and_changes_nothing(violation):
    forge, entry = violation.stage()
    before = dict(forge.rows)
    with fails(violation.check, violation.family):
        forge.judge(entry)
    assert forge.rows == before


def test_a_log_begins_with_a_genesis():
    forge = Forge(empty=True)
    with fails("G1", Malformed):
        forge.add(OPERATOR, Read())


@pytest.mark.parametrize(
    "wrong",
    [
        {"ledger": "0" * 64},
        {"seen": Seen(0, bytes(32))},
        {"part": Part(bytes(16), 0, 2)},
        {"signer": Forge("other").log_signer},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
def test_a_genesis_must_match_its_id_and_be_signed_by_its_operator(wrong):
    forge = Forge(empty=True)
    with fails("G2", Tampered):
        forge.add(OPERATOR, forge.genesis, **wrong)


def test_a_signature_verified_under_another_key_is_checked_again():
    forge = story()
    bob = forge.signers["bob"]
    with fails("E5", Denied):
        rules.apply(forge, forge.entry("alice", Read(), signer=bob), bob.sign_key)


def test_a_registrar_manages_the_expiring_agents_that_it_enrolled():
    forge = story()
    forge.enrol("desk", "registrar", expires=LATER)
    added = forge.enrol("temp", by="desk", expires=LATER)
    rotated = forge.rotate("temp", by="desk", expires=LATER)
    forge.write("temp", "facts/new")
    revoked = forge.revoke("temp", by="desk")
    row = forge.state.agent("temp")
    assert (row.entries, row.revoked) == ((added, rotated, revoked), True)


def test_an_author_may_lag_and_reads_what_was_current_when_it_looked():
    forge = story()
    first, absent = forge.place(DEPLOY).at(FIRST), forge.place(DEPLOY).at(None)
    forge.add("alice", Read((first,)), seen=forge.seen(SECOND), time=forge.now + EVENT_WINDOW_MS)
    forge.add("alice", Read((first,), at=SECOND))
    assert forge.add("alice", Read((absent,), at=FIRST)) == SECOND + 3


def test_a_nonce_belongs_to_its_author_and_is_free_again_after_the_window():
    forge = story()
    nonce, used = forge.last.event.nonce, forge.now
    forge.add("alice", Read(), nonce=nonce)
    again = forge.add("bob", Read(), nonce=nonce, time=used + EVENT_WINDOW_MS + 1)
    assert forge.state.nonce("bob", nonce).entry == again


def test_a_write_lands_when_all_that_it_expects_still_holds():
    forge = story()
    index = forge.write(
        "alice",
        "facts/new",
        based_on=(READ,),
        expect=(forge.version(DEPLOY), forge.version("facts/absent")),
        expect_heads=(Head("facts", entry=SECOND), Head("notes")),
    )
    assert forge.version("facts/new").entry == forge.state.head(None, "facts") == index


def test_forgetting_and_restoring_point_back_at_the_text():
    forge = story()
    change = forge.decoded[FIRST].event.body.changes[0]
    gone = replace(change, prev=SECOND, keeps=FIRST, status="forgotten")
    forgotten = forge.add("alice", Write((gone,)))
    assert forge.state.slot(change.address()).status == "forgotten"
    with fails("W6"):  # `keeps` names the version that brought the blob, not one that kept it
        forge.add("alice", Write((replace(change, prev=forgotten, keeps=forgotten),)))
    restored = forge.add("alice", Write((replace(change, prev=forgotten, keeps=FIRST),)))
    row = forge.state.slot(change.address())
    assert (row.version, row.status, row.origin) == (restored, "active", FIRST)


def test_a_group_is_open_until_its_last_part():
    forge = story()
    is_open = []
    for entry in forge.parts("alice", *(Write((forge.change(f"facts/{n}"),)) for n in range(3))):
        forge.append(entry)
        is_open.append(forge.state.group() is not None)
    assert is_open == [True, True, False]


def test_a_folder_is_private_from_the_genesis_until_the_policy_says_otherwise():
    forge = Forge(policy=PRIVATE_PREFS)
    forge.enrol("alice")
    private_story(forge).write("alice", "prefs2/tone")
    with fails("F1", Denied):
        forge.write("alice", TONE)
    forge.add(OPERATOR, Policy())
    assert forge.write("alice", TONE) == forge.version(TONE).entry


def test_a_grant_lasts_until_the_next_one_leaves_the_grantee_out():
    forge = private_story(writers=("bob",))
    forge.write("bob", TONE, owner="alice")
    forge.share("alice", readers=("bob",))
    forge.read("bob", TONE, owner="alice")
    with fails("S4", Denied):
        forge.write("bob", TONE, owner="alice")
    forge.share("alice")
    with fails("S4", Denied):
        forge.read("bob", TONE, owner="alice")
    forge.read(OPERATOR, TONE, owner="alice")
    assert forge.state.space("alice").grant.epoch == 2


def test_a_space_with_a_retired_key_allows_all_but_new_text_until_it_is_granted_again():
    forge = private_story()
    forge.rotate("alice")
    forge.read("alice", TONE, owner="alice")
    forge.mark_as("alice", TONE, "archived", owner="alice")
    with fails("S6"):
        forge.write("alice", TONE, owner="alice")
    forge.share("alice", by=OPERATOR)
    forge.rotate("bob")  # who is no member
    assert forge.write("alice", TONE, owner="alice") == forge.version(TONE, "alice").entry


def test_the_operator_can_hand_on_the_space_of_a_revoked_agent():
    forge = private_story()
    forge.revoke("alice")
    forge.share("alice", by=OPERATOR, writers=("bob",))
    assert forge.write("bob", TONE, owner="alice") == forge.version(TONE, "alice").entry


def test_an_old_version_is_erased_while_the_memory_stays_in_use():
    forge, place = story(), story().place(DEPLOY)
    erased = forge.add(OPERATOR, Erase((place.at(FIRST),)))
    assert [forge.state.erasure(place, origin) for origin in (FIRST, SECOND)] == [erased, None]
    assert forge.state.slot(place.address()).status == "active"


def test_an_erased_memory_keeps_its_versions_and_takes_new_text():
    forge, place = story(), story().place(DEPLOY)
    forge.erase(OPERATOR, DEPLOY)
    forge.add("bob", Read((place.at(FIRST),), at=SECOND))
    forge.mark_as("bob", DEPLOY, "forgotten", origin=FIRST)
    again = forge.write("bob", DEPLOY)
    assert forge.state.erasure(place, again) is None


def test_each_era_has_an_origin_of_its_own_although_the_keys_stay():
    forge = story()
    log_keys = [forge.log_key]
    for _ in range(2):
        forge.begin_era()
        log_keys.append(forge.log_key)
    assert len({log_key.origin for log_key in log_keys}) == 3
    assert {log_key.key for log_key in log_keys} == {forge.genesis.log_key}


def test_an_era_turns_time_back_and_revives_whom_a_wrong_clock_had_expired():
    forge = story()
    forge.enrol("temp", expires=LATER)
    true_time = forge.now
    forge.add("alice", Read(), time=LATER + 1)
    with fails("E4", Denied):
        forge.read("temp")
    forge.begin_era(time=true_time)
    with fails("E6", Tampered):
        forge.add("temp", Read(), time=true_time - 1)
    assert forge.decoded[forge.read("temp")].time < LATER


def test_an_era_is_judged_alike_whether_or_not_old_nonces_have_been_let_go():
    forge = story()
    nonce, used = forge.decoded[1].event.nonce, forge.decoded[1].time
    forge.add("alice", Read(), time=LATER)
    era = forge.add(OPERATOR, forge.era(), nonce=nonce, time=used)
    assert forge.state.ledger().era == era

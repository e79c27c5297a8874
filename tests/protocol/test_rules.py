import pytest
from msgspec.structs import replace

from memvouch_protocol import rules
from memvouch_protocol.errors import Denied, Malformed, Tampered
from memvouch_protocol.events import OPERATOR, Head, Part, Read, Seen, Write
from memvouch_protocol.limits import EVENT_WINDOW_MS
from support.forge import DEPLOY, FIRST, READ, SECOND, Forge, story
from support.refusals import fails
from support.violations import LATER, VIOLATIONS


@pytest.mark.parametrize("violation", VIOLATIONS, ids=lambda v: f"{v.check}-{v.name}")
def test_an_illegal_entry_is_refused_and_changes_nothing(violation):
    forge, entry = violation.stage()
    before = dict(forge.rows)
    with fails(violation.check, violation.family):
        rules.apply(forge, entry)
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

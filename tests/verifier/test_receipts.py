import json
from codecs import BOM_UTF8

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from memvouch_protocol.errors import (
    Malformed,
    MemvouchError,
    NotFound,
    Tampered,
    Untrusted,
    UpgradeNeeded,
)
from memvouch_protocol.events import OPERATOR, Erase, Read, Write
from memvouch_protocol.limits import MAX_RECEIPT_BYTES
from memvouch_protocol.receipts import Disclosure
from memvouch_verifier import verify
from support.forge import DEPLOY, FIRST, READ, SECOND, SECRET, TONE, private_story, story
from support.mutations import mutations
from support.refusals import fails
from support.vectors import with_item
from support.violations import LATER, VIOLATIONS

HONEST = story()
LEDGER = HONEST.ledger
RECEIPT = HONEST.receipt(READ)
FILE = bytes(RECEIPT)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def test_a_receipt_proves_what_was_asked_what_was_read_and_who_wrote_it():
    (read,) = verify(RECEIPT, trust=LEDGER).entries
    assert (read.entry, read.kind, read.author) == (READ, "read", "bob")
    assert read.query == "when to deploy"
    found, absent = read.memories
    assert (found.version, found.author) == (FIRST, "alice")
    assert found.content.text == "Deploy on Tuesdays."
    assert (absent.status, absent.version) == ("absent", None)


def test_a_receipt_for_a_write_may_withhold_the_text():
    (write,) = verify(with_item(HONEST.receipt(SECOND), SECOND, blobs=()), trust=LEDGER).entries
    assert (write.author, write.based_on, write.memories[0].content) == ("bob", (READ,), None)


def test_a_receipt_survives_an_editor_and_an_id_survives_pasting(tmp_path):
    file = tmp_path / "receipt.json"
    file.write_bytes(
        BOM_UTF8 + json.dumps(json.loads(FILE), indent=2).replace("\n", "\r\n").encode()
    )
    assert verify(file, trust=f" {LEDGER.upper()}\n") == verify(RECEIPT, trust=LEDGER)


def test_swapped_text_is_refused():
    swapped = (Disclosure(0, HONEST.brought(SECOND)[0].decode()),)
    with fails("B1", Tampered):
        verify(with_item(RECEIPT, FIRST, blobs=swapped), trust=LEDGER)


def test_a_swapped_entry_is_refused():
    with fails("T1", Tampered, entry=FIRST):
        verify(with_item(RECEIPT, FIRST, entry=HONEST.entries[SECOND].decode()), trust=LEDGER)


def test_a_flawless_receipt_from_a_forged_ledger_is_untrusted():
    with fails("G3", Untrusted):
        verify(story("forged").receipt(READ), trust=LEDGER)


def test_a_repeated_entry_is_refused():
    with fails("P2", Malformed):
        verify(replace(RECEIPT, entries=RECEIPT.entries * 2), trust=LEDGER)


def test_an_entry_signed_before_a_rotation_or_revocation_stays_valid():
    forge = story()
    forge.rotate("alice")
    after = forge.write("alice", DEPLOY)
    forge.revoke("alice")
    proved = verify(forge.receipt(FIRST, after), trust=LEDGER)
    assert [entry.author for entry in proved.entries] == ["alice", "alice"]


def test_the_key_chain_may_pass_through_a_registrar():
    forge = story()
    desk = forge.enrol("desk", "registrar")
    forge.enrol("temp", by="desk", expires=LATER)
    index = forge.read("temp")
    assert verify(forge.receipt(index), trust=LEDGER).entries[0].author == "temp"
    with fails("P5", Tampered):
        verify(forge.receipt(index, without=[desk]), trust=LEDGER)


@pytest.mark.parametrize(
    "violation",
    [
        v
        for v in VIOLATIONS
        if v.check in ("E3", "E4", "E5", "O2") or v.name == "agent_begins_an_era"
    ],
    ids=lambda v: v.name,
)
def test_an_entry_without_a_valid_key_is_refused(violation):
    forge, entry = violation.stage()
    index = forge.force(entry)
    with fails("P5", Tampered, entry=index):
        verify(forge.receipt(index), trust=LEDGER)


@pytest.mark.parametrize("sponsor", ["alice", "mallory"])
def test_an_agent_enrolled_without_authority_is_refused(sponsor):
    forge = story()
    mallory = forge.signers["mallory"] = forge.new_identity()
    forge.force(forge.entry(sponsor, forge.agent("add", "mallory", keys=mallory.public())))
    index = forge.force(forge.entry("mallory", Read()))
    with fails("P5", Tampered):
        verify(forge.receipt(index), trust=LEDGER)


def test_a_receipt_cannot_show_that_a_revocation_was_left_out_and_says_so():
    forge = story()
    revocation = forge.revoke("alice")
    index = forge.force(forge.entry("alice", Read()))
    proved = verify(forge.receipt(index, without=[revocation]), trust=LEDGER)
    assert "not revoked" in proved.not_proved[0]


def test_a_receipt_follows_the_operators_keys_from_era_to_era():
    forge = story()
    first = forge.begin_era(new_keys=True)
    forge.enrol("carol")
    last = forge.begin_era(new_keys=True)
    index = forge.read("carol", DEPLOY)
    proved = verify(forge.receipt(FIRST, last, index), trust=LEDGER)
    assert [entry.author for entry in proved.entries] == ["alice", OPERATOR, "carol"]
    with fails("P5", Tampered, entry=last):
        verify(forge.receipt(FIRST, without=[first]), trust=LEDGER)
    with fails("C2", Tampered):
        verify(forge.receipt(FIRST, without=[last]), trust=LEDGER)


def test_a_retired_log_key_cannot_sign_for_the_era_that_retired_it():
    forge = story()
    forge.begin_era(new_keys=True)
    forge.log_signer = HONEST.log_signer
    with fails("C3", Tampered):
        verify(forge.receipt(FIRST), trust=LEDGER)


def test_an_owner_discloses_one_private_memory_and_withholds_another():
    forge = private_story()
    other = forge.write("alice", "prefs/pay", "Ask for more.", owner="alice")
    index = forge.read("alice", TONE, "prefs/pay", owner="alice")
    receipt = with_item(forge.receipt(index), other, blobs=())
    shown, withheld = verify(receipt, trust=LEDGER).entries[0].memories
    assert (shown.owner, shown.version, shown.content.text) == ("alice", SECRET, "Be blunt.")
    assert (withheld.owner, withheld.version, withheld.content) == ("alice", other, None)


def test_an_erasure_has_a_receipt_that_names_the_slot_of_an_earlier_one():
    forge = story()
    index = forge.erase(OPERATOR, DEPLOY)
    (erased,) = verify(forge.receipt(index), trust=LEDGER).entries[0].memories
    written, _ = verify(RECEIPT, trust=LEDGER).entries[0].memories
    assert (erased.status, erased.version, erased.content) == ("erased", index - 1, None)
    assert (erased.owner, erased.folder, erased.slot) == (None, "facts", written.slot)


def test_the_erasure_of_a_whole_space_has_a_receipt():
    forge = private_story()
    (erase,) = verify(forge.receipt(forge.remove("alice")), trust=LEDGER).entries
    assert (erase.author, erase.erased_spaces) == (OPERATOR, ("alice",))


def test_a_group_is_proved_whole_or_not_at_all():
    forge = story()
    bodies = (Write((forge.change(f"facts/{n}"),)) for n in range(2))
    first, second = map(forge.append, forge.parts("alice", *bodies))
    assert len(verify(forge.receipt(first, second), trust=LEDGER).entries) == 2
    with fails("P6", Tampered):
        verify(forge.receipt(second), trust=LEDGER)


def test_an_entry_that_the_subject_does_not_cite_is_refused():
    with fails("P6", Tampered):
        verify(HONEST.receipt(READ, extra=[SECOND]), trust=LEDGER)


def test_a_read_of_a_version_that_its_entry_did_not_write_is_refused():
    forge = story()
    index = forge.force(forge.entry("bob", Read((forge.place("facts/other").at(FIRST),))))
    with fails("P6", Tampered):
        verify(forge.receipt(index), trust=LEDGER)


def test_a_newer_receipt_or_entry_asks_for_an_upgrade():
    with fails("P1", UpgradeNeeded) as caught:
        verify(b'{"memvouch_receipt":2,"anything":[]}', trust=LEDGER)
    assert caught.value.code == "upgrade_needed"
    forge = story()
    index = forge.force(forge.entries[READ].replace(b'"v":1', b'"v":2'))
    with fails("E2", UpgradeNeeded):
        verify(forge.receipt(index), trust=LEDGER)


def test_a_receipt_cut_anywhere_is_malformed():
    for end in range(len(FILE.rstrip())):
        with fails("P1", Malformed):
            verify(FILE[:end], trust=LEDGER)


@pytest.mark.parametrize("opening", [b"[", b'{"a":'])
def test_a_deeply_nested_receipt_is_malformed(opening):
    with fails("P1", Malformed):
        verify(b'{"memvouch_receipt":1,"entries":' + opening * 1_000_000, trust=LEDGER)


def test_an_oversized_receipt_is_refused_unread(tmp_path):
    with fails("P1", Malformed):
        verify(bytes(MAX_RECEIPT_BYTES + 1), trust=LEDGER)
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_RECEIPT_BYTES + 1)
    with pytest.raises(Malformed, match="the limit is"):
        verify(tmp_path / "huge", trust=LEDGER)


def test_a_path_that_is_no_file_is_named(tmp_path):
    with pytest.raises(Malformed, match="not a plain file"):
        verify(tmp_path, trust=LEDGER)
    with pytest.raises(NotFound, match="no file"):
        verify(tmp_path / "missing", trust=LEDGER)


@seeded
@given(mutations(FILE))
def test_a_mutated_receipt_is_refused_or_proves_only_what_is_true(data):
    try:
        proved = verify(data, trust=LEDGER)
    except MemvouchError:
        return
    for entry in proved.entries:
        (true,) = verify(HONEST.receipt(entry.entry), trust=LEDGER).entries
        assert replace(entry, memories=true.memories, query=true.query) == true
        assert entry.query in (None, true.query)
        for shown, whole in zip(entry.memories, true.memories, strict=True):
            assert shown in (whole, replace(whole, content=None))


@seeded
@given(mutations(HONEST.entries[READ]) | st.sampled_from(HONEST.entries))
def test_whatever_a_sequencer_signs_the_verifier_credits_only_what_an_agent_signed(data):
    forge = HONEST.fork()
    index = forge.force(data.decode(errors="replace").encode())
    receipt = replace(forge.receipt(READ, extra=[index]), subjects=(READ, index))
    try:
        verify(receipt, trust=LEDGER)
    except MemvouchError:
        return
    assert forge.last.event in [entry.event for entry in HONEST.decoded]


def test_an_erasure_by_someone_with_no_right_proves_nothing():
    forge = story()
    erasure = forge.force(forge.entry("alice", Erase((forge.place(DEPLOY).at(FIRST),))))
    with fails("P5", Tampered, entry=erasure):
        verify(forge.receipt(erasure), trust=forge.ledger)

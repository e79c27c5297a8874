import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from memvouch_protocol import tiles
from memvouch_protocol.checkpoints import sign_checkpoint
from memvouch_protocol.errors import Malformed, NotFound, Tampered, Untrusted, UpgradeNeeded
from memvouch_protocol.events import OPERATOR, Read
from memvouch_protocol.limits import EVENT_WINDOW_MS, MAX_INTEGER
from memvouch_verifier import audit
from support.forge import (
    DEPLOY,
    FIRST,
    OPENED,
    READ,
    SECOND,
    SECRET,
    TONE,
    Forge,
    long_story,
    private_story,
    story,
)
from support.mutations import mutations
from support.refusals import fails
from support.violations import VIOLATIONS

SIZE = story().size
TILE = tiles.tile_at(0, 0, SIZE)


@pytest.fixture
def audited(tmp_path_factory):
    def export_and_audit(forge, served=None, **options):
        folder = forge.export(tmp_path_factory.mktemp("log"), served)
        return audit(folder, trust=forge.ledger, **options)

    return export_and_audit


def files_of(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def test_an_honest_log_passes_and_reports_its_progress(audited):
    forge, steps = story(), []
    known = [forge.checkpoint(FIRST), forge.checkpoint()]
    result = audited(forge, known=known, progress=lambda *step: steps.append(step))
    assert (result.size, result.root) == (SIZE, forge.root(SIZE).hex())
    assert (result.blobs, result.stale) == (2, False)
    assert steps == [(done + 1, SIZE) for done in range(SIZE)]


@pytest.mark.parametrize("size", [255, 256, 257, 512])
def test_a_log_passes_on_either_side_of_a_tile_boundary(audited, size):
    assert audited(long_story(size)).size == size


def test_a_nonce_used_afresh_is_remembered_for_a_whole_new_window(audited):
    forge = story()
    nonce = forge.last.event.nonce
    forge.add("bob", Read(), nonce=nonce, time=forge.now + EVENT_WINDOW_MS + 1)
    forge.read("alice")
    index = forge.force(forge.entry("bob", Read(), nonce=nonce))
    with fails("E9", Tampered, entry=index):
        audited(forge)


def test_private_history_is_audited_without_a_key(audited):
    forge = private_story(writers=("bob",))
    forge.write("bob", TONE, owner="alice")
    forge.share("alice")
    forge.write("alice", TONE, owner="alice")
    result = audited(forge)
    assert forge.brought(OPENED) == [b""]
    assert (result.blobs, result.erased) == (2 + 3 + 1, 0)  # shared, sealed, and the last wraps


@pytest.mark.parametrize("index", [OPENED, SECRET], ids=["wraps", "ciphertext"])
@pytest.mark.parametrize(("blob", "check"), [(b"other", "B5"), (b"", "A4")])
def test_encrypted_data_can_be_neither_swapped_nor_withheld(audited, index, blob, check):
    forge = private_story()
    forge.share("bob")  # which excuses nothing of Alice's
    with fails(check, Tampered, entry=index):
        audited(forge, {index: [blob]})


def test_a_grant_excuses_the_wraps_before_it_and_no_text(audited):
    forge = private_story()
    forge.share("alice")
    with fails("A4", Tampered, entry=SECRET):
        audited(forge, {SECRET: [b""]})


def test_erased_text_is_counted_and_not_missed(audited):
    forge = private_story()
    forge.erase(OPERATOR, DEPLOY)
    forge.erase("alice", TONE, owner="alice")
    result = audited(forge)
    assert (result.blobs, result.erased) == (1, 3)


def test_an_erased_space_takes_its_wraps_along_and_leaves_what_its_owner_shared(audited):
    forge = private_story()
    forge.remove("alice")
    result = audited(forge)
    assert (result.blobs, result.erased) == (2, 1)
    with fails("A4", Tampered, entry=FIRST):
        audited(forge, {FIRST: [b""]})


def test_neither_forgetting_nor_an_earlier_erasure_excuses_missing_text(audited):
    forge = story()
    forge.erase(OPERATOR, DEPLOY)
    again = forge.write("alice", DEPLOY)
    forge.mark_as("alice", DEPLOY, "forgotten")
    with fails("A4", Tampered, entry=again):
        audited(forge, {again: [b""]})


def test_an_erased_blob_keeps_its_frame_and_any_text_in_it_must_be_the_true_one(audited):
    forge = story()
    text = forge.brought(SECOND)
    forge.erase(OPERATOR, DEPLOY)
    assert audited(forge, {SECOND: text}).erased == 1
    for blobs, check in [([], "A4"), ([b"{}"], "B1")]:
        with fails(check, Tampered, entry=SECOND):
            audited(forge, {SECOND: blobs})


def test_after_an_era_only_its_log_key_and_its_origin_will_do(audited, tmp_path):
    forge, before = story(), story()
    forge.begin_era(new_keys=True)
    forge.enrol("carol")
    assert audited(forge, known=[before.checkpoint()]).size == forge.size
    forge.export(tmp_path)
    for origin, check in [(forge.log_key.origin, "C3"), (before.log_key.origin, "C2")]:
        claim = replace(forge.checkpoint(), origin=origin)
        (tmp_path / "checkpoint").write_bytes(sign_checkpoint(claim, before.log_signer))
        with fails(check, Tampered):
            audit(tmp_path, trust=forge.ledger)


def test_an_era_that_turns_time_back_frees_the_old_nonces_and_guards_the_new(audited):
    forge = story()
    nonce = forge.last.event.nonce
    forge.begin_era(time=forge.now - 10 * EVENT_WINDOW_MS)
    forge.add("bob", Read(), nonce=nonce)
    assert audited(forge).size == forge.size
    index = forge.force(forge.last)
    with fails("E9", Tampered, entry=index):
        audited(forge)


def test_what_a_restore_lost_cannot_be_played_again(audited):
    live = story()
    restored = live.rewritten(live.entries[:SECOND])
    restored.begin_era(left=live.seen())
    assert audited(restored).size == live.size
    index = restored.force(replace(live.decoded[SECOND], time=restored.now))
    with fails("E8", Tampered, entry=index):
        audited(restored)


@pytest.mark.parametrize("violation", VIOLATIONS, ids=lambda v: f"{v.check}-{v.name}")
def test_a_correctly_signed_log_that_breaks_a_rule_is_rejected_at_that_entry(audited, violation):
    forge, entry = violation.stage()
    index = forge.force(entry)
    forge.force(b"a later fault")
    with fails(violation.check, Tampered, entry=index) as caught:
        audited(forge)
    assert caught.value.message.startswith(f"Entry {index}: ")


def edit(forge, log):
    log[FIRST] = log[FIRST].replace(b'"facts"', b'"notes"')


def edit_a_time(forge, log):
    log[FIRST] = replace(forge.decoded[FIRST], time=forge.decoded[FIRST].time + 1)


def drop(forge, log):
    del log[READ]


def drop_the_genesis(forge, log):
    del log[0]


def reorder(forge, log):
    log[FIRST], log[READ] = log[READ], log[FIRST]


def insert_under_the_log_key(forge, log):
    log.insert(READ, forge.entry("alice", Read(), signer=forge.log_signer, seen=forge.seen(READ)))


def insert_with_an_accomplice(forge, log):
    time = forge.decoded[FIRST].time
    log.insert(READ, forge.entry("alice", Read(), seen=forge.seen(FIRST), time=time))
    log[FIRST], log[READ] = log[READ], log[FIRST]


def repeat(forge, log):
    log.insert(READ, log[FIRST])


def replay_from_another_ledger(forge, log):
    log[FIRST] = story("other").entries[FIRST]


@pytest.mark.parametrize(
    ("tamper", "check", "entry"),
    [
        (edit, "E5", FIRST),
        (edit_a_time, "E7", READ),  # no author signs its own time, but the next one has seen it
        (drop, "E7", READ),
        (drop_the_genesis, "G1", 0),
        (reorder, "E7", FIRST),
        (insert_under_the_log_key, "E5", READ),
        (insert_with_an_accomplice, "E7", READ + 1),
        (repeat, "E9", READ),
        (replay_from_another_ledger, "E3", FIRST),
    ],
)
def test_a_sequencer_that_rewrites_history_and_signs_it_is_caught(audited, tamper, check, entry):
    forge = story()
    log = list(forge.entries)
    tamper(forge, log)
    with fails(check, Tampered, entry=entry):
        audited(forge.rewritten(log))


def test_a_truncated_log_is_stale_to_whoever_knows_a_later_checkpoint(audited):
    forge = story()
    cut = forge.rewritten(forge.entries[:SECOND])
    assert not audited(cut).stale
    assert audited(cut, known=[forge.checkpoint()]).stale


def test_each_side_of_a_fork_passes_alone_and_fails_beside_the_other(audited):
    ours = story()
    theirs = ours.fork()
    ours.write("alice", DEPLOY, "Never deploy.")
    theirs.write("alice", DEPLOY, "Always deploy.")
    theirs.read("bob", DEPLOY)
    assert audited(ours).root != audited(theirs).root
    with fails("A6", Tampered):
        audited(theirs, known=[ours.checkpoint()])


def test_a_whole_other_ledger_is_untrusted(tmp_path):
    with fails("G3", Untrusted):
        audit(story("other").export(tmp_path), trust=story().ledger)


def test_an_empty_log_is_no_ledger(audited):
    with fails("G1", Tampered):
        audited(Forge(empty=True))


def test_a_newer_kind_of_entry_asks_for_an_upgrade(audited):
    forge = story()
    index = forge.force(forge.entries[READ].replace(b'"read"', b'"unheard-of"'))
    with fails("E2", UpgradeNeeded, entry=index):
        audited(forge)


def test_a_folder_that_is_no_export_and_an_id_that_is_no_id_are_named_as_such(tmp_path):
    with pytest.raises(NotFound, match="no checkpoint file"):
        audit(tmp_path, trust="0" * 64)
    with pytest.raises(Malformed, match="64 hexadecimal digits"):
        audit(tmp_path, trust="abc")


@pytest.mark.parametrize(
    ("path", "damage", "check", "entry"),
    [
        (TILE.hashes_path, lambda data: data[::-1], "A2", None),
        (TILE.hashes_path, lambda data: data[:-1], "A2", None),
        (TILE.entries_path, lambda data: data.replace(b'"facts"', b'"notes"'), "A3", FIRST),
        (TILE.entries_path, lambda data: data[:-1], "A3", SECOND),
        (TILE.entries_path, lambda data: data + b"\0", "A3", SECOND),
        (TILE.blobs_path, lambda data: data.replace(b"Fridays", b"Sundays"), "B1", SECOND),
        (TILE.blobs_path, lambda data: b"", "A4", FIRST),
        (TILE.blobs_path, lambda data: b"\xff" * 8, "A4", FIRST),
        (TILE.blobs_path, lambda data: data[:-1], "A4", SECOND),
        (TILE.blobs_path, lambda data: data + tiles.frame_blob(b"{}"), "A4", None),
    ],
)
def test_damage_to_a_file_is_traced_to_its_entry(tmp_path, path, damage, check, entry):
    forge = story()
    file = forge.export(tmp_path) / path
    file.write_bytes(damage(file.read_bytes()))
    with fails(check, Tampered, entry=entry):
        audit(tmp_path, trust=forge.ledger)


def test_a_missing_or_oversized_file_or_an_enormous_claim_is_refused(tmp_path):
    forge = story()
    for file in files_of(forge.export(tmp_path)):
        with file.open("ab") as grown:
            grown.truncate(20 * 2**20)
        with pytest.raises((Tampered, Malformed)):
            audit(tmp_path, trust=forge.ledger)
        file.unlink()
        with pytest.raises((Tampered, NotFound)):
            audit(tmp_path, trust=forge.ledger)
        forge.export(tmp_path)
    claim = replace(forge.checkpoint(), size=MAX_INTEGER)
    (tmp_path / "checkpoint").write_bytes(sign_checkpoint(claim, forge.log_signer))
    with pytest.raises(Tampered):
        audit(tmp_path, trust=forge.ledger)


def assert_each_change_fails(forge, folder, offsets):
    for path in files_of(forge.export(folder)):
        data = path.read_bytes()
        with path.open("r+b", buffering=0) as file:
            for at in offsets(len(data)):
                file.seek(at)
                file.write(bytes([data[at] ^ 1 << at % 8]))
                with pytest.raises((Tampered, Malformed)):
                    audit(folder, trust=forge.ledger)
                file.seek(at)
                file.write(data[at : at + 1])
    assert audit(folder, trust=forge.ledger).size == forge.size


def test_no_byte_of_a_small_export_can_change(tmp_path):
    forge = Forge()
    forge.enrol("alice")
    forge.write("alice", DEPLOY)
    forge.read("alice", DEPLOY)
    assert_each_change_fails(forge, tmp_path, range)


def test_no_sampled_byte_of_an_export_with_full_tiles_can_change(tmp_path):
    sample = random.Random(0).sample
    forge = long_story(260)
    assert_each_change_fails(forge, tmp_path, lambda size: [0, size - 1, *sample(range(size), 4)])


def test_whatever_a_sequencer_signs_the_audit_ends_in_a_verdict(tmp_path):
    honest = story()

    @settings(derandomize=True, database=None, deadline=None, max_examples=150)
    @given(st.data())
    def check(data):
        index = data.draw(st.integers(0, SIZE - 2))
        log = list(honest.entries)
        log[index] = data.draw(mutations(log[index]))
        with pytest.raises((Tampered, Untrusted, UpgradeNeeded)):
            audit(honest.rewritten(log).export(tmp_path), trust=honest.ledger)

    check()


def test_a_checkpoint_that_a_restore_declares_lost_is_untrusted_rather_than_a_fork(audited):
    restored = story()
    before = restored.fork()
    for text in ("Never deploy.", "Always deploy."):
        before.write("alice", DEPLOY, text)
    restored.begin_era(left=before.seen())
    report = audited(restored)
    assert (report.lost, report.origin) == (2, restored.log_key.origin)
    with fails("A6", Untrusted):
        audited(restored, known=[before.checkpoint()])

"""Backing up, rehearsing a restore, and restoring."""

import shutil
import threading
from pathlib import Path

import pytest

import memvouch
from memvouch import Conflict, Denied, Malformed, NotFound, Tampered, Unavailable, Untrusted
from memvouch.log import export


def files_with(word, *folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in files if word.encode() in path.read_bytes()]


def snapshot(*folders):
    paths = (path for folder in folders for path in folder.rglob("*"))
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.fixture
def created(tmp_path):
    return memvouch.init(tmp_path / "project" / ".memvouch", no_passphrase=True)


@pytest.fixture
def ledger(created):
    with memvouch.open(created.path) as memory:
        memory.agents.add("bob")
        memory.remember("The quokka password.", id="facts/oops")
        memory.remember("I like zebrawood.", id="preferences/wood")
        memory.grants.add("bob")
    return Path(created.path)


@pytest.fixture
def backup(ledger, tmp_path):
    with memvouch.open(ledger) as memory:
        return Path(memory.backups.create(tmp_path / "backup").path)


def test_a_backup_and_the_recovery_key_bring_back_a_lost_machine(created, ledger, backup, home):
    assert not files_with("zebrawood", backup)
    shutil.rmtree(ledger.parent)
    shutil.rmtree(home)
    typed = created.recovery_key.lower().replace("-", " ")
    restored = memvouch.restore_backup(backup, ledger, recovery_key=typed, passphrase="new")
    assert (restored.ledger, restored.new_keys) == (created.ledger, ["me", "bob"])
    assert (ledger / "memory" / "facts" / "oops.md").exists()
    for agent in (None, "bob"):
        with memvouch.open(ledger, agent=agent, passphrase="new") as memory:
            assert memory.recall("zebrawood").memories[0].owner == "me"
            memory.remember("Back at work.", private=True)
            assert memory.audit().lost == 0


def test_backups_taken_during_writes_and_erasures_pass_the_audit(memory, backup):
    def work():
        for number in range(15):
            memory.remember("Short-lived.", id=f"facts/{number}")
            memory.erase(f"facts/{number}", apply=True)

    (writer := threading.Thread(target=work)).start()
    while writer.is_alive():
        assert memory.backups.create(backup).size == memory.audit(backup).size
    writer.join()
    assert memory.audit().erased == 15


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_refreshed_backup_holds_no_erased_text(memory, backup, monkeypatch, interrupted):
    for _ in range(256):  # so that the text lies in a bundle which is full, and never grows
        memory.get("facts/oops")
    memory.backups.refresh()
    memory.erase("facts/oops", apply=True)
    assert files_with("quokka", backup)
    assert memory.backups.list()[0].may_hold_erased
    if interrupted:
        with monkeypatch.context() as patch, pytest.raises(Unavailable):
            patch.setattr(export, "_drop_erased", lambda *_: (backup / "absent").read_bytes())
            memory.backups.create(backup)
        assert memory.backups.drill().erased_yet_held
    [refreshed] = memory.backups.refresh().backups
    assert (refreshed.behind, refreshed.may_hold_erased) == (0, False)
    assert not files_with("quokka", backup)
    assert memory.audit(backup).erased == 1


def test_a_drill_opens_private_memory_and_lists_what_the_backup_lacks(memory, backup, home):
    memory.remember("Newer.", id="facts/newer")
    erasure = memory.erase("facts/oops", apply=True).entry
    before = snapshot(home, backup)
    drill = memory.backups.drill()
    assert (drill.ok, drill.memories, drill.private, drill.recalls) == (True, 2, 1, 2)
    assert (drill.lacks.memories, drill.lacks.erasures) == (["facts/newer"], [erasure])
    assert snapshot(home, backup) == before


def test_a_backup_that_has_gone_is_reported_and_not_made_anew(memory, backup):
    shutil.rmtree(backup)
    assert [one.status for one in memory.backups.list()] == ["missing"]
    assert len(memory.backups.refresh().failed) == 1
    assert not backup.exists()
    memory.backups.prune()
    assert memory.backups.list() == []


@pytest.mark.parametrize("known_from", ["the home", "the replaced ledger"])
def test_a_restore_takes_away_again_what_the_lost_entries_did(ledger, backup, home, known_from):
    with memvouch.open(ledger) as memory:
        memory.grants.revoke("bob")
        key = memory.agents.rotate("me").key
        memory.agents.revoke("bob")
        memory.erase("facts/oops", apply=True)
    if known_from == "the home":
        shutil.rmtree(ledger)
    else:
        next(home.glob("keys/*/retractions")).unlink()
    restored = memvouch.restore_backup(backup, ledger, replace=True)
    assert restored.repeated == 4
    assert not files_with("quokka", ledger)
    with memvouch.open(ledger) as memory:
        assert memory.whoami().key == key
        assert memory.agents.show("bob").status == "revoked"
        assert memory.grants.list()[0].readers == []
        assert memory.get("preferences/wood").memory.text == "I like zebrawood."
        assert memory.audit().lost == restored.lost > 0


def test_another_user_is_told_what_was_lost_and_goes_on(ledger, backup, home, tmp_path):
    with memvouch.open(ledger) as memory:
        lost = memory.remember("Written after the backup.").entry
    other = shutil.copytree(home, tmp_path / "other")
    restored = memvouch.restore_backup(backup, ledger, replace=True)
    assert files_with("Written after", Path(restored.replaced))
    with pytest.raises(Untrusted, match=f"Entries {lost} to {lost}, which you had seen"):
        memvouch.open(ledger, home=other)
    assert memvouch.accept_pin(ledger, home=other).lost == 1
    with memvouch.open(ledger, home=other) as memory:
        assert memory.remember("Going on.").result == "written"


def test_a_restore_never_overwrites_unasked(ledger, backup):
    with pytest.raises(Conflict, match="already a ledger"):
        memvouch.restore_backup(backup, ledger)


def test_each_bad_input_to_a_restore_has_its_own_error_and_changes_nothing(
    created, backup, tmp_path
):
    foreign = memvouch.init(tmp_path / "foreign", no_passphrase=True).recovery_key
    right, machine = created.recovery_key, tmp_path / "machine"
    machine.mkdir()

    def refused(family, words, key):
        with pytest.raises(family, match=words):
            memvouch.restore_backup(
                backup, machine / "l", recovery_key=key, no_passphrase=True, home=machine / "h"
            )
        assert snapshot(machine) == {}

    refused(Malformed, "checksum", ("B" if right[0] == "A" else "A") + right[1:])
    refused(Denied, "not this ledger's", foreign)
    refused(Denied, "operator's key", None)
    next(backup.glob("tile/entries/*/*")).unlink()
    refused(Tampered, "tile/entries", right)
    (backup / "checkpoint").unlink()
    refused(NotFound, "checkpoint", right)


def test_a_wrong_passphrase_restores_nothing(memory, backup, tmp_path):
    memory.keys.change_passphrase("right")
    with pytest.raises(Denied, match="passphrase is wrong"):
        memvouch.restore_backup(backup, tmp_path / "copy", passphrase="wrong")
    assert not (tmp_path / "copy").exists()

import shutil
from pathlib import Path

import pytest

import memvouch
from memvouch.admin.drill import drill_backup
from memvouch.admin.restore import replaced_logs
from memvouch.location import Location
from support import damage


def contents(*folders):
    paths = (path for folder in folders for path in folder.rglob("*") if path.name != "lock.mdb")
    return {path: path.is_file() and path.read_bytes() for path in paths}


def holds(folder, word):
    return any(word.encode() in (data or b"") for data in contents(folder).values())


def opened(ledger, agent):
    return memvouch.open(ledger, agent=agent)


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup"


def test_a_backup_and_the_recovery_key_bring_back_a_lost_machine(tmp_path, home, backup):
    created = memvouch.init(tmp_path / "old", no_passphrase=True)
    with memvouch.open(created.path) as me:
        me.agents.add("planner")
        me.remember("Deploys freeze on Fridays.", id="facts/freeze")
        me.remember("I dislike long meetings.", id="facts/meetings", private=True)
        me.grants.add("planner")
        digest = me.digest().digest
        me.backups.create(backup)
    shutil.rmtree(created.path)
    shutil.rmtree(home)

    with pytest.warns(memvouch.Notice, match="not compared"), pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        assert drill_backup(backup, recovery_key=created.recovery_key).private == 1
    assert not home.exists()
    typed = created.recovery_key.lower().replace("-", " ")
    done = memvouch.restore_backup(backup, tmp_path / "new", recovery_key=typed, passphrase="new")

    assert (done.ledger, done.new_keys) == (created.ledger, ["me", "planner"])
    assert "Fridays" in Path(done.path, "memory/facts/freeze.md").read_text()
    with memvouch.open(done.path, passphrase="new") as me, opened(done.path, "planner") as planner:
        assert me.digest().digest == digest
        assert me.recall("meetings").memories[0].text == "I dislike long meetings."
        me.remember("I like tea.", id="facts/tea", private=True)
        planner.remember("The plan stands.")
        assert len(planner.list(owner="me")) == 2
        me.agents.add("builder")
        assert me.backups.refresh().backups[0].size == me.audit().size


@pytest.mark.parametrize("survivor", ["journal", "ledger"])
def test_an_older_backup_does_not_bring_back_what_was_taken_away(ledger, home, backup, survivor):
    with memvouch.open(ledger) as me:
        for name in ("ann", "bob", "cy", "di"):
            me.agents.add(name)
        me.remember("Quillwort Lane", id="facts/address")
        me.remember("I like tea.", id="facts/tea", private=True)
        me.grants.add("cy")
        for name in ("bob", "di"):
            with opened(ledger, name) as agent:
                agent.remember("A secret.", id="facts/secret", private=True)
        size = me.backups.create(backup).size
        me.remember("This is lost.", id="facts/late")
        me.agents.revoke("ann")
        key = me.agents.rotate("bob").key
        with opened(ledger, "bob") as bob:
            bob.erase("facts/secret", apply=True)  # signed by a key that the backup lacks
        me.grants.revoke("cy")
        me.erase("facts/address", apply=True)
        me.agents.remove("di", apply=True)
        lost = me.status().size - size
    if survivor == "journal":
        shutil.rmtree(ledger)
    else:
        next(home.glob("keys/*/retractions")).unlink()

    done = memvouch.restore_backup(backup, ledger, replace=True)

    assert (done.lost, done.new_keys) == (lost, [])
    assert done.repeated >= 6
    assert (done.replaced is None) == (survivor == "journal")
    assert not holds(ledger, "Quillwort")
    assert not (ledger / "memory/facts/late.md").exists()
    with memvouch.open(ledger) as me, opened(ledger, "bob") as bob:
        assert me.agents.show("ann").status == "revoked"
        assert me.agents.show("bob").key == key
        assert [(s.owner, s.readers) for s in me.grants.list()] == [("bob", []), ("me", [])]
        with pytest.raises(memvouch.NotFound, match="erased"):
            bob.get("facts/secret")
        assert me.audit().lost == lost


def test_an_erasure_after_one_restore_holds_through_the_next(ledger, tmp_path):
    with memvouch.open(ledger) as me:
        me.remember("Quillwort Lane", id="facts/address")
        me.backups.create(tmp_path / "monday")
        for n in range(8):
            me.remember(f"Note {n}")
        me.backups.create(tmp_path / "friday")
    memvouch.restore_backup(tmp_path / "monday", ledger, replace=True)
    with memvouch.open(ledger) as me:
        me.erase("facts/address", apply=True)
        assert [backup.status for backup in me.backups.list()] == ["diverged", "present"]
        assert not me.backups.drill(tmp_path / "friday").ok
    assert memvouch.restore_backup(tmp_path / "friday", ledger, replace=True).repeated == 1
    assert not holds(ledger, "Quillwort")


def test_a_lost_erasure_does_not_strike_what_was_written_after_the_restore(ledger, tmp_path):
    with memvouch.open(ledger) as me:
        me.backups.create(tmp_path / "first")
        for n in range(6):
            me.remember(f"Old address {n}", id="facts/address")
        me.erase("facts/address", apply=True)
    memvouch.restore_backup(tmp_path / "first", ledger, replace=True)
    with memvouch.open(ledger) as me:
        me.remember("New address", id="facts/address")
        me.backups.create(tmp_path / "second")
    memvouch.restore_backup(tmp_path / "second", ledger, replace=True)
    with memvouch.open(ledger) as me:
        assert me.get("facts/address").memory.text == "New address"


def test_replaced_keys_do_not_come_back_unnoticed(tmp_path, home, backup):
    created = memvouch.init(tmp_path / "ledger", no_passphrase=True)
    with memvouch.open(created.path) as me:
        me.remember("Quillwort Lane", id="facts/address")
        me.backups.create(backup)
        log_key = me.keys.replace_log_key().log_key
        me.keys.replace_operator_key()
        me.erase("facts/address", apply=True)
    with pytest.warns(memvouch.Notice, match="keys replace operator"):
        memvouch.restore_backup(
            backup,
            created.path,
            replace=True,
            recovery_key=created.recovery_key,
            no_passphrase=True,
        )
    assert not holds(Path(created.path), "Quillwort")
    with memvouch.open(created.path) as me:
        assert me.status().log_key.split("+", 2)[2] == log_key.split("+", 2)[2]


def test_a_forged_revocation_in_the_replaced_ledger_is_not_signed_anew(ledger, home, backup):
    with memvouch.open(ledger) as me:
        me.agents.add("ann")
        me.agents.add("bob")
        me.backups.create(backup)
        entry = me.agents.revoke("ann").entry
    next(home.glob("keys/*/retractions")).unlink()
    damage.edit_entry(ledger, entry, b"ann", b"bob")
    assert memvouch.restore_backup(backup, ledger, replace=True).repeated == 0


def test_another_home_is_told_what_was_lost_and_goes_on_once_it_accepts(
    ledger, home, backup, tmp_path
):
    theirs = shutil.copytree(home, tmp_path / "their-home")
    with memvouch.open(ledger) as me:
        size = me.backups.create(backup).size
    with memvouch.open(ledger, home=theirs) as them:
        them.remember("This is lost.")
        them.remember("And this.")
    done = memvouch.restore_backup(backup, ledger, replace=True)
    assert replaced_logs(Location(ledger)) == [Path(done.replaced)]
    with pytest.raises(memvouch.Untrusted, match=f"Entries {size} to {size + 1}"):
        memvouch.open(ledger, home=theirs)
    assert memvouch.accept_pin(ledger, home=theirs).lost == 2
    with memvouch.open(ledger, home=theirs) as them:
        assert them.remember("Going on.").result == "written"


def test_the_recovery_key_stands_in_for_a_damaged_key_file(tmp_path, home, backup):
    created = memvouch.init(tmp_path / "old", no_passphrase=True)
    with memvouch.open(created.path) as me:
        me.backups.create(backup)
    damage.key_file(home, "operator").write_text("{")
    new = tmp_path / "new"
    memvouch.restore_backup(backup, new, recovery_key=created.recovery_key, no_passphrase=True)
    with memvouch.open(new) as me:
        assert me.agents.add("ann").status == "active"


def test_each_bad_input_has_its_own_error_and_changes_nothing(tmp_path, home, backup):
    created = memvouch.init(tmp_path / "ledger", passphrase="right")
    foreign = memvouch.init(tmp_path / "other", no_passphrase=True).recovery_key
    key = created.recovery_key
    with memvouch.open(created.path) as me:
        me.remember("Deploys freeze on Fridays.")
        me.backups.create(backup)
    unfinished = shutil.copytree(backup, tmp_path / "unfinished")
    (unfinished / "checkpoint").unlink()
    [bundle] = shutil.copytree(backup, tmp_path / "cut").glob("blobs/*/*")
    bundle.write_bytes(bundle.read_bytes()[:-9])
    mistyped = ("B" if key[0] == "A" else "A") + key[1:]
    before = contents(home, tmp_path)
    for folder, options, family, said in [
        (backup, {"passphrase": "wrong"}, memvouch.Denied, "passphrase is wrong"),
        (backup, {"recovery_key": mistyped}, memvouch.Malformed, "mistyped"),
        (backup, {"recovery_key": foreign}, memvouch.Denied, "not this ledger's"),
        (backup, {"recovery_key": key, "passphrase": ""}, memvouch.Malformed, "is empty"),
        (backup, {"home": tmp_path / "bare"}, memvouch.Denied, "does not hold the operator's"),
        (unfinished, {"recovery_key": key}, memvouch.NotFound, "not a finished"),
        (tmp_path / "cut", {"recovery_key": key}, memvouch.Tampered, "cut short"),
        (tmp_path / "nowhere", {}, memvouch.NotFound, "no backup at"),
    ]:
        for place in (created.path, tmp_path / "new" / "project"):
            with pytest.raises(family, match=said):
                memvouch.restore_backup(folder, place, replace=True, **options)
            assert contents(home, tmp_path) == before
    with pytest.raises(memvouch.Conflict, match="already a ledger"):
        memvouch.restore_backup(backup, created.path, passphrase="right")
    assert contents(home, tmp_path) == before

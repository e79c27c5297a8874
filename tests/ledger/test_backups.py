import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

import memvouch
from memvouch.admin.drill import Lacking, drill_backup
from memvouch.identity.sealing import SpaceKeys
from memvouch.log import export
from support import damage


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "lock.mdb")
    return {path: path.read_bytes() for path in files}


def holds(folder, word):
    return any(word.encode() in data for data in contents(folder).values())


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup"


def test_the_list_says_what_a_backup_lacks_until_it_is_refreshed(memory, backup):
    memory.remember("Dana lives on Quillwort Lane.", id="facts/address")
    assert memory.backups.create(backup).behind == 0
    memory.remember("Deploys freeze on Fridays.")
    assert [(b.behind, b.may_hold_erased) for b in memory.backups.list()] == [(1, False)]
    memory.erase("facts/address", apply=True)
    assert memory.backups.list()[0].may_hold_erased
    assert holds(backup, "Quillwort")
    [fresh] = memory.backups.refresh().backups
    assert (fresh.behind, fresh.may_hold_erased) == (0, False)
    assert not holds(backup, "Quillwort")


def test_a_missing_backup_is_not_written_anew_and_does_not_stop_the_others(memory, tmp_path):
    memory.backups.create(unplugged := tmp_path / "usb")
    memory.backups.create(tmp_path / "disk")
    shutil.rmtree(unplugged)
    done = memory.backups.refresh()
    assert [failure.path for failure in done.failed] == [str(unplugged)]
    assert len(done.backups) == 1
    assert not unplugged.exists()
    assert [gone.status for gone in memory.backups.prune()] == ["missing"]
    assert [kept.status for kept in memory.backups.list()] == ["present"]


def test_a_folder_that_will_not_do_is_refused_and_not_remembered(memory, ledger, backup):
    backup.mkdir()
    (backup / "thesis.txt").write_text("mine")
    with pytest.raises(memvouch.Conflict):
        memory.backups.create(backup)
    with pytest.raises(memvouch.Malformed, match="inside"):
        memory.backups.create(ledger / "copy")
    assert [path.name for path in backup.iterdir()] == ["thesis.txt"]
    with pytest.raises(memvouch.NotFound, match="no backup"):
        memory.backups.refresh()


def test_a_damaged_note_of_one_backup_is_reported_and_hides_no_other(memory, home, tmp_path):
    memory.backups.create(tmp_path / "one")
    memory.backups.create(tmp_path / "two")
    next(home.glob("backups/*/*.json")).write_bytes(b"\xff{")
    with pytest.warns(memvouch.Notice, match="damaged"):
        assert len(memory.backups.list()) == 1


def test_two_backups_at_once_during_writes_and_erasures_are_sound(memory, backup, start, finish):
    writer = start("""
        with memvouch.open(ledger) as memory:
            for n in range(12):
                memory.remember("kept", id=f"facts/kept-{n}")
                memory.remember("Quillwort", id=f"facts/gone-{n}")
                memory.erase(f"facts/gone-{n}", apply=True)
    """)

    def keep_backing_up(_):
        while True:
            memory.backups.create(backup)
            assert memory.backups.drill(backup).ok
            if writer.poll() is not None:
                return

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(keep_backing_up, range(2)))
    finish(writer)
    memory.backups.refresh()
    assert memory.backups.drill().memories == 12
    assert not holds(backup, "Quillwort")


def test_text_erased_in_the_middle_of_a_backup_is_left_out(memory, backup, monkeypatch):
    memory.remember("Quillwort", id="facts/address")
    write = export._write

    def erase_then_write(path, chunks):
        memory.erase("facts/address", apply=True)
        write(path, chunks)

    monkeypatch.setattr(export, "_write", erase_then_write)
    assert memory.backups.create(backup).behind == 0
    assert not holds(backup, "Quillwort")


@pytest.mark.parametrize("step", ["_remove_outdated", "_drop_erased"])
def test_an_interrupted_refresh_is_made_good_by_the_next(memory, backup, tmp_path, step):
    memory.remember("Quillwort", id="facts/address")
    for _ in range(256 if step == "_drop_erased" else 0):  # so that the text is in a full bundle
        memory.get("facts/address")
    memory.backups.create(backup)
    memory.erase("facts/address", apply=True)

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(export, step, interrupt)
        memory.backups.refresh()
    assert holds(backup, "Quillwort")
    assert memory.backups.list()[0].may_hold_erased
    drilled = memory.backups.drill()
    assert drilled.erased_yet_held or drilled.left_over
    memory.backups.refresh()
    assert not holds(backup, "Quillwort")
    drilled = memory.backups.drill()
    assert drilled.erased_yet_held == drilled.left_over == []


def test_a_drill_opens_all_lists_what_is_lacking_and_leaves_no_trace(
    ledger, home, backup, tmp_path, monkeypatch
):
    with memvouch.open(ledger) as memory:
        address = memory.remember("Quillwort Lane", id="facts/address").entry
        memory.remember("I dislike long meetings.", id="facts/meetings", private=True)
        size = memory.backups.create(backup).size
        memory.remember("Deploys freeze on Fridays.", id="facts/freeze")
        memory.remember("I like tea.", id="facts/tea", private=True)
        erasure = memory.erase("facts/address", apply=True).entry
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    before = [contents(folder) for folder in (home, ledger, backup)]
    done = drill_backup(ledger=ledger)
    assert (done.ok, done.memories, done.private, done.spaces, done.recalls) == (True, 2, 1, 1, 2)
    lacking = ["facts/(private to me)", "facts/freeze"]
    assert done.lacks == Lacking(erasure + 1 - size, lacking, [erasure])
    assert done.erased_yet_held == [address]
    assert [contents(folder) for folder in (home, ledger, backup)] == before
    assert not any(path.is_dir() for path in scratch.iterdir())


def test_a_drill_fails_on_a_damaged_backup_and_on_another_ledgers(memory, backup, tmp_path):
    memory.remember("Deploys freeze on Fridays.")
    memory.backups.create(backup)
    other = memvouch.init(tmp_path / "other", no_passphrase=True).path
    with pytest.raises(memvouch.Untrusted, match="another ledger"):
        drill_backup(backup, other)
    [bundle] = backup.glob("blobs/*/*")
    bundle.write_bytes(damage.flipped(bundle.read_bytes(), 40))
    with pytest.raises(memvouch.Tampered):
        memory.backups.drill()


def test_a_drill_fails_on_private_memory_that_does_not_open(memory, backup):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SpaceKeys, "_key", lambda *_: bytes(32))
        entry = memory.remember("Sealed under the wrong key.", private=True).entry
    memory.backups.create(backup)
    done = memory.backups.drill()
    assert not done.ok
    assert done.problems[0].startswith(f"Entry {entry}: A private memory does not decrypt")

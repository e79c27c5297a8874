import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import memvouch
from memvouch import Denied, Malformed, NotFound
from memvouch.identity import keyfiles
from memvouch.identity.sealing import SpaceKeys
from support import damage


@pytest.fixture
def locked(tmp_path, monkeypatch):
    """A ledger whose operator's passphrase is "first", at a cost that suits a test."""
    monkeypatch.setattr(keyfiles, "_MEMORY_KIB", 64)
    return memvouch.init(tmp_path / "locked", passphrase="first")


def unlocks(created, passphrase, agent="operator"):
    with memvouch.open(created.path, agent=agent, passphrase=passphrase) as client:
        try:
            return client.whoami().name == agent
        except Denied:
            return False


def key_files(home):
    return {path: path.read_bytes() for path in home.glob("keys/*/*")}


def test_a_wrong_passphrase_governs_nothing(locked, home):
    before = key_files(home)
    with memvouch.open(locked.path, passphrase="frist") as memory:
        size = memory.remember("Everyday work needs none.", id="facts/a").entry + 1
        for call in (
            lambda: memory.agents.add("new"),
            lambda: memory.agents.remove("me", apply=True),
            lambda: memory.erase("facts/a", apply=True),
            lambda: memory.keys.change_passphrase("second"),
            memory.keys.replace_log_key,
            memory.keys.replace_operator_key,
        ):
            with pytest.raises(Denied, match="passphrase is wrong"):
                call()
        assert (memory.status().size, key_files(home)) == (size, before)


def test_a_changed_passphrase_replaces_the_old_one(locked):
    with memvouch.open(locked.path, passphrase="first") as memory:
        with pytest.raises(Malformed, match="empty"):
            memory.keys.change_passphrase("")
        memory.keys.change_passphrase("caf\u00e9")
    assert unlocks(locked, "cafe\u0301")
    assert not unlocks(locked, "first")


def test_a_reviewers_key_is_locked_too(locked):
    with memvouch.open(locked.path, passphrase="first") as memory:
        memory.agents.add("judge", role="reviewer")
        assert not unlocks(locked, None, "judge")
        memory.agents.rotate("judge")
    assert not unlocks(locked, None, "judge")
    assert unlocks(locked, "first", "judge")


@pytest.mark.parametrize("key_file", ["there", "missing", "damaged"])
def test_the_recovery_key_resets_the_passphrase_however_it_is_typed(locked, home, key_file):
    if key_file == "missing":
        damage.key_file(home, "operator").unlink()
    elif key_file == "damaged":
        damage.key_file(home, "operator").write_bytes(b"\xff{")
    typed = locked.recovery_key.lower().replace("-", " \u2013 ", 3) + "\r\n"
    with memvouch.open(locked.path) as memory:
        memory.keys.reset_passphrase(typed, "second")
    assert unlocks(locked, "second")
    assert not unlocks(locked, "first")


def test_each_kind_of_wrong_recovery_key_has_its_own_error(locked, home, tmp_path):
    key = locked.recovery_key
    foreign = memvouch.init(tmp_path / "other", no_passphrase=True).recovery_key
    before = key_files(home)
    with memvouch.open(locked.path) as memory:
        for typed, error, cause in [
            (("B" if key[0] == "A" else "A") + key[1:], Malformed, "mistyped"),
            ("\u00e9" + key[1:], Malformed, "mistyped"),
            (key[:-1], Malformed, "this has 55"),
            (foreign, Denied, "not this ledger's"),
        ]:
            with pytest.raises(error, match=cause) as refusal:
                memory.keys.reset_passphrase(typed, "second")
            assert key[5:14] not in str(refusal.value)
    assert key_files(home) == before


def test_a_new_operator_key_retires_the_old_one_and_its_recovery_key(locked, home, tmp_path):
    with memvouch.open(locked.path, passphrase="first") as memory:
        entry = memory.remember("Mine.", id="facts/a", private=True).entry
        thief = shutil.copytree(home, tmp_path / "thief")
        era = memory.keys.replace_operator_key()
        assert unlocks(locked, "first")
        assert not unlocks(locked, None)
        with pytest.raises(Denied):
            memory.keys.reset_passphrase(locked.recovery_key, "second")
        memory.keys.reset_passphrase(era.recovery_key, "second")
        memvouch.verify(memory.receipt(entry), trust=locked.ledger)
        memory.audit()
    with memvouch.open(locked.path, agent="operator", passphrase="second") as operator:
        assert operator.get("facts/a", owner="me").memory.text == "Mine."
    stolen = memvouch.open(locked.path, home=thief, passphrase="first")
    with stolen, pytest.raises(Denied, match="not the one"):
        stolen.agents.add("accomplice")


def test_a_home_with_only_the_old_log_key_reads_but_cannot_append(ledger, memory, home, tmp_path):
    old = memory.receipt(memory.remember("Before.", id="facts/a").entry)
    with memvouch.open(ledger, home=shutil.copytree(home, tmp_path / "behind")) as behind:
        behind.remember("Still before.", id="facts/a")
        before = memory.status().log_key
        assert memory.keys.replace_log_key().log_key == memory.status().log_key != before
        with pytest.raises(Denied, match="not the one"):
            behind.remember("After.", id="facts/a")
        assert behind.get("facts/a", peek=True).memory.text == "Still before."
    memvouch.verify(old, trust=memory.ledger_id)
    memory.export(tmp_path / "export")
    memory.audit(tmp_path / "export")


def test_a_missing_log_key_is_named_and_the_operator_replaces_it(ledger, home, write):
    damage.key_file(home).unlink()
    with pytest.raises(NotFound, match=r"log\.key is missing"):
        write("facts/a", "One.")
    with memvouch.open(ledger) as memory:
        memory.keys.replace_log_key()
    assert write("facts/a", "One.").result == "written"


def test_a_space_opened_while_the_operator_key_is_replaced_is_wrapped_to_the_new_one(
    ledger, memory, monkeypatch
):
    wrap = SpaceKeys.wrap

    def overtaken(*given):
        monkeypatch.setattr(SpaceKeys, "wrap", wrap)
        with memvouch.open(ledger) as admin:
            admin.keys.replace_operator_key()
        return wrap(*given)

    monkeypatch.setattr(SpaceKeys, "wrap", overtaken)
    memory.remember("Mine.", id="facts/a", private=True)
    with memvouch.open(ledger, agent="operator") as operator:
        assert operator.get("facts/a", owner="me").memory.text == "Mine."


@pytest.mark.filterwarnings("error::memvouch.Notice")
@pytest.mark.parametrize("change", ["log key", "operator key", "own key", "grant"])
def test_writers_lose_nothing_while_keys_change_under_them(ledger, memory, change):
    memory.agents.add("friend")
    done = threading.Event()

    def keep_writing(name, private):
        written = []
        while not done.is_set():
            with memvouch.open(ledger) as writer:
                for _ in range(3):
                    memory_id = f"facts/{name}#n{len(written)}"
                    written.append(writer.remember("Note.", id=memory_id, private=private).id)
                    assert writer.recall("note", k=2).memories
        return written

    step = {
        "log key": memory.keys.replace_log_key,
        "operator key": memory.keys.replace_operator_key,
        "own key": lambda: memory.agents.rotate("me"),
        "grant": lambda: (memory.grants.add("friend"), memory.grants.revoke("friend")),
    }[change]
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(keep_writing, *given) for given in [("a", True), ("b", False)]]
        try:
            for _ in range(8):
                step()
        finally:
            done.set()
    written = [memory_id for writer in writers for memory_id in writer.result()]
    assert sorted(one.id for one in memory.list()) == sorted(written)
    memory.audit()

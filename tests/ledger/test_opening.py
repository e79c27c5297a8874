import shutil
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

import memvouch
from memvouch import Conflict, Denied, Malformed, MemvouchError, NotFound, Unavailable
from support import damage


def contents(*folders):
    return {p: p.read_bytes() for folder in folders for p in folder.rglob("*") if p.is_file()}


def test_init_never_overwrites(ledger, write, home):
    write("facts/a", "Keep me.")
    before = contents(ledger, home)
    with pytest.raises(Conflict, match="already a ledger"):
        memvouch.init(ledger, no_passphrase=True)
    assert contents(ledger, home) == before


def test_of_inits_that_race_one_wins_and_the_others_leave_nothing(tmp_path, home):
    all_have_looked = Barrier(2)

    def ask_for_passphrase():
        all_have_looked.wait(60)
        return "open sesame"

    with ThreadPoolExecutor(2) as pool:
        place = tmp_path / ".memvouch"
        inits = [pool.submit(memvouch.init, place, passphrase=ask_for_passphrase) for _ in "ab"]
    [winner] = [init.result() for init in inits if not init.exception()]
    assert [type(init.exception()) for init in inits if init.exception()] == [Conflict]
    assert [path.name for path in (home / "keys").iterdir()] == [winner.ledger]
    assert len(list(place.glob("log*"))) == 1
    with memvouch.open(place) as memory:
        memory.remember("It works.")
        assert memory.audit().ledger == winner.ledger


def test_init_in_a_fresh_clone_keeps_the_files_that_came_with_it(tmp_path):
    place = tmp_path / ".memvouch"
    (place / "memory").mkdir(parents=True)
    for name in (".gitignore", "memory/index.md", "memory/decisions.md"):
        (place / name).write_text("ours\n")
    before = contents(place)
    memvouch.init(place, no_passphrase=True)
    assert (place / ".gitignore").read_text().endswith(before.pop(place / ".gitignore").decode())
    assert before.items() <= contents(place).items()


def test_a_refused_init_leaves_nothing(tmp_path, home):
    for options, family, cause in [
        ({}, Denied, "needs a passphrase"),
        ({"passphrase": ""}, Malformed, "empty"),
        ({"no_passphrase": True, "agent": "a b"}, Malformed, "not an agent's name"),
        ({"no_passphrase": True, "agent": "Operator"}, Conflict, "operator"),
    ]:
        with pytest.raises(family, match=cause):
            memvouch.init(tmp_path / ".memvouch", **options)
    assert not list(tmp_path.iterdir()) and not contents(home)


def test_a_deleted_ledger_can_be_made_anew_while_the_old_one_is_open(ledger, memory):
    shutil.rmtree(ledger)
    created = memvouch.init(ledger, no_passphrase=True)
    with pytest.raises(memvouch.Untrusted):
        memory.remember("For the old ledger.")
    with memvouch.open(ledger) as new:
        assert (new.ledger_id, new.list()) == (created.ledger, [])


def test_the_nearest_ledger_upwards_is_found_and_else_the_users_own(tmp_path, home, monkeypatch):
    deep = tmp_path / "project" / "src"
    deep.mkdir(parents=True)
    monkeypatch.chdir(deep)
    with pytest.raises(NotFound, match="no ledger"):
        memvouch.open()
    for place in (home / "ledger", deep.parent / ".memvouch"):
        created = memvouch.init(place, no_passphrase=True)
        with memvouch.open() as memory:
            assert memory.ledger_id == created.ledger
    monkeypatch.setenv("MEMVOUCH_LEDGER", str(deep / "typo"))
    with pytest.raises(NotFound, match="typo"):
        memvouch.open()
    assert not list(deep.iterdir())


def test_a_tilde_in_a_path_is_the_users_folder_or_else_just_a_tilde(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    memvouch.init("~/notes", no_passphrase=True)
    with memvouch.open("~/notes") as memory:
        memory.export("~/backup")
        memory.export("~old-backup")
    with pytest.raises(NotFound):
        memvouch.open("~no-such-user")
    assert {"notes", "backup"} <= {path.name for path in tmp_path.iterdir()}


def test_one_process_may_open_a_ledger_twice(ledger):
    with memvouch.open(ledger) as first:
        with memvouch.open(ledger.parent) as second:
            second.remember("From the second.")
            assert len(first.recall("second").memories) == 1
        second.close()
        assert first.remember("The first goes on.").result == "written"


def test_a_closed_client_refuses_and_does_not_block_the_next(ledger):
    with memvouch.open(ledger) as closed:
        entries = closed.log()
    assert len(list(entries)) == 2
    for call in (closed.remember, closed.get, closed.recall, closed.agents.add):
        with pytest.raises(Unavailable, match="closed"):
            call("x")
    with memvouch.open(ledger) as memory:
        assert memory.agents.add("x").entry == 2


# Agents and their keys


def test_an_added_agent_writes_under_its_own_name_and_key(ledger, memory, monkeypatch):
    added = memory.agents.add("Planner", role="reviewer")
    monkeypatch.setenv("MEMVOUCH_AGENT", "planner")
    with memvouch.open(ledger) as planner:
        planner.remember("x", id="facts/a")
        assert planner.whoami() == added
    assert (added.role, memory.get("facts/a").memory.author) == ("reviewer", "planner")
    assert added.key != memory.whoami().key


def test_a_name_is_enrolled_once_and_nobody_is_made_operator(memory):
    with pytest.raises(Conflict, match="taken"):
        memory.agents.add("ME")
    with pytest.raises(Malformed, match="not a role"):
        memory.agents.add("boss", role="operator")
    with pytest.raises(Malformed, match="not an agent's name"):
        memory.agents.add("../boss")
    assert memory.status().size == 2


def test_an_unknown_agent_is_told_how_to_enrol(ledger):
    with memvouch.open(ledger, agent="ghost") as ghost, pytest.raises(Denied) as refused:
        ghost.remember("Boo.")
    assert "agent add ghost" in refused.value.hint


def test_a_run_is_a_handle_or_a_label_that_the_log_does_not_show(ledger):
    for run in (None, None, "nightly", "nightly", ""):
        with memvouch.open(ledger, run=run) as memory:
            memory.recall("x")
            runs = [entry.run for entry in memory.log(last=5)]
    assert len(set(runs)) == 4 and runs[2] == runs[3] and runs[4] is None
    assert not any(b"nightly" in data for data in contents(ledger).values())


def test_enrolling_takes_the_operators_passphrase_and_writing_does_not(tmp_path, monkeypatch):
    place = memvouch.init(tmp_path / ".memvouch", passphrase="café au lait").path
    with memvouch.open(place, passphrase="tea") as memory, pytest.raises(Denied, match="wrong"):
        memory.agents.add("bob")
    with memvouch.open(place) as memory:
        memory.remember("No passphrase needed.")
        with pytest.raises(Denied, match="needs a passphrase"):
            memory.agents.add("bob")
        (tmp_path / "secret").write_bytes("\ufeffcafe\u0301 au lait\r\n".encode())
        monkeypatch.setenv("MEMVOUCH_PASSPHRASE_FILE", str(tmp_path / "secret"))
        assert memory.agents.add("bob").entry == 3


@pytest.mark.parametrize("agent", ["me", None])
def test_a_missing_key_is_named_and_never_replaced(ledger, write, home, agent):
    write("facts/a", "Still readable.")
    key = damage.key_file(home, agent)
    key.unlink()
    with memvouch.open(ledger) as memory:
        for call in (memory.remember, memory.recall):
            with pytest.raises(NotFound) as refused:
                call("readable")
            assert str(key) in refused.value.message
        assert memory.get("facts/a", peek=True).memory.text == "Still readable."
        assert memory.status().size == 3
    assert not key.exists()


@pytest.mark.parametrize("agent", ["me", None])
def test_a_wrong_or_damaged_key_signs_nothing(ledger, home, agent):
    for wrong in (damage.key_file(home, "operator").read_bytes(), b"{}", b""):
        damage.key_file(home, agent).write_bytes(wrong)
        with memvouch.open(ledger) as memory:
            with pytest.raises(MemvouchError, match="key"):
                memory.remember("x")
            assert memory.audit().size == 2


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_keys_are_for_their_owners_eyes_only(ledger, home):
    keys = [damage.key_file(home, agent) for agent in ("me", "operator", None)]
    assert {stat.S_IMODE(key.stat().st_mode) for key in keys} == {0o600}
    assert not list(ledger.rglob("*.key"))

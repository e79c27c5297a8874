import json
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

import memvouch
from memvouch import Conflict, Denied, Malformed, NotFound, Tampered, Untrusted
from support import damage

pytestmark = pytest.mark.contract

HOUR = timedelta(hours=1)


@pytest.fixture
def registrar(ledger, memory, home, set_clock):
    """A registrar in a home that lacks the operator's key."""
    set_clock(2031, 1, hour=12)
    memory.agents.add("swarm", role="registrar", expires=10 * HOUR)
    damage.key_file(home, "operator").unlink()
    with memvouch.open(ledger, agent="swarm") as client:
        yield client


def test_agents_are_listed_with_their_roles_and_a_reader_cannot_write(ledger, memory):
    roles = ["agent", "moderator", "reader", "registrar", "reviewer"]
    for role in roles:
        memory.agents.add(f"a-{role}", role=role)
    assert [one.role for one in memory.agents.list()] == [*roles, "agent", "operator"]
    memory.remember("For all.", id="facts/a")
    with memvouch.open(ledger, agent="a-reader") as reader:
        assert reader.get("facts/a").entry
        for private in (False, True):
            with pytest.raises(Denied):
                reader.remember("Mine.", private=private)


@pytest.mark.parametrize(
    ("name", "options", "error"),
    [
        ("ME", {}, Conflict),
        ("operator", {}, Conflict),
        ("../up", {}, Malformed),
        ("new", {"role": "operator"}, Malformed),
        ("new", {"expires": -HOUR}, Malformed),
        ("new", {"key": "memvouch-key-abc"}, Malformed),
    ],
)
def test_a_bad_enrolment_changes_nothing(memory, home, name, options, error):
    before = memory.status().size, sorted(home.rglob("*"))
    with pytest.raises(error):
        memory.agents.add(name, **options)
    assert (memory.status().size, sorted(home.rglob("*"))) == before


def test_a_name_alone_is_no_credential(ledger, memory, home):
    memory.agents.add("planner")
    planner_key = damage.key_file(home, "planner")
    shutil.copy(damage.key_file(home, "me"), planner_key)
    with memvouch.open(ledger, agent="planner") as impostor:
        with pytest.raises(Denied, match="not the one"):
            impostor.remember("Trust me.")
        planner_key.unlink()
        with pytest.raises(NotFound, match="missing"):
            impostor.remember("Trust me.")
    assert memory.list() == []
    assert not planner_key.exists()


def test_an_agent_makes_its_own_key_and_hands_over_only_the_public_part(
    ledger, memory, home, tmp_path
):
    away = tmp_path / "away"
    made = memvouch.make_key("remote", trust=memory.ledger_id, home=away)
    added = memory.agents.add("remote", key=f" {made.public_key.upper()}\r\n")
    assert (added.custody, added.key_file) == ("agent", None)
    with pytest.raises(Conflict, match="served an agent"):
        memory.agents.add("twin", key=made.public_key)
    shutil.copy(damage.key_file(home), Path(made.key_file).parent)
    with memvouch.open(ledger, home=away) as remote:
        remote.remember("Mine.", id="facts/a", private=True)
    again = memvouch.make_key("remote", trust=memory.ledger_id, home=away)
    memory.agents.rotate("remote", key=again.public_key)
    with memvouch.open(ledger, home=away) as remote:
        assert remote.get("facts/a").memory.owner == "remote"


@pytest.mark.parametrize("retire", ["rotate", "revoke"])
def test_what_a_retired_key_signed_stays_valid_and_it_signs_no_more(
    ledger, memory, home, tmp_path, retire
):
    memory.agents.add("planner")
    thief = shutil.copytree(home, tmp_path / "thief")
    with memvouch.open(ledger, agent="planner", home=thief) as stolen:
        entry = stolen.remember("Before.", id="facts/a").entry
        getattr(memory.agents, retire)("planner")
        for private in (False, True):
            with pytest.raises(Denied):
                stolen.remember("After.", id="facts/a", private=private)
    assert memory.get("facts/a").memory.text == "Before."
    memvouch.verify(memory.receipt(entry), trust=memory.ledger_id)
    memory.audit()
    with pytest.raises(Conflict, match="never used again"):
        memory.agents.add("planner")


def test_an_open_client_goes_on_after_its_key_is_rotated(ledger, memory):
    memory.remember("Before.", id="facts/a", private=True)
    with memvouch.open(ledger) as admin:
        admin.agents.rotate("me")
    memory.remember("After.", id="facts/a", append=True)
    assert memory.get("facts/a").memory.text == "Before.\nAfter."


def test_a_rotation_that_dies_before_the_space_is_rewrapped_loses_nothing(ledger, write, start):
    write("facts/a", "Before.", private=True)
    dying = start("""
        from memvouch.admin import agents
        agents.refresh_spaces = lambda *_: os._exit(9)
        memvouch.open(ledger).agents.rotate("me")
    """)
    assert dying.wait() == 9
    with memvouch.open(ledger) as memory:
        assert memory.recall("before").memories
        memory.remember("After.", id="facts/a", append=True)
        assert memory.get("facts/a").memory.text == "Before.\nAfter."


@pytest.mark.parametrize("action", ["rotate", "revoke", "remove"])
def test_the_operator_is_never_retired_as_an_agent(memory, action):
    with pytest.raises(Denied, match="always has its operator"):
        getattr(memory.agents, action)("operator")


@pytest.mark.local
def test_removing_an_agent_erases_its_space_and_keeps_what_it_shared(ledger, memory, tmp_path):
    memory.agents.add("leaver")
    with memvouch.open(ledger, agent="leaver") as leaver:
        leaver.remember("A shared note.", id="facts/shared")
        sealed = damage.stored_blob(ledger, leaver.remember("A private note.", private=True).entry)
        leaver.grants.add("me")
        damage.fill(leaver, tmp_path, 70, private=True)
    planned = memory.agents.remove("leaver")
    assert (planned.memories, planned.applied) == (71, False)
    assert memory.recall("private").memories
    removed = memory.agents.remove("leaver", apply=True)
    assert memory.agents.remove("leaver", apply=True).memories == 0
    assert memory.agents.show("leaver").status == "revoked"
    assert [one.id for one in memory.recall("note").memories] == ["facts/shared"]
    assert sealed not in damage.pack(ledger).read_bytes()
    assert damage.private_indexes(ledger) == []
    with pytest.raises(NotFound, match=f"erased in entry {removed.entry}"):
        memory.list(owner="leaver")
    memory.export(tmp_path / "export")
    assert memory.audit().erased == memory.audit(tmp_path / "export").erased == 71


def test_a_registrars_workers_write_until_they_expire(ledger, memory, registrar, set_clock):
    for number in range(20):
        assert registrar.agents.add(f"worker-{number}", expires=HOUR).sponsor == "swarm"
    with memvouch.open(ledger, agent="worker-7") as worker:
        entry = worker.remember("In time.", id="facts/a").entry
        worker.remember("A private note.", private=True)
        set_clock(2031, 1, hour=13, minute=1)
        with pytest.raises(Denied, match="expired"):
            worker.remember("Too late.", id="facts/a")
    assert memory.agents.show("worker-7").status == "expired"
    assert registrar.agents.revoke("worker-7").status == "revoked"
    memvouch.verify(memory.receipt(entry), trust=memory.ledger_id)
    memory.audit()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"expires": 11 * HOUR},
        {"expires": HOUR, "role": "reviewer"},
        {"expires": HOUR, "role": "registrar"},
        {"expires": HOUR, "seat": "another"},
    ],
)
def test_a_registrar_cannot_hand_out_more_than_it_has(registrar, home, options):
    with pytest.raises(Denied, match="A registrar enrols only"):
        registrar.agents.add("worker", **options)
    assert list(home.rglob("*worker*")) == []


def test_a_registrar_cannot_take_over_an_agent_or_a_private_space(ledger, registrar):
    for retire in (registrar.agents.rotate, registrar.agents.revoke):
        with pytest.raises(Denied, match="enrol"):
            retire("me")
    registrar.agents.add("worker", expires=HOUR)
    with memvouch.open(ledger, agent="worker") as worker:
        worker.remember("Mine.", private=True)
    with pytest.raises(Denied, match="private memory"):
        registrar.agents.rotate("worker")


@pytest.fixture
def mounted(ledger, home, tmp_path, monkeypatch):
    """An empty home, with the keys and a pin in a mounted folder. Gives an older ledger too."""
    older = damage.copy(ledger, "older")
    with memvouch.open(ledger) as memory:
        memory.remember("Mine.", id="facts/a", private=True)
    secrets, pin = tmp_path / "secrets", memvouch.show_pin(ledger)
    shutil.copytree(damage.key_file(home).parent, secrets)
    fields = {"ledger": pin.ledger, "size": pin.size, "root": pin.root}
    (secrets / "pin.json").write_text(json.dumps(fields) + "\r\n", encoding="utf-8-sig")
    monkeypatch.setenv("MEMVOUCH_SECRETS", str(secrets))
    monkeypatch.setenv("MEMVOUCH_HOME", str(tmp_path / "empty"))
    return secrets, older


def test_keys_come_from_a_mounted_secret_which_is_never_written(ledger, mounted):
    secrets, _ = mounted
    before = {path: path.read_bytes() for path in secrets.iterdir()}
    with memvouch.open(ledger, agent="me") as memory:
        memory.remember("More.", id="facts/a", append=True)
        with pytest.raises(Denied, match="mounted"):
            memory.keys.change_passphrase("new")
        memory.agents.rotate("me")
        assert memory.get("facts/a").memory.text == "Mine.\nMore."
    assert {path: path.read_bytes() for path in secrets.iterdir()} == before


@pytest.mark.local
def test_a_mounted_pin_refuses_an_older_or_another_ledger(mounted, tmp_path, monkeypatch):
    secrets, older = mounted
    with pytest.raises(Tampered, match="back in time"):
        memvouch.open(older)
    with monkeypatch.context() as elsewhere:
        elsewhere.delenv("MEMVOUCH_SECRETS")
        another = memvouch.init(tmp_path / "another", no_passphrase=True).path
    with pytest.raises(Untrusted, match="another"):
        memvouch.open(another)
    (secrets / "pin.json").write_text("{}")
    with pytest.raises(Malformed, match="not a pin"):
        memvouch.open(older)

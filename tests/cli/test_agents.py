import shutil
from pathlib import Path

import pytest

from memvouch.system import clock
from support.cli import answer, cli, refusal


def statuses():
    return {agent["name"]: agent["status"] for agent in answer("agent", "list")["agents"]}


def test_a_registrar_starts_a_swarm_that_expires_without_the_operators_key(ledger, monkeypatch):
    cli("agent", "add", "boss", "--role", "registrar")
    Path(answer("agent", "show", "operator")["key_file"]).unlink()
    assert "expiry" in refusal("agent", "add", "w1", "--agent", "boss")["hint"]
    added = answer("agent", "add", "w1", "W2", "w2", "--expires", "30m", "--agent", "boss")
    assert [(a["name"], a["sponsor"]) for a in added["agents"]] == [("w1", "boss"), ("w2", "boss")]
    assert added["entry"] == 4
    cli("remember", "In time.", "--agent", "w2")
    later = clock.now() + 31 * 60_000
    monkeypatch.setattr(clock, "now", lambda: later)
    assert refusal("remember", "Too late.", "--agent", "w2")["code"] == "denied"
    assert "expired  boss" in cli("agent", "list").out


@pytest.mark.parametrize(("typed", "seconds"), [("90s", 90), ("1H", 3600), ("7 d", 604_800)])
def test_an_expiry_is_a_length_of_time(ledger, monkeypatch, typed, seconds):
    now = clock.now()
    monkeypatch.setattr(clock, "now", lambda: now)
    assert answer("agent", "add", "ann", "--expires", typed)["expires"] == now + seconds * 1000


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["ann", "--expires", "60"], 2, "as in 30m"),
        (["ann", "--expires", "1.5h"], 2, "whole number"),
        (["ann", "--expires", "9" * 30 + "w"], 2, "whole number"),
        (["ann", "--expires", "0h"], 1, "in the future"),
        (["ann", "bob", "--key", "x"], 2, "one name"),
        (["ann", "--key", "memvouch-key-abc"], 1, "public key"),
        (["ann", "not a name"], 1, "not an agent's name"),
    ],
)
def test_a_wrong_enrolment_enrols_nobody(ledger, arguments, status, said):
    assert said in refusal("agent", "add", *arguments, status=status)["message"]
    assert statuses().keys() == {"me", "operator"}


def test_a_taken_name_stops_a_list_and_those_before_it_are_reported(ledger):
    done = cli("agent", "add", "ann", "me", "bob", "--json", status=1).json
    assert [agent["name"] for agent in done["agents"]] == ["ann"]
    assert done["error"]["code"] == "conflict"
    assert "bob" not in statuses()


def test_an_agent_makes_its_own_key_and_hands_over_only_the_public_part(
    ledger, home, elsewhere, monkeypatch
):
    trust = answer("status")["ledger"]
    own_home = elsewhere()
    command = cli("agent", "key", "builder", "--trust", trust).out.splitlines()[-1].split()
    second = answer("agent", "key", "builder", "--trust", trust)
    monkeypatch.setenv("MEMVOUCH_LEDGER", str(ledger))
    monkeypatch.setenv("MEMVOUCH_HOME", str(home))
    added = answer(*command[1:])
    assert (added["custody"], added["key_file"]) == ("agent", None)
    assert "not in this home" in cli("agent", "show", "builder").out
    assert refusal("whoami", "--agent", "builder")["code"] == "not_found"
    cli("agent", "rotate", "builder", "--key", second["public_key"])
    shutil.copy(home / "keys" / trust / "log.key", own_home / "keys" / trust)
    monkeypatch.setenv("MEMVOUCH_HOME", str(own_home))
    assert answer("whoami")["key_file"] == second["key_file"]
    cli("remember", "Built.", "--id", "now/build")
    assert answer("get", "now/build")["memory"]["author"] == "builder"


def test_after_a_rotation_only_the_new_key_signs_and_private_memory_is_kept(ledger):
    cli("remember", "Mine.", "--id", "facts/mine", "--private")
    old = Path(answer("whoami")["key_file"])
    leaked = old.read_bytes()
    shown = cli("agent", "rotate", "me").out
    new = Path(answer("whoami")["key_file"])
    assert str(new) in shown
    assert answer("get", "facts/mine")["memory"]["text"] == "Mine."
    new.write_bytes(leaked)
    assert refusal("remember", "With the old key.")["code"] == "denied"
    assert answer("audit")["ok"]


def test_a_revoked_agent_writes_no_more_and_its_memory_stays(ledger):
    cli("agent", "add", "ann")
    cli("remember", "Hers.", "--id", "facts/hers", "--private", "--agent", "ann")
    revoked = answer("agent", "revoke", "ann")
    assert f"Revoked ann (entry {revoked['entry']})" in cli("agent", "revoke", "ann").out
    cli("remember", "More.", "--agent", "ann", status=1)
    assert answer("get", "facts/hers", "--owner", "ann", "--agent", "operator")["memory"]["text"]
    assert refusal("agent", "revoke", "operator")["code"] == "denied"


def test_removing_is_a_plan_until_applied_and_keeps_what_was_shared(ledger):
    cli("agent", "add", "ann")
    cli("remember", "Hers.", "--private", "--agent", "ann")
    cli("remember", "Ours.", "--id", "facts/ours", "--agent", "ann")
    plan = cli("agent", "remove", "ann").out
    assert "would revoke ann, and erase 1 memory" in plan
    assert "--apply" in plan
    assert statuses()["ann"] == "active"
    removal = answer("agent", "remove", "ann", "--apply")
    assert statuses()["ann"] == "revoked"
    assert "erased" in refusal("list", "--owner", "ann", "--agent", "operator")["message"]
    assert answer("get", "facts/ours")["memory"]["author"] == "ann"
    cli("receipt", removal["entry"], "-o", "receipt")
    verdict = cli("verify", "receipt", "--trust", answer("status")["ledger"]).out
    assert "erasure of the private space of ann" in verdict

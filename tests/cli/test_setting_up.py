import shutil
import tempfile
from pathlib import Path

import pytest

import memvouch
from support.cli import answer, cli, refusal


def files_under(*folders):
    return {p: p.read_bytes() for folder in folders for p in folder.rglob("*") if p.is_file()}


def test_init_shows_the_id_and_the_recovery_key_and_status_only_the_id():
    created = answer("init", "--no-passphrase", "--agent", "Dana")
    assert created["path"] == str(Path(".memvouch").resolve())
    status = answer("status")
    assert (status["ledger"], status["size"]) == (created["ledger"], 2)
    assert status["log_key"] in cli("status").out
    assert created["recovery_key"] not in cli("status").out + str(status)
    assert answer("whoami")["name"] == "dana"
    assert "shown only once" in cli("init", "--no-passphrase", "--user").out


@pytest.mark.parametrize("options", [[], ["--ledger", "."], ["--ledger", ".memvouch"]])
def test_init_never_overwrites(ledger, home, options):
    before = files_under(ledger.parent, home)
    assert refusal("init", "--no-passphrase", *options)["code"] == "conflict"
    assert files_under(ledger.parent, home) == before


def test_init_goes_where_the_next_command_will_look(monkeypatch):
    Path("project").mkdir()
    Path("project/main.py").touch()
    for given, expected in [("project", "project/.memvouch"), ("new/store", "new/store")]:
        monkeypatch.setenv("MEMVOUCH_LEDGER", given)
        created = answer("init", "--no-passphrase")
        assert created["path"] == answer("status")["path"] == str(Path(expected).resolve())
        assert refusal("init", "--no-passphrase")["code"] == "conflict"


def test_without_a_terminal_init_does_not_ask_for_a_passphrase():
    error = refusal("init", stdin=b"secret\nsecret\n")
    assert error["code"] == "denied"
    assert "--no-passphrase" in error["hint"]
    assert not Path(".memvouch").exists()


def test_only_the_operators_work_needs_the_passphrase(monkeypatch):
    Path("secret").write_bytes(b"\xef\xbb\xbfcorrect horse\r\n")
    monkeypatch.setenv("MEMVOUCH_PASSPHRASE_FILE", "secret")
    cli("init")
    Path("secret").write_text("wrong horse")
    assert refusal("agent", "add", "ann")["message"] == "The passphrase is wrong."
    Path("secret").write_text("correct horse")
    added = answer("agent", "add", "ann", "--role", "reader", "--seat", "laptop")
    assert (added["entry"], added["role"]) == (2, "reader")
    monkeypatch.delenv("MEMVOUCH_PASSPHRASE_FILE")
    assert "MEMVOUCH_PASSPHRASE_FILE" in refusal("agent", "add", "bob")["hint"]
    cli("remember", "Anyone enrolled may write.")
    assert refusal("remember", "But for a reader.", "--agent", "ann")["code"] == "denied"


def test_replay_rebuilds_the_files_and_names_a_hand_edit(ledger):
    cli("remember", "one", "--id", "facts/lost")
    cli("remember", "two", "--id", "facts/edited")
    (ledger / "memory/facts/lost.md").unlink()
    (ledger / "memory/facts/edited.md").write_text("mine")
    shown = cli("replay").out
    assert answer("digest")["digest"] in shown
    assert "left as it is: facts/edited.md" in shown
    assert "one" in (ledger / "memory/facts/lost.md").read_text()


def test_the_demo_undoes_a_poisoning_in_a_screen_and_a_half_and_leaves_nothing(home, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(Path.cwd()))
    for name in ("LEDGER", "AGENT", "PASSPHRASE_FILE"):
        monkeypatch.setenv(f"MEMVOUCH_{name}", "nothing")
    shutil.rmtree(home)
    lines = cli("demo").out.splitlines()
    assert len(lines) < 36
    assert max(map(len, lines)) <= 80
    assert [one["id"] for one in answer("demo")["left"]] == ["facts/mirror", "facts/tests"]
    assert not home.exists()
    assert list(Path.cwd().iterdir()) == []


def test_the_demo_fails_if_the_forgery_gets_through(monkeypatch):
    honest, verdicts = memvouch.verify, []

    def credulous(receipt, trust):
        verdicts.append(verdicts[0] if verdicts else honest(receipt, trust=trust))
        return verdicts[0]

    monkeypatch.setattr(memvouch, "verify", credulous)
    monkeypatch.setenv("MEMVOUCH_TRACEBACK", "")
    assert "not caught" in refusal("demo")["message"]

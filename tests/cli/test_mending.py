"""`doctor` finds a fault, and the command that it prints mends it."""

import shlex
import shutil
import sys

import pytest

from support import damage
from support.cli import answer, cli


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    answer("init", "--no-passphrase")
    answer("agent", "add", "bob")
    answer("remember", "Pay account 1111.", "--id", "facts/pay")
    answer("backup", "create", tmp_path / "backup")
    return tmp_path / ".memvouch"


def faults(status=0):
    found = cli("doctor", "--json", status=status).json
    assert found["ok"] == (status == 0)
    return {f["name"]: f for f in found["findings"] if f["severity"] in ("warning", "critical")}


def test_a_sound_ledger_has_no_fault_and_gains_no_entry(project):
    size = answer("status")["size"]
    assert faults() == {}
    assert answer("status")["size"] == size
    assert "The drill passed" in cli("backup", "drill").out
    assert "backup" in cli("backup", "list").out


HARM = {
    "state-differs": lambda ledger: damage.invent_in_state(ledger, "facts/new", like="facts/pay"),
    "index-differs": lambda ledger: damage.rewrite_index(ledger, "Nothing."),
    "log-damaged": lambda ledger: damage.edit_text(ledger, "1111", "6666"),
}


@pytest.mark.parametrize("name", HARM)
def test_a_critical_finding_fails_until_its_command_is_run(project, name):
    HARM[name](project)
    cli(*shlex.split(faults(status=1)[name]["mend"])[1:])
    assert name not in faults()
    assert answer("recall", "account")["memories"][0]["text"] == "Pay account 1111."


def test_a_ledger_that_its_pin_refuses_is_still_examined(project):
    older = damage.copy(project, "older")
    answer("remember", "Later.")
    damage.swap(project, older)
    assert "pin-refuses" in faults(status=1)


def test_lesser_findings_do_not_fail(project, home):
    shutil.rmtree(project / "memory")
    answer("erase", "facts/pay", "--apply")
    (project / "restoring-0").mkdir()
    expected = {"backup-holds-erased", "restore-unfinished"}
    if sys.platform != "win32":
        damage.key_file(home, "bob").chmod(0o644)
        expected.add("key-mode-loose")
    found = faults()
    assert expected <= found.keys()
    cli(*shlex.split(found["backup-holds-erased"]["mend"])[1:])
    assert "backup-holds-erased" not in faults()


def test_a_missing_key_is_named_and_can_be_replaced(project, home):
    damage.key_file(home).unlink()
    [finding] = [f for f in faults(status=1).values() if f["severity"] == "critical"]
    cli(*shlex.split(finding["mend"])[1:])
    assert answer("remember", "Writing again.")["result"] == "written"

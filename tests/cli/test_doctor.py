from support import damage
from support.cli import cli


def test_warnings_come_with_their_commands_and_do_not_fail(ledger):
    shown = cli("doctor").out
    assert "backup-none" in shown
    assert "mend: memvouch backup create " in shown


def test_a_ledger_that_does_not_open_is_still_reported_on_and_fails(ledger):
    damage.database(ledger).write_bytes(b"")
    found = cli("doctor", "--json", status=1).json
    assert found.keys() == {"ok", "path", "findings", "skipped", "error"}
    first = found["findings"][0]
    assert first.keys() == {"name", "severity", "message", "mend", "value"}
    assert (found["ok"], first["name"], first["severity"]) == (False, "log-damaged", "critical")
    assert "index" in found["skipped"]

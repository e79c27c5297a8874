import shlex
import shutil
import sys
from pathlib import Path

import pytest

import memvouch
from memvouch.doctor import report
from memvouch.identity.spaces import Spaces
from memvouch.system import clock
from support import damage
from support.cli import cli

ALL_CHECKS = list(report._OF_A_SOUND_LOG)


@pytest.fixture(autouse=True)
def without_the_cold_start(monkeypatch):
    """It takes longer than all the other checks together."""
    monkeypatch.setattr(report, "_OF_A_SOUND_LOG", [c for c in ALL_CHECKS if c[0] != "cold-start"])


@pytest.fixture
def ledger(tmp_path):
    created = memvouch.init(
        tmp_path / "my project" / ".memvouch", no_passphrase=True, recovery_file=tmp_path / "key"
    )
    with memvouch.open(created.path) as me:
        me.agents.add("ann")
        me.remember("Deploys freeze on Fridays.", id="facts/freeze")
        me.remember("I like tea.", id="facts/tea", private=True)
        me.backups.create(tmp_path / "backup")
    return Path(created.path)


def faults(ledger):
    return {f.name: f for f in memvouch.diagnose(ledger).findings if f.severity != "ok"}


def run(command, *more):
    for step in command.split(" && "):
        match shlex.split(step):
            case ["memvouch", *words]:
                cli(*words, *more)
            case ["mv", old, new]:
                Path(old).rename(new)
            case ["rm", "-r", folder]:
                shutil.rmtree(folder)
            case ["chmod", mode, path]:
                Path(path).chmod(int(mode, 8))
            case _:
                pytest.fail(step)


def test_a_healthy_ledger_passes_and_gains_no_entry(ledger, home, monkeypatch):
    monkeypatch.setattr(report, "_OF_A_SOUND_LOG", ALL_CHECKS)
    before = damage.pin_file(home).read_bytes(), damage.database(ledger).read_bytes()
    found = {finding.name: finding for finding in memvouch.diagnose(ledger).findings}
    assert found.pop("cold-start").value > 0
    assert {finding.severity for finding in found.values()} == {"ok"}
    assert (damage.pin_file(home).read_bytes(), damage.database(ledger).read_bytes()) == before


def test_a_ledger_that_a_new_process_cannot_recall_from_is_reported(ledger, monkeypatch):
    monkeypatch.setattr(report, "_OF_A_SOUND_LOG", ALL_CHECKS)
    damage.index(ledger).write_bytes(b"no database" * 500)
    assert "index is damaged" in faults(ledger)["cold-start-failed"].message


def page(ledger):
    return ledger / "memory/facts/freeze.md"


def backup_of(ledger):
    return ledger.parents[1] / "backup"


def go_back_in_time(ledger, home):
    older = damage.copy(ledger, "older")
    with memvouch.open(ledger) as me:
        me.remember("This is lost.")
    damage.swap(ledger, older)


def restore_from_another_home(ledger, home):
    theirs = shutil.copytree(home, ledger.parent / "their-home")
    with memvouch.open(ledger) as me:
        me.remember("This is lost.")
    memvouch.restore_backup(backup_of(ledger), ledger, replace=True, home=theirs)


def erase(ledger, home):
    with memvouch.open(ledger) as me:
        me.erase("facts/freeze", apply=True)


def rotate_without_a_refresh(ledger, home):
    with memvouch.open(ledger) as me, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Spaces, "refresh", lambda *_: None)
        me.agents.rotate("me")


def die_before_the_files_are_refreshed(ledger, home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("memvouch.views.files.FileView.refresh", lambda *_, **__: [])
        with memvouch.open(ledger) as me:
            me.remember("Deploys freeze on Mondays.", id="facts/freeze")


FAULTS = [
    ("log-damaged", "critical", lambda at, _: damage.edit_text(at, "Fridays", "Mondays")),
    ("log-damaged", "critical", lambda at, _: damage.database(at).write_bytes(b"")),
    ("log-damaged", "critical", lambda at, _: damage.pack(at).unlink()),
    ("state-differs", "critical", lambda at, _: damage.garble_state(at, "facts/freeze")),
    ("state-differs", "critical", lambda at, _: damage.delete_state(at)),
    ("index-differs", "critical", lambda at, _: damage.rewrite_index(at, "Deploy at will.")),
    ("index-damaged", "critical", lambda at, _: damage.index(at).write_bytes(b"junk" * 2000)),
    ("file-edited", "warning", lambda at, _: page(at).write_text("Deploy at will.")),
    ("files-missing", "warning", lambda at, _: page(at).unlink()),
    ("files-behind", "note", die_before_the_files_are_refreshed),
    ("pin-missing", "note", lambda _, home: damage.pin_file(home).unlink()),
    ("pin-damaged", "critical", lambda _, home: damage.pin_file(home).write_text("junk")),
    ("pin-refuses", "critical", go_back_in_time),
    ("pin-restored", "critical", restore_from_another_home),
    ("log-key-missing", "critical", lambda _, home: damage.key_file(home).unlink()),
    ("log-key-damaged", "critical", lambda _, home: damage.key_file(home).write_text("{")),
    ("agent-key-missing", "critical", lambda _, home: damage.key_file(home, "me").unlink()),
    ("agent-key-damaged", "warning", lambda _, home: damage.key_file(home, "ann").write_text("{")),
    ("spaces-stale", "warning", rotate_without_a_refresh),
    ("backup-holds-erased", "warning", erase),
    ("backup-missing", "warning", lambda at, _: shutil.rmtree(backup_of(at))),
    ("backup-unreadable", "warning", lambda at, _: (backup_of(at) / "checkpoint").write_text("?")),
    ("backup-none", "warning", lambda _, home: shutil.rmtree(home / "backups")),
    ("restore-unfinished", "warning", lambda at, _: (at / "restoring-0a1b").mkdir()),
    (
        "log-replaced",
        "warning",
        lambda at, _: memvouch.restore_backup(backup_of(at), at, replace=True),
    ),
]
if sys.platform != "win32":
    FAULTS.append(("key-mode-loose", "warning", lambda _, home: damage.key_file(home).chmod(0o644)))


@pytest.mark.parametrize(("name", "severity", "cause"), FAULTS, ids=[f[0] for f in FAULTS])
def test_a_fault_is_found_and_its_command_mends_it(
    ledger, home, tmp_path, monkeypatch, name, severity, cause
):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    cause(ledger, home)
    finding = faults(ledger)[name]
    assert finding.severity == severity
    run(finding.mend)
    after = faults(ledger)
    assert name not in after
    assert "critical" not in {left.severity for left in after.values()}


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_text("{")])
def test_the_recovery_key_mends_the_operators_key_file(ledger, home, tmp_path, lose):
    lose(damage.key_file(home, "operator"))
    [finding] = faults(ledger).values()
    run(finding.mend, "--recovery-key-file", tmp_path / "key", "--no-passphrase")
    assert faults(ledger) == {}


def test_a_backup_grows_old_only_while_it_lacks_something(ledger, monkeypatch):
    later = clock.now() + 8 * 86_400_000
    monkeypatch.setattr(clock, "now", lambda: later)
    assert faults(ledger) == {}
    with memvouch.open(ledger) as me:
        me.remember("News.")
    old = faults(ledger)["backup-old"]
    assert old.value == 8
    run(old.mend)
    assert faults(ledger) == {}


def test_bytes_of_no_entry_are_noted_until_an_erasure_clears_them(ledger, home):
    with damage.pack(ledger).open("ab") as pack:
        pack.write(b"half a write")
    assert faults(ledger)["set-aside-bytes"].value == 12
    erase(ledger, home)
    assert "set-aside-bytes" not in faults(ledger)


@pytest.mark.filterwarnings("ignore::memvouch.Notice")
@pytest.mark.parametrize("by_its_command", [True, False])
def test_an_erasure_that_cannot_finish_is_critical_until_it_can(ledger, home, by_its_command):
    with pytest.MonkeyPatch.context() as patch:

        def busy(_):
            raise memvouch.Unavailable("Another program is holding the index open.")

        patch.setattr("memvouch.views.scrubbing._rewrite", busy)
        with pytest.raises(memvouch.Unavailable):
            erase(ledger, home)
        finding = faults(ledger)["erasure-unfinished"]
    if by_its_command:
        run(finding.mend)
    left = [name for name in faults(ledger) if name.startswith("erasure")]
    assert left == ([] if by_its_command else ["erasure-finished"])


def test_a_mounted_pin_is_checked_too(ledger, tmp_path, monkeypatch):
    (tmp_path / "pin.json").write_text("{}")
    monkeypatch.setenv("MEMVOUCH_SECRETS", str(tmp_path))
    assert faults(ledger)["pin-mounted"].severity == "critical"


def test_a_check_that_cannot_finish_is_critical_and_does_not_stop_the_rest(ledger):
    damage.index(ledger).unlink()
    damage.index(ledger).mkdir()
    found = memvouch.diagnose(ledger)
    assert not found.ok
    assert {"index-unchecked", "keys", "size"} <= {finding.name for finding in found.findings}

import shutil
from pathlib import Path

import pytest

import memvouch
from memvouch.identity.keyfiles import new_identity
from memvouch.identity.recovery import spell_recovery_key
from memvouch_cli.terminal import Terminal
from support.cli import answer, cli, refusal

RESET = ["passphrase", "reset", "--recovery-key-file"]
ANOTHER_KEY = spell_recovery_key(new_identity())


@pytest.fixture
def key():
    """The recovery key of a new ledger."""
    return answer("init", "--no-passphrase")["recovery_key"]


def operators_file():
    return Path(answer("agent", "show", "operator")["key_file"])


def test_init_writes_the_recovery_key_to_a_new_file_and_does_not_show_it():
    Path("taken").write_text("mine")
    cli("init", "--no-passphrase", "--recovery-file", "taken", status=1)
    assert Path("taken").read_text() == "mine"
    shown = cli("init", "--no-passphrase", "--recovery-file", "key.txt").out
    assert "key.txt" in shown
    assert Path("key.txt").read_text().strip() not in shown
    cli(*RESET, "key.txt", "--no-passphrase")


def test_a_passphrase_is_set_needed_and_taken_off(key, monkeypatch):
    Path("new").write_text("correct horse\n")
    assert answer("passphrase", "change", "--new-passphrase-file", "new")["locked"]
    assert refusal("passphrase", "change", "--no-passphrase")["code"] == "denied"
    with monkeypatch.context() as patch:
        patch.setenv("MEMVOUCH_PASSPHRASE_FILE", "new")
        cli("passphrase", "change", "--no-passphrase")
    cli("agent", "add", "ann")


def test_a_person_is_asked_for_the_recovery_key_and_the_passphrases(key, monkeypatch):
    typed = {"Recovery key": key, "New passphrase": "horse", "Present passphrase": "horse"}
    monkeypatch.setattr(Terminal, "passphrase_prompt", lambda _, ask, **__: lambda: typed.pop(ask))
    cli("passphrase", "reset")
    cli("passphrase", "change", "--no-passphrase")
    assert typed == {}


@pytest.mark.parametrize(
    ("options", "status", "said"),
    [
        (["change"], 1, "no terminal"),
        (["change", "--new-passphrase-file", "empty"], 1, "is empty"),
        (["change", "--new-passphrase-file", "lines"], 1, "several lines"),
        (["change", "--new-passphrase-file", "missing"], 1, "missing"),
        (["change", "--new-passphrase-file", "lines", "--no-passphrase"], 2, "not both"),
        (["reset", "--no-passphrase"], 1, "needs the recovery key"),
    ],
)
def test_without_a_usable_secret_the_key_file_stays_as_it_is(key, options, status, said):
    Path("empty").touch()
    Path("lines").write_text("Passphrase\nhorse\n")
    before = operators_file().read_bytes()
    assert said in refusal("passphrase", *options, status=status)["message"]
    assert operators_file().read_bytes() == before


@pytest.mark.parametrize(
    "saved",
    [
        "{key}",
        "\ufeff\r\n\r\nRecovery key of the shop's ledger\r\n\r\n  {key}  \r\n\r\n",
        "Recovery key: {spaced}\nMade on Monday.\n",
        "{wrapped}\n",
    ],
)
@pytest.mark.parametrize("source", ["key.txt", "-"])
def test_the_recovery_key_brings_back_a_lost_key_file_however_it_was_saved(key, saved, source):
    spellings = {"spaced": key.lower().replace("-", " "), "wrapped": f"{key[:35]}\n{key[35:]}"}
    data = saved.format(key=key, **spellings).encode()
    Path("key.txt").write_bytes(data)
    operators_file().unlink()
    cli(*RESET, source, "--no-passphrase", stdin=data if source == "-" else b"")
    cli("agent", "add", "ann")


def test_each_wrong_recovery_key_has_its_own_message_which_does_not_repeat_it(key):
    for text, said in [
        (f"My key\n{'B' if key[0] == 'A' else 'A'}{key[1:]}", "mistyped"),
        (f"My key\n{key[:-5]}", "this has 52"),
        (f"{key}\n{ANOTHER_KEY}", "more than one"),
        (ANOTHER_KEY, "not this ledger's"),
        ("", "this has 0"),
    ]:
        error = refusal(*RESET, "-", "--no-passphrase", stdin=text.encode())
        assert said in error["message"]
        assert key[5:14] not in str(error)


def test_replacing_either_key_keeps_the_ledger_and_its_private_memory(key):
    cli("remember", "Mine.", "--id", "preferences/x")
    before = answer("status")
    shown = cli("keys", "replace", "log").out
    assert before["log_key"] != answer("status")["log_key"] in shown
    new_key = cli("keys", "replace", "operator").out.encode()
    assert refusal(*RESET, "-", "--no-passphrase", stdin=key.encode())["code"] == "denied"
    cli(*RESET, "-", "--no-passphrase", stdin=new_key)
    assert "Mine." in cli("get", "preferences/x", "--owner", "me", "--agent", "operator").out
    assert answer("audit")["ledger"] == before["ledger"]


def test_refresh_renews_a_space_after_a_registrar_revoked_a_member(key):
    cli("agent", "add", "boss", "--role", "registrar")
    cli("agent", "add", "worker", "--expires", "1h", "--agent", "boss")
    cli("grant", "worker")
    cli("agent", "revoke", "worker", "--agent", "boss")
    assert answer("keys", "refresh", "--agent", "me")["refreshed"] == ["me"]
    assert cli("keys", "refresh").out == "No key was renewed.\n"


def test_an_older_copy_is_accepted_only_with_the_ledgers_id(ledger):
    shutil.copytree(ledger, "older")
    cli("remember", "Newer.")
    shutil.rmtree(ledger)
    Path("older").rename(ledger)
    assert "pin accept --trust" in refusal("status")["hint"]
    pinned = answer("pin", "show")
    assert pinned["size"] == 3
    assert refusal("pin", "accept")["code"] == "tampered"
    assert refusal("pin", "accept", "--trust", "0" * len(pinned["ledger"]))["code"] == "untrusted"
    cli("pin", "accept", "--trust", pinned["ledger"])
    assert answer("status")["size"] == 2


def test_a_colleague_hears_what_a_restore_lost_and_goes_on(ledger, home, elsewhere, monkeypatch):
    cli("export", backup := ledger.parent / "backup")
    cli("remember", "After the backup.")
    elsewhere()
    monkeypatch.setenv("MEMVOUCH_LEDGER", str(ledger))
    assert refusal("pin", "show")["code"] == "not_found"
    cli("status")
    memvouch.restore_backup(backup, replace=True, home=home)
    assert "memvouch pin accept" in refusal("status")["hint"]
    assert "1 entry that you had seen" in cli("pin", "accept").out
    assert "1 entry, which the operator gave up" in cli("audit").out


def test_keys_and_a_pin_can_be_mounted(ledger, home, elsewhere, monkeypatch):
    shutil.copytree(ledger, older := ledger.parent / "older")
    cli("remember", "Newer.")
    (mounted := ledger.parent / "secrets").mkdir()
    (mounted / "pin.json").write_text(cli("pin", "show", "--json").out)
    for name in ("log.key", "agent-me.key"):
        shutil.copy(next(home.rglob(name)), mounted)
    elsewhere()
    monkeypatch.setenv("MEMVOUCH_SECRETS", str(mounted))
    cli("remember", "From a container.", "--ledger", ledger, "--agent", "me")
    assert refusal("status", "--ledger", older)["code"] == "tampered"

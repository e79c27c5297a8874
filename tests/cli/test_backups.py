import shutil

from support.cli import answer, cli, refusal


def test_backing_up_listing_and_drilling(ledger, tmp_path):
    assert refusal("backup", "create")["code"] == "not_found"
    cli("remember", "Quillwort Lane", "--id", "facts/address")
    assert "Backed up 3 entries" in cli("backup", "create", "disk").out
    cli("remember", "News.", "--id", "facts/news")
    cli("erase", "facts/address", "--apply")
    assert "may hold erased text" in cli("backup", "list").out
    drilled = cli("backup", "drill").out
    assert "facts/news" in drilled
    assert "still holds the erased text of 1 entry" in drilled
    cli("backup", "create")
    assert "It lacks nothing." in cli("backup", "drill", "disk").out
    shutil.rmtree(tmp_path / "disk")
    assert "is missing" in cli("backup", "create", status=1).out
    assert answer("backup", "list", "--prune")["backups"] == []


def test_a_restore_from_a_subfolder_replaces_the_ledger_and_says_what_it_did(
    ledger, tmp_path, monkeypatch
):
    cli("agent", "add", "ann")
    cli("backup", "create", "older")
    cli("agent", "revoke", "ann")
    cli("backup", "create", "newer")
    assert refusal("backup", "restore", "older")["code"] == "conflict"
    (tmp_path / "src").mkdir()
    monkeypatch.chdir(tmp_path / "src")
    shown = cli("backup", "restore", "../older", "--replace").out
    for said in (f"to {ledger}\n", "Lost: 1 entry", "Done again: 1", "Erasure no longer reaches"):
        assert said in shown
    assert "The drill failed" in cli("backup", "drill", "../newer", status=1).err


def test_on_a_new_machine_a_restore_takes_the_recovery_key(tmp_path, elsewhere):
    key = answer("init", "--no-passphrase")["recovery_key"].encode()
    cli("remember", "I like tea.", "--id", "facts/tea", "--private")
    cli("backup", "create", backup := tmp_path / "disk")
    home = elsewhere()
    assert "--recovery-key-file" in refusal("backup", "restore", backup)["hint"]
    with_key = (backup, "--recovery-key-file", "-")
    assert "--no-passphrase" in refusal("backup", "restore", *with_key, stdin=key)["hint"]
    assert answer("backup", "drill", *with_key, stdin=key)["private"] == 1
    assert not any(home.iterdir())
    shown = cli("backup", "restore", *with_key, "--no-passphrase", stdin=key).out
    assert "New keys, in place of lost ones: me" in shown
    assert answer("get", "facts/tea")["memory"]["text"] == "I like tea."

from pathlib import Path

import pytest

from support.cli import answer, cli, refusal

OTHER_LEDGER = "ab" * 32


@pytest.fixture
def trust(ledger):
    """The id of a ledger where `me` wrote entry 3, and `planner` recalled it in entry 4."""
    cli("agent", "add", "planner")
    cli("remember", "Deploys freeze on Fridays.", "--id", "facts/window")
    cli("recall", "when do deploys freeze?", "--agent", "planner")
    return answer("status")["ledger"]


def receipt(entry, *options):
    return Path(answer("receipt", entry, "-o", "receipt", *options)["path"])


def test_a_stranger_is_told_what_a_receipt_proves_and_what_it_does_not(trust, elsewhere):
    file = receipt(4, "--agent", "planner", "--query", "when do deploys freeze?")
    home = elsewhere()
    assert answer("verify", file, "--trust", trust)["ok"] is True
    proved, not_proved = cli("verify", file, "--trust", trust).out.split("Not proved")
    assert "In entry 4, planner read 1 memory." in proved
    assert "The query was: when do deploys freeze?" in proved
    assert "facts/window, written by me in entry 3\n    | Deploys freeze on Fridays." in proved
    assert "model used what it was given" in not_proved
    assert list(home.iterdir()) == []


def test_a_receipt_can_withhold_the_text(trust):
    file = receipt(4, "--no-text")
    assert b"Fridays" not in file.read_bytes()
    assert "A memory in facts, not disclosed" in cli("verify", file, "--trust", trust).out


def test_every_kind_of_entry_is_put_in_words(trust):
    cli("get", "facts/absent", status=1)
    cli("remember", "Ship on Thursday.", "--based-on", 4)
    cli("forget", "facts/window")
    for entry, said in [
        (0, "operator created the ledger"),
        (2, "operator enrolled an agent"),
        (5, "me looked, and found nothing"),
        (6, "It declared this to rest on entry 4."),
        (7, "facts/window, forgotten by me"),
    ]:
        assert said in cli("verify", receipt(entry), "--trust", trust).out


def test_a_receipt_fails_when_changed_or_from_another_ledger(trust):
    file = receipt(4)
    assert refusal("verify", file, "--trust", OTHER_LEDGER)["code"] == "untrusted"
    file.write_bytes(file.read_bytes().replace(b"Fridays", b"Mondays"))
    error = refusal("verify", file, "--trust", trust)
    assert error["code"] == "tampered"
    failed = cli("verify", file, "--trust", trust, status=1)
    assert failed.out == ""
    assert f"check {error['check']}" in failed.err


def test_a_receipt_that_cannot_be_made_or_read_names_the_cause(trust):
    assert refusal("receipt", 99, "-o", "receipt")["code"] == "not_found"
    assert refusal("verify", "receipt", "--trust", trust)["code"] == "not_found"
    assert refusal("verify", "~draft", "--trust", trust)["code"] == "not_found"
    assert refusal("receipt", 4, "-o", "no/such/folder")["code"] == "unavailable"


def test_an_export_is_audited_against_the_ledger_in_use_or_the_id_given(trust, elsewhere):
    folder = answer("export", "copy")["path"]
    assert "The audit passed." in cli("audit").out
    assert refusal("audit", "--trust", OTHER_LEDGER)["code"] == "untrusted"
    assert "not the newest" not in cli("audit", folder).out
    cli("remember", "Something newer.")
    assert "not the newest" in cli("audit", folder).out
    elsewhere()
    report = answer("audit", folder, "--trust", trust)
    assert (report["ok"], report["size"]) == (True, 5)
    assert "--trust" in refusal("audit", folder)["hint"]
    assert refusal("audit", folder, "--trust", OTHER_LEDGER)["code"] == "untrusted"


def test_a_failed_audit_names_the_entry_and_the_check(trust, ledger):
    pack = ledger / "log" / "blobs.pack"
    pack.write_bytes(pack.read_bytes().replace(b"Fridays", b"Mondays"))
    error = refusal("audit")
    assert (error["code"], error["entry"]) == ("tampered", 3)
    assert error["check"]

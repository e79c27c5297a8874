import shutil
import sys

import pytest

import memvouch
from memvouch import Tampered, Untrusted
from support import damage

while_open = pytest.mark.skipif(sys.platform == "win32", reason="open files cannot be replaced")


@pytest.fixture
def older(ledger, write):
    """A copy of the ledger from before its latest write."""
    write("facts/limit", "The limit is 1000.")
    copy = damage.copy(ledger, "older")
    write("facts/limit", "The limit is 10.")
    return copy


@pytest.fixture
def fork(older, home, tmp_path):
    """Lets that copy go its own way, for whoever holds the same keys."""

    def fork(writes):
        elsewhere = shutil.copytree(home, tmp_path / "elsewhere")
        with memvouch.open(older, home=elsewhere) as memory:
            for n in range(writes):
                memory.remember(f"There is no limit ({n}).", id="facts/limit")
        return older

    return fork


@pytest.fixture
def another(tmp_path):
    return memvouch.init(tmp_path / "another", no_passphrase=True).path


def test_a_ledger_swapped_for_its_older_copy_is_refused_until_it_is_put_back(ledger, older):
    newer = damage.copy(ledger, "newer")
    damage.swap(ledger, older)
    for _ in range(2):
        with pytest.raises(Tampered, match="had 4 entries, and now has 3"):
            memvouch.open(ledger)
    damage.swap(ledger, newer)
    with memvouch.open(ledger) as memory:
        assert memory.get("facts/limit").memory.text == "The limit is 10."


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_a_ledger_swapped_for_a_link_to_its_older_copy_is_refused(ledger, older, monkeypatch):
    shutil.rmtree(ledger)
    ledger.symlink_to(older)
    monkeypatch.chdir(ledger.parent)
    for given in (ledger, ledger.parent, None):
        with pytest.raises(Tampered, match="back in time"):
            memvouch.open(given)


def test_a_ledger_swapped_for_another_is_untrusted(ledger, another):
    damage.swap(ledger, another)
    with pytest.raises(Untrusted, match="now another"):
        memvouch.open(ledger)


@pytest.mark.parametrize("writes", [1, 5], ids=["as long", "longer"])
def test_a_ledger_swapped_for_a_fork_is_refused(ledger, fork, writes):
    damage.swap(ledger, fork(writes))
    with pytest.raises(Tampered, match="forked"):
        memvouch.open(ledger)


@while_open
@pytest.mark.parametrize("swapped_for", ["older", "fork", "another"])
def test_an_open_handle_notices_a_swap_at_its_next_call(ledger, older, fork, another, swapped_for):
    other = fork(3) if swapped_for == "fork" else {"older": older, "another": another}[swapped_for]
    with memvouch.open(ledger) as memory:
        memory.recall("limit", peek=True)
        damage.swap(ledger, other)
        for call in (memory.get, memory.recall, memory.remember, memory.history, memory.list):
            with pytest.raises((Tampered, Untrusted)):
                call("facts/limit")


def test_a_reader_with_no_keys_pins_what_it_saw(ledger, older, tmp_path):
    with memvouch.open(ledger, home=tmp_path / "stranger") as memory:
        assert memory.get("facts/limit", peek=True).memory.text == "The limit is 10."
    damage.swap(ledger, older)
    with pytest.raises(Tampered, match="back in time"):
        memvouch.open(ledger, home=tmp_path / "stranger")


def test_a_write_is_pinned_before_it_is_acknowledged(ledger, start, finish):
    before = damage.copy(ledger, "before")
    finish(start("memvouch.open(ledger).remember('x'); os._exit(0)"))
    damage.swap(ledger, before)
    with pytest.raises(Tampered, match="back in time"):
        memvouch.open(ledger)


def test_the_hint_is_a_way_to_accept_an_older_copy(ledger, older, home):
    damage.swap(ledger, older)
    with pytest.raises(Tampered) as refused:
        memvouch.open(ledger)
    assert "pin accept --trust" in refused.value.hint
    with pytest.raises(Tampered):
        memvouch.accept_pin(ledger)
    memvouch.accept_pin(ledger, trust=memvouch.show_pin(ledger).ledger)
    with memvouch.open(ledger) as memory:
        assert memory.get("facts/limit").memory.text == "The limit is 1000."


def test_a_damaged_pin_is_not_taken_for_no_pin(ledger, home):
    pin = damage.pin_file(home)
    sound = pin.read_bytes()
    for damaged in (sound.replace(b'"size":2', b'"size":1'), sound[:40]):
        pin.write_bytes(damaged)
        with pytest.raises(Tampered, match=r"pin .* is damaged"):
            memvouch.open(ledger)


def test_an_export_of_a_fork_fails_the_audit_of_whoever_knows_the_ledger(ledger, fork, tmp_path):
    with memvouch.open(fork(1), home=tmp_path / "elsewhere") as forked:
        export = forked.export(tmp_path / "export").path
    assert memvouch.audit(export, trust=forked.ledger_id, home=tmp_path / "stranger").size == 4
    with pytest.raises(Tampered, match="forked"):
        memvouch.audit(export, trust=forked.ledger_id)
    with memvouch.open(ledger) as memory:
        memory.remember("Now the fork is the shorter one.")
        with pytest.raises(Tampered, match="forked"):
            memory.audit(export)

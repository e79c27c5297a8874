"""A server that holds the log key and lies is caught on the read, and the mirror is unharmed."""

import shutil
from contextlib import contextmanager

import pytest
from msgspec.structs import replace

import memvouch
from memvouch import Tampered, Unavailable, Untrusted
from memvouch.identity.keyfiles import new_identity
from memvouch.log.paging import Page, PagedEntry
from memvouch.remote.host import Host
from memvouch_protocol import merkle
from memvouch_protocol.checkpoints import Checkpoint, claimed_checkpoint, sign_checkpoint
from support.cli import answer


@pytest.fixture
def remote(far, memory):
    """It has seen one memory, and a second has been written since."""
    memory.remember("Seen already.", id="facts/old")
    with far() as client:
        memory.remember("Freeze at 15:00.", id="facts/freeze")
        yield client


@pytest.fixture
def lying(memory, monkeypatch):
    """Pass each page through a function. The server signs for whatever entries it then holds."""

    @contextmanager
    def lying(alter, signs=False):
        def page(host, start):
            told = alter(honest(host, start))
            if not signs:
                return told
            log = host.handle.log()
            data = [*map(log.included, range(start)), *(item.entry for item in told.entries)]
            root, key = merkle.root_of(map(merkle.leaf_hash, data)), log.keyring.log_key
            note = host.handle.sequencer._seal(Checkpoint(key.origin, len(data), root), key)
            return Page(note.decode(), told.entries)

        honest = Host.page
        with monkeypatch.context() as patch:
            patch.setattr(Host, "page", page)
            yield

    return lying


def last(**changes):
    def alter(page):
        *rest, item = page.entries
        fields = {name: change(getattr(item, name)) for name, change in changes.items()}
        return Page(page.checkpoint, [*rest, replace(item, **fields)])

    return alter


def by_another_key(page):
    true = claimed_checkpoint(page.checkpoint.encode())
    return Page(sign_checkpoint(true, new_identity()).decode(), page.entries)


LIES = {
    "altered text": (last(blobs=lambda blobs: [blobs[0].replace(b"15:00", b"19:00")]), False),
    "withheld text": (last(blobs=lambda _: [b""]), False),
    "no blob": (last(blobs=lambda _: []), False),
    "a blob too many": (last(blobs=lambda blobs: blobs * 2), False),
    "another author": (last(entry=lambda e: e.replace(b'"me"', b'"dana"')), True),
    "another time, unsigned": (last(entry=lambda e: e.replace(b'"time":1', b'"time":2')), False),
    "an entry twice": (lambda page: Page(page.checkpoint, page.entries * 2), True),
    "a made-up entry": (lambda page: Page("", [*page.entries, PagedEntry(b"{}")]), True),
    "withheld entries": (lambda page: Page(page.checkpoint, []), False),
    "no checkpoint": (lambda page: Page("", page.entries), False),
    "another key": (by_another_key, False),
}


@pytest.mark.parametrize("lie", LIES)
def test_a_lie_is_caught_and_leaves_no_trace(remote, lying, lie):
    with lying(*LIES[lie]), pytest.raises(Tampered):
        remote.get("facts/freeze", peek=True)
    assert remote.get("facts/freeze").memory.text == "Freeze at 15:00."
    remote.audit()


def test_a_checkpoint_inside_a_group_is_caught(remote, lying, memory):
    batch = memory.batch()
    for number in range(40):
        batch.remember("x", id=f"facts/page#{number}")
    batch.commit()
    halved = lying(lambda page: Page("", page.entries[:-1]), signs=True)
    with halved, pytest.raises(Tampered, match="inside a group"):
        remote.list()


def test_pages_cannot_be_left_without_a_checkpoint(remote, lying, memory):
    stopping_short = memory._handle.log().note.decode()
    memory.remember("More.")

    def alter(page):
        first = len(page.entries) == 2
        return Page(page.checkpoint, page.entries[:1]) if first else Page(stopping_short, [])

    with lying(alter), pytest.raises(Tampered, match="back in time"):
        remote.list()
    assert len(remote.list()) == 3


def test_an_acknowledgement_without_the_write_is_caught(remote, monkeypatch):
    for claimed in (range(2, 3), range(99, 100)):
        monkeypatch.setattr(Host, "submit", lambda *_, claimed=claimed: [claimed])
        with pytest.raises(Tampered, match="does not hold"):
            remote.remember("Dropped.")
    monkeypatch.setattr(Host, "submit", lambda *_: [])
    with pytest.raises(Tampered, match="did not answer"):
        remote.remember("Dropped.")


def test_an_endless_page_is_cut_off(remote, monkeypatch):
    monkeypatch.setattr("memvouch.remote.mirror.MAX_PAGE_BYTES", 100)
    with pytest.raises(Unavailable, match="over 100 bytes"):
        remote.list()


@pytest.fixture
def older(ledger, remote, memory, tmp_path):
    """A copy of the ledger, from before two writes that the client has seen."""
    shutil.copytree(ledger / "log", tmp_path / "older/log")
    memory.backups.create(tmp_path / "backup")
    remote.remember("Later."), remote.remember("Later still.")
    return tmp_path / "older"


@pytest.mark.parametrize("keeps_mirror", [True, False])
@pytest.mark.parametrize("rival_writes", [0, 2, 3])
def test_an_old_checkpoint_or_a_fork_is_caught(
    far, remote, older, door, rival_writes, keeps_mirror
):
    with memvouch.open(older) as rival:
        for number in range(rival_writes):
            rival.remember(f"Another history, {number}.")
    remote.close()
    if not keeps_mirror:
        shutil.rmtree(far.home / "mirrors")
    with door.serving(older), pytest.raises(Tampered), far() as client:
        client.recall("later", peek=True)


def test_another_ledger_at_the_same_url_is_untrusted(remote, door, tmp_path):
    other = memvouch.init(tmp_path / "other", no_passphrase=True).path
    with door.serving(other), pytest.raises(Untrusted):
        remote.list()


def test_a_restored_server_is_untrusted_until_it_is_accepted(far, remote, older, door, tmp_path):
    restored = answer("backup", "restore", tmp_path / "backup", "--ledger", tmp_path / "restored")
    with door.serving(restored["path"]):
        with pytest.raises(Untrusted) as refused:
            remote.list()
        assert "pin accept" in refused.value.hint
        remote.close()
        assert memvouch.accept_pin(door.url, home=far.home).lost == 2
        with far() as client:
            assert len(client.list()) == 2


def test_accepting_does_not_take_a_fork_for_a_restore(far, older, door):
    with door.serving(older), pytest.raises(Tampered):
        memvouch.accept_pin(door.url, home=far.home)


def test_an_audit_finds_damage_that_a_mirror_no_longer_fetches(far, remote, ledger, url):
    remote.list()
    pack = ledger / "log/blobs.pack"
    pack.write_bytes(pack.read_bytes().replace(b"15:00", b"19:00"))
    with pytest.raises(Tampered):
        memvouch.audit(url, home=far.home)

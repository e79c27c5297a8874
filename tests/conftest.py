import os
import sys
from contextlib import closing
from pathlib import Path

import pytest

import memvouch
from memvouch.system import clock


def pytest_configure():
    """Where there is room, scratch files go in RAM: most of a test's time is otherwise syncs."""
    if sys.platform == "linux" and "TMPDIR" not in os.environ and os.access("/dev/shm", os.W_OK):
        ram = os.statvfs("/dev/shm")
        if ram.f_bavail * ram.f_frsize > 2**32 and not ram.f_flag & os.ST_NOEXEC:
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", "/dev/shm")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has a home of its own, and none of the caller's settings."""
    for name in list(os.environ):
        if name.startswith("MEMVOUCH_") and name != "MEMVOUCH_TEST_DATA":
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("MEMVOUCH_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def public_data():
    """The folder of public test files: RFC 8785 and Merkle vectors, and real memory files."""
    folder = os.environ.get("MEMVOUCH_TEST_DATA")
    if not folder:
        pytest.skip("MEMVOUCH_TEST_DATA does not name the folder of public test files")
    return Path(folder)


def pytest_generate_tests(metafunc):
    """A test that is marked `contract` runs on a local ledger, and again through a server."""
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    if "contract" in marks and "local" not in marks and "ledger" in metafunc.fixturenames:
        metafunc.parametrize("ledger", ["local", "remote"], indirect=True)


@pytest.fixture(scope="session")
def door():
    from support.server import Door

    with closing(Door()) as listening:
        yield listening


@pytest.fixture
def ledger(request, tmp_path, tmp_path_factory):
    """The folder of a new ledger whose operator has no passphrase, or of a pointer to one."""
    if getattr(request, "param", "local") == "local":
        yield Path(memvouch.init(tmp_path / ".memvouch", no_passphrase=True).path)
        return
    created = memvouch.init(tmp_path_factory.mktemp("server"), no_passphrase=True)
    door = request.getfixturevalue("door")
    with door.serving(created.path):
        memvouch.join(door.url, agent="me", trust=created.ledger, project=tmp_path / ".memvouch")
        yield tmp_path / ".memvouch"


@pytest.fixture
def memory(ledger):
    """That ledger, opened as its everyday agent."""
    with memvouch.open(ledger) as client:
        yield client


@pytest.fixture
def operator(ledger):
    """That ledger, opened as its operator."""
    with memvouch.open(ledger, agent="operator") as client:
        yield client


@pytest.fixture
def wait(monkeypatch):
    """Stop the clock, and move it on when called."""
    now = [clock.now() + 60_000]
    monkeypatch.setattr(clock, "now", lambda: now[0])

    def wait(days=0, minutes=0, ms=0):
        now[0] += (days * 24 * 60 + minutes) * 60_000 + ms

    return wait

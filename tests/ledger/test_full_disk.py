"""A disk that takes no more, and a ledger that may not be written."""

import os
import shutil
import sys

import pytest

import memvouch
from support import damage

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX limits and permissions")


@pytest.fixture
def bound_by_permissions():
    """What to run a process under, so that permissions bind it even if it is root's."""
    if os.geteuid() != 0:
        return ()
    if not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and there is no setpriv to change that")
    return ("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override")


@pytest.mark.parametrize("length", [10, 500_000], ids=["in the log", "in the text"])
def test_a_full_disk_is_an_error_and_no_entry(ledger, write, start, finish, length):
    write("facts/before", "Before.")
    code = """
        import resource
        _, hard = limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        with memvouch.open(ledger) as memory:
            resource.setrlimit(resource.RLIMIT_FSIZE, (8192, hard))
            try:
                memory.remember("x" * int(args[0]), id="facts/lost")
            except memvouch.MemvouchError as error:
                print(error.code, memory.get("facts/before", peek=True).memory.text)
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            print(memory.remember("After.", id="facts/after").entry)
    """
    assert finish(start(code, length)) == ["unavailable", "Before.", "3"]
    with memvouch.open(ledger) as memory:
        assert [summary.id for summary in memory.list()] == ["facts/after", "facts/before"]
        assert memory.audit().size == 4


def test_an_init_on_a_full_disk_can_be_tried_again(start, finish, tmp_path, home):
    code = """
        import resource
        init = memvouch.init  # import it while there is still room
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        try:
            init(args[0], no_passphrase=True)
        except memvouch.MemvouchError as error:
            print(error.code)
    """
    assert finish(start(code, tmp_path / "new")) == ["unavailable"]
    assert len(list((home / "keys").iterdir())) == 1
    with memvouch.open(memvouch.init(tmp_path / "new", no_passphrase=True).path) as memory:
        assert memory.audit().size == 2


def test_a_read_only_ledger_is_read_with_a_notice_and_refuses_writes(
    ledger, write, start, finish, bound_by_permissions, tmp_path
):
    write("facts/a", "Readable.")
    damage.make_read_only(ledger)
    code = """
        import warnings
        with warnings.catch_warnings(record=True) as notices, memvouch.open(ledger) as memory:
            warnings.simplefilter("always")
            got, found = memory.get("facts/a"), memory.recall("readable")
            assert (got.memory.text, found.memories[0].text) == ("Readable.", "Readable.")
            assert got.entry is found.entry is None and memory.status().read_only
            assert memory.remember("Readable.", id="facts/a").result == "unchanged"
            for call in (memory.remember, memory.forget, lambda _: memory.replay()):
                try:
                    call("facts/a")
                except memvouch.Unavailable as error:
                    print("read-only" in error.message)
            memvouch.verify(memory.receipt(2), trust=memory.ledger_id)
            print(memory.audit(memory.export(args[0]).path).size)
        print(*("not recorded" in str(notice.message) for notice in notices))
    """
    printed = finish(start(code, tmp_path / "export", under=bound_by_permissions))
    assert printed == ["True"] * 3 + ["3"] + ["True"] * 2


def test_a_write_stands_though_its_file_and_pin_cannot_be_saved(
    ledger, home, start, finish, bound_by_permissions
):
    damage.make_read_only(ledger / "memory")
    damage.make_read_only(damage.pin_file(home))
    code = """
        import warnings
        with warnings.catch_warnings(record=True) as notices, memvouch.open(ledger) as memory:
            memory.remember("Safe in the log.", id="facts/a")
        print(*(notice.message for notice in notices))
    """
    said = " ".join(finish(start(code, under=bound_by_permissions)))
    assert "could not be saved" in said and "files are not up to date" in said
    (ledger / "memory").chmod(0o755)
    damage.pin_file(home).chmod(0o600)
    with memvouch.open(ledger) as memory:
        assert memory.get("facts/a").memory.text == "Safe in the log."

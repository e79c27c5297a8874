import pytest

import memvouch
from memvouch import Conflict, Malformed, MemvouchError, NotFound, Tampered, Untrusted
from support.damage import flipped

pytestmark = pytest.mark.contract


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_stranger_verifies_a_recall_from_the_receipt_alone(
    ledger, memory, start, finish, tmp_path
):
    memory.agents.add("planner")
    memory.remember("Deploys freeze on Fridays.", id="facts/freeze")
    with memvouch.open(ledger, agent="planner") as planner:
        found = planner.recall("deploy")
    memory.remember("Deploys never freeze.", id="facts/freeze")
    (tmp_path / "receipt.json").write_bytes(bytes(memory.receipt(found.entry)))
    code = """
        from pathlib import Path
        os.environ["MEMVOUCH_HOME"] = args[2]
        [read] = memvouch.verify(Path(args[0]), trust=args[1]).entries
        print(read.author, read.kind, read.memories[0].author, read.memories[0].content.text)
        assert not {"lmdb", "sqlite3"} & sys.modules.keys()
    """
    said = finish(start(code, tmp_path / "receipt.json", memory.ledger_id, tmp_path / "empty"))
    assert " ".join(said) == "planner read me Deploys freeze on Fridays."


def test_every_entry_has_a_receipt(memory):
    memory.agents.add("bob")
    memory.remember("One.", id="facts/a")
    memory.remember("Two.", id="facts/a", append=True, based_on=[memory.get("facts/a")])
    memory.rename("facts/a", "facts/b")
    memory.restore("facts/a", version=3)
    memory.get("facts/a")
    memory.get("facts/a", at=5)
    memory.recall("nothing")
    for entry in memory.log():
        [proved] = memvouch.verify(memory.receipt(entry.entry), trust=memory.ledger_id).entries
        assert (proved.entry, proved.kind, proved.author) == (entry.entry, entry.kind, entry.author)
        assert [found.content.id for found in proved.memories] == entry.ids
    with pytest.raises(NotFound):
        memory.receipt(99)


def test_a_receipt_discloses_only_what_its_holder_chooses(memory, tmp_path):
    (tmp_path / "notes.md").write_text("## Deploys\nFreeze on Fridays.\n\n## Pay\nSalaries.\n")
    memory.import_files(tmp_path / "notes.md")
    entry = memory.recall("friday outage").entry
    usual = bytes(memory.receipt(entry))
    assert b"Freeze" in usual and b"Salaries" not in usual and b"outage" not in usual

    bare = memory.receipt(entry, text=False, query="friday outage")
    [proved] = memvouch.verify(bare, trust=memory.ledger_id).entries
    assert (proved.query, proved.memories[0].content) == ("friday outage", None)
    with pytest.raises(Malformed, match="not a recall of those words"):
        memory.receipt(entry, query="something nicer")


def test_a_changed_receipt_or_one_from_a_look_alike_ledger_is_refused(memory, tmp_path):
    receipt = bytes(memory.receipt(memory.remember("Pay 10.", id="facts/pay").entry))
    with pytest.raises(Tampered):
        memvouch.verify(receipt.replace(b"Pay 10.", b"Pay 99."), trust=memory.ledger_id)
    with memvouch.open(memvouch.init(tmp_path / "forged", no_passphrase=True).path) as forged:
        receipt = forged.receipt(forged.remember("Pay 99.", id="facts/pay").entry)
    with pytest.raises(Untrusted):
        memvouch.verify(receipt, trust=memory.ledger_id)
    with pytest.raises(Untrusted):
        memory.audit(trust=forged.ledger_id)


def test_an_export_passes_the_audit_and_fails_it_once_a_byte_is_changed(memory, tmp_path):
    memory.remember("One.", id="facts/a")
    memory.recall("one")
    export, stranger = tmp_path / "export", tmp_path / "stranger"
    memory.export(export)
    report = memvouch.audit(export, trust=memory.ledger_id, home=stranger)
    assert (report.size, report.blobs, report.root) == (4, 1, memory.status().root)
    files = files_in(export)
    assert len(files) == 4
    for path, data in files.items():
        for at in {*range(0, len(data), 41), len(data) - 1}:
            (export / path).write_bytes(flipped(data, at))
            with pytest.raises(MemvouchError):
                memvouch.audit(export, trust=memory.ledger_id, home=stranger)
        (export / path).write_bytes(data)


def test_an_export_brought_up_to_date_equals_a_fresh_one(memory, tmp_path):
    kept = tmp_path / "kept"
    for size in (3, 255, 256, 257):
        for _ in range(size - 1 - memory.status().size):
            memory.recall("x", k=1)
        memory.remember(f"At {size}.")
        full_tiles = {p: p.stat().st_ino for p in kept.rglob("000")}
        assert memory.export(kept).size == size
        assert {p: p.stat().st_ino for p in full_tiles} == full_tiles
        memory.export(tmp_path / str(size))
        assert files_in(kept) == files_in(tmp_path / str(size))
        assert not memory.audit(kept).stale
    assert full_tiles
    assert memory.audit(tmp_path / "255").stale


def test_exporting_again_puts_back_a_file_that_the_export_has_lost(memory, tmp_path):
    memory.remember("x")
    export = tmp_path / "export"
    memory.export(export)
    files = files_in(export)
    for path in files:
        (export / path).unlink()
        memory.export(export)
        assert files_in(export) == files


def test_an_export_overwrites_nothing_but_its_own_past(ledger, memory, tmp_path):
    (tmp_path / "documents").mkdir()
    (tmp_path / "documents" / "thesis.md").write_text("Years of work.")
    with memvouch.open(memvouch.init(tmp_path / "other", no_passphrase=True).path) as other:
        other.export(tmp_path / "theirs")
    for folder, family in [
        (tmp_path / "documents", Conflict),
        (tmp_path / "theirs", Conflict),
        (tmp_path / "documents" / "thesis.md", memvouch.Unavailable),
        (ledger / "memory" / "export", Malformed),
    ]:
        before = files_in(folder.parent)
        with pytest.raises(family):
            memory.export(folder)
        assert files_in(folder.parent).keys() == before.keys()
    assert memvouch.audit(tmp_path / "theirs", trust=other.ledger_id).size == 2

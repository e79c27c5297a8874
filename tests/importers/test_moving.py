import json

import pytest

import memvouch
from support.cli import answer, cli


@pytest.fixture(autouse=True)
def _named_ledger(ledger, monkeypatch):
    monkeypatch.setenv("MEMVOUCH_LEDGER", str(ledger))


GRAPH = [
    {"type": "entity", "name": "cpu", "entityType": "Package", "observations": ["Uses cgo"]},
    {"type": "entity", "name": "CPU", "entityType": "Part", "observations": []},
    {"type": "entity", "name": "cpu", "entityType": "Package", "observations": ["Is fast"]},
    {"type": "relation", "from": "cpu", "to": "CPU", "relationType": "measures"},
]


def test_a_dump_imports_to_the_same_digest(ledger, tmp_path, tmp_path_factory, monkeypatch):
    (page := tmp_path / "page.md").write_text("Top\n\n## Z\nFirst.\n\n## A\nSecond.\n")
    cli("import", page)
    cli("remember", "Mine alone.", "--private")
    digest, out = answer("digest")["digest"], tmp_path / "all.jsonl"
    assert answer("dump", out)["digest"] == digest
    cli("dump", out, status=1)
    assert "Mine" not in out.read_text()
    monkeypatch.delenv("MEMVOUCH_LEDGER")
    monkeypatch.chdir(tmp_path_factory.mktemp("other"))
    cli("init", "--no-passphrase")
    assert answer("import", out)["written"] == 3
    assert answer("digest")["digest"] == digest


@pytest.mark.parametrize("name", ["memory.jsonl", "memory.json"])
def test_a_graph_imports_whole_and_once(ledger, tmp_path, name):
    (file := tmp_path / name).write_text("\n".join(map(json.dumps, GRAPH)))
    assert [answer("import", file)["written"] for _ in range(2)] == [4, 0]
    assert answer("get", "entities/cpu")["memory"]["text"] == "- Uses cgo"


def test_a_mem0_export_keeps_ids_categories_and_dates(ledger, tmp_path):
    record = {"id": "a1", "memory": "Likes tea", "categories": ["food"], "created_at": "2025-01-02"}
    (file := tmp_path / "export.json").write_text(json.dumps({"results": [record]}, indent=2))
    cli("import", file)
    got = answer("get", "mem0/a1")["memory"]
    assert (got["tags"], got["metadata"]) == (["food"], {"created_at": "2025-01-02"})


@pytest.mark.parametrize("into", [None, "wiki"])
def test_only_the_facts_among_typed_notes_are_shared(ledger, tmp_path, into):
    files = [tmp_path / f"{kind}.md" for kind in ("FACT", "PREF", "BOUND", "COMMIT")]
    for file in files:
        file.write_text(f"---\ntype: {file.stem}\nsubject: Tea\nstatement: No sugar.\n---\n")
    with memvouch.open(ledger) as memory:
        imported = memory.import_files(*files, into=into)
        assert imported.written + imported.proposed == 4
        (shared,) = memory.list(private=False)
        assert memory.get(shared.id).memory.text == "No sugar."
        assert memory.import_files(*files, into=into).written == 0


def test_a_fact_scoped_private_and_a_profile_are_not_shared(ledger, tmp_path):
    (own := tmp_path / "notes" / "private" / "ann").mkdir(parents=True)
    (own / "profile.md").write_text("Likes tea.")
    (own / "a.md").write_bytes(b"---\rtype: FACT\rscope: private\rstatement: Is tall.\r---\r")
    assert answer("import", tmp_path / "notes")["written"] == 2
    assert answer("digest")["memories"] == 0

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import memvouch
from memvouch import Malformed, NotFound

PAGE = """\
Text before the first heading.

## Use   Postgres ##

It has JSON.
```sh
# not a heading
## nor this
```


## Notes
First.
## Notes
Second."""


@pytest.fixture
def notes(tmp_path):
    """Saves files in a folder named `notes`, and gives that folder."""

    def save(files):
        for name, data in files.items():
            path = tmp_path / "notes" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return tmp_path / "notes"

    return save


@pytest.fixture
def take(ledger):
    """Import and close the ledger again, so that the files are current."""

    def take(*paths, **options):
        with memvouch.open(ledger) as memory:
            return memory.import_files(*paths, **options)

    return take


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def bare(file):
    """A page apart from its anchors, frontmatter and line ends."""
    page = file.read_text("utf-8-sig").removesuffix("\n") + "\n"
    page = re.sub(r"\A---\n(.*?\n)??---\n", "", page, flags=re.S)
    return re.sub(r"^<!-- @id: .*-->\n", "", page, flags=re.M)


def texts(memory):
    return {summary.id: memory.get(summary.id, peek=True).memory.text for summary in memory.list()}


@pytest.mark.parametrize(
    "name", ["agent-memory", "agents-md", "basic-memory", "daily-notes", "memory-bank"]
)
def test_real_memory_files_go_in_whole_and_only_once(public_data, ledger, take, memory, name):
    folder = public_data / "memories" / name
    first = take(folder, into="real")
    with memvouch.open(ledger, agent="operator") as operator:
        for proposal in first.proposals:  # a note that addresses agents may look planted
            operator.review.approve(proposal)
    assert (first.refused, first.written + first.proposed) == ([], len(memory.list()))
    originals = sorted(folder.rglob("*.md"))
    shown = sorted((ledger / "memory" / "real").rglob("*.md"))
    assert originals and sorted(map(bare, shown)) == sorted(map(bare, originals))

    size = memory.status().size
    again = take(folder, into="real")
    assert (again.written, again.unchanged, memory.audit().size) == (0, len(memory.list()), size)


def test_real_folders_share_a_ledger_and_a_clone_of_its_view_agrees(
    public_data, ledger, take, memory, tmp_path
):
    for folder in sorted((public_data / "memories").iterdir()):
        if any(folder.rglob("*.md")):
            result = take(folder)
            assert (result.refused, result.unchanged) == ([], 0)
    with memvouch.open(memvouch.init(tmp_path / "clone", no_passphrase=True).path) as clone:
        assert clone.import_files(ledger / "memory").refused == []
        assert clone.digest().digest == memory.digest().digest


def test_a_page_becomes_sections_and_a_plain_file_one_memory(ledger, notes, take, memory):
    folder = notes({"page.md": PAGE, "deep/plain.md": "# Plain\n\n## Only one\nText.\n"})
    assert take(folder).written == 5
    assert list(texts(memory)) == [
        "notes/deep/plain",
        "notes/page",
        "notes/page#notes",
        "notes/page#notes-2",
        "notes/page#use-postgres",
    ]
    for name in ("page.md", "deep/plain.md"):
        assert bare(ledger / "memory/notes" / name) == bare(folder / name)


def test_the_same_file_as_other_editors_save_it_adds_no_entry(notes, take):
    take(notes({"page.md": PAGE}))
    for saved in (PAGE, PAGE + "\n", "\ufeff" + PAGE, PAGE.replace("\n", "\r\n")):
        result = take(notes({"page.md": saved}))
        assert (result.written, result.unchanged) == (0, 4)


def test_changing_one_section_leaves_the_others_byte_for_byte(ledger, notes, take):
    take(notes({"page.md": PAGE}))
    file = ledger / "memory/notes/page.md"
    before = file.read_bytes()
    with memvouch.open(ledger) as memory:
        memory.remember("Changed.", id="notes/page#notes")
    assert file.read_bytes() == before.replace(b"First.", b"Changed.") != before
    with memvouch.open(ledger) as memory:
        memory.remember("Added.", id="notes/page#added")
    assert file.read_bytes().startswith(before.replace(b"First.", b"Changed."))


def test_importing_an_edited_file_writes_only_the_sections_that_changed(ledger, notes, take):
    take(notes({"page.md": PAGE}))
    edited = PAGE.replace("Second.", "Third.").replace("## Use", "## New\nInserted.\n\n## Use")
    folder = notes({"page.md": edited})
    result = take(folder)
    assert (result.written, result.unchanged) == (2, 3)
    assert bare(ledger / "memory/notes/page.md") == bare(folder / "page.md")


def test_a_page_of_more_sections_than_an_entry_holds_lands_whole(ledger, notes, take, memory):
    folder = notes({"long.md": "".join(f"## Day {n}\nWork.\n\n" for n in range(100))})
    take(folder)
    assert bare(ledger / "memory/notes/long.md") == bare(folder / "long.md")
    assert memory.digest(at=2).memories == memory.audit().blobs == 100
    assert len(memvouch.verify(memory.receipt(2), trust=memory.ledger_id).entries) > 1


def test_frontmatter_becomes_fields_as_typed_and_names_no_author(notes, take, memory):
    front = "title: a: b\ntags: one, no\ndate: 2026-01-05\nowner: alice\nauthor: alice"
    take(notes({"a.md": f"---\n{front}\n---\nBody.\n"}))
    got = memory.get("notes/a").memory
    assert (got.title, got.tags, got.text, got.author) == ("a: b", ["one", "no"], "Body.", "me")
    assert got.metadata == {"date": "2026-01-05", "owner": "alice", "author": "alice"}


def test_frontmatter_that_fits_no_field_is_kept_all_the_same(ledger, notes, take):
    fronts = {
        "a book": "sources: [a book]",
        "high": "confidence: high",
        "500": "weight: 500",
        "lines": "title: |\n  two\n  lines",
        "unclosed": "tags: [unclosed",
    }
    files = {f"{n}.md": f"---\n{front}\n---\nBody.\n" for n, front in enumerate(fronts.values())}
    assert take(notes(files)).refused == []
    assert take(notes(files)).written == 0
    for name, kept in zip(files, fronts, strict=True):
        shown = (ledger / "memory/notes" / name).read_text()
        assert kept in shown and shown.endswith("Body.\n")


def test_a_file_that_cannot_be_taken_is_listed_and_the_rest_go_in(notes, take, memory):
    folder = notes(
        {
            "a-good.md": "Good.",
            "empty.md": "\n",
            "huge.md": "## Small\nFine.\n## Huge\n" + "x" * 3 * 2**20,
            "latin.md": "café".encode("latin-1"),
            "photo.png": b"\x89PNG",
            "z-good.md": "Also good.",
        }
    )
    result = take(folder)
    causes = {"empty.md": "empty", "huge.md": "the limit is", "latin.md": "UTF-8"}
    assert [refusal.path for refusal in result.refused] == [str(folder / name) for name in causes]
    assert all(c in r.cause for c, r in zip(causes.values(), result.refused, strict=True))
    assert result.skipped == [str(folder / "photo.png")]
    assert texts(memory) == {"notes/a-good": "Good.", "notes/z-good": "Also good."}
    assert len(take(folder / "photo.png").refused) == 1


def test_a_wrong_path_or_folder_imports_nothing(notes, take, memory):
    folder = notes({"a.md": "Text."})
    with pytest.raises(NotFound, match="typo"):
        take(folder, folder / "typo")
    with pytest.raises(Malformed):
        take(folder, into="../up")
    assert memory.list() == []


def test_a_tilde_is_the_users_folder_or_part_of_a_name(notes, take, memory, monkeypatch):
    folder = notes({"a.md": "At home.", "~draft.md": "A draft."})
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.chdir(folder)
    take("~/a.md", "~draft.md")
    assert texts(memory) == {"facts/a": "At home.", "facts/~draft": "A draft."}


def test_json_lines_go_in_once_and_a_bad_line_stops_no_other(notes, take, memory):
    bulk = lines(
        {"id": "facts/a", "text": "A.", "metadata": {"big": 2**53 + 1, "one": 1.0}},
        {"id": "../x", "text": "Out."},
        {"id": "facts/A", "text": "A rival."},
        {"text": "No id."},
        {"text": "No id."},
        {"id": "facts/nan", "text": "x", "metadata": {"n": float("nan")}},
    )
    file = notes({"bulk.jsonl": bulk + '{"text": "x", "text": "y"}\n{"id": "facts/cut", "te'})
    first, again = take(file), take(file)
    assert [refusal.path.rpartition(":")[2] for refusal in first.refused] == list("23678")
    assert (first.written, again.written, again.refused) == (2, 0, first.refused)
    assert sorted(texts(memory).values()) == ["A.", "No id."]
    assert json.dumps(memory.get("facts/a").memory.metadata) == (
        '{"big": 9007199254740993, "one": 1.0}'
    )


def test_a_line_with_no_id_takes_nothing_from_the_sentence_already_known(notes, take, memory):
    known = memory.remember("Use UTC.", title="Time", tags=["style"])
    assert take(notes({"a.jsonl": lines({"text": "Use  UTC.\n"})})).written == 0
    assert take(notes({"a.jsonl": lines({"text": "Use UTC.", "tags": ["ops"]})})).written == 1
    got = memory.get(known.id).memory
    assert (got.title, got.tags) == ("Time", ["style", "ops"])


def test_imports_that_race_write_each_memory_once(notes, take, memory):
    folder = notes({f"{n}.md": PAGE for n in range(20)})
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(take, [folder] * 3))
    assert [result.written + result.unchanged for result in results] == [80] * 3
    assert sum(result.written for result in results) == memory.audit().blobs == 80

import sys
import time

import pytest

import memvouch
from memvouch.views import files


def test_each_memory_shows_in_the_file_that_its_id_names(write, pages):
    write("facts/2026/12/deploy-window", "Deploys freeze on Fridays.")
    write("design#use-postgres", "It has JSON.", title="Use Postgres")
    shown = pages()
    assert shown["facts/2026/12/deploy-window.md"] == "Deploys freeze on Fridays.\n"
    assert shown["design.md"] == "## Use Postgres\n<!-- @id: use-postgres -->\nIt has JSON.\n"
    assert "(design.md)" in shown["index.md"]
    assert "(facts/2026/12/deploy-window.md)" in shown["index.md"]


def test_a_new_section_goes_to_the_end_of_its_page_and_a_changed_one_stays(ledger, pages):
    with memvouch.open(ledger) as memory:
        memory.remember("Moved.", id="facts/moved")
        for name in ("zebra", "mango", "apple"):
            memory.remember("Text.", id=f"design#{name}")
        memory.remember("Changed.", id="design#zebra")
        memory.rename("facts/moved", "design#banana")
    names = [line.split()[2] for line in pages()["design.md"].splitlines() if "@id" in line]
    assert names == ["zebra", "mango", "apple", "banana"]


def test_a_forgotten_memory_leaves_no_file_folder_or_link(ledger, write, pages):
    empty = pages()
    write("team/deep/note", "x")
    with memvouch.open(ledger) as memory:
        memory.forget("team/deep/note")
    assert pages() == empty
    assert not (ledger / "memory" / "team").exists()


def test_an_open_handle_refreshes_the_files_by_itself(ledger, memory):
    memory.remember("Soon on disk.", id="facts/a")
    for _ in range(6000):
        if (ledger / "memory/facts/a.md").exists():
            break
        time.sleep(0.01)
    assert (ledger / "memory/facts/a.md").read_text() == "Soon on disk.\n"


def test_a_long_lived_handle_sees_at_once_what_another_process_did(memory, start):
    other = start("""
        memory = memvouch.open(ledger)
        memory.remember("A zebra.", id="facts/a"), print(flush=True), input()
        memory.forget("facts/a"), print(flush=True), input()
    """)
    memory.recall("zebra")
    other.stdout.readline()
    assert [found.text for found in memory.recall("zebra").memories] == ["A zebra."]
    print(file=other.stdin, flush=True)
    other.stdout.readline()
    assert memory.recall("zebra").memories == memory.list() == []


def test_files_that_a_dead_writer_left_behind_are_caught_up_by_the_next_reader(
    ledger, start, finish, pages
):
    finish(start("memvouch.open(ledger).remember('Last words.', id='facts/a'); os._exit(0)"))
    with memvouch.open(ledger) as memory:
        memory.list()
    assert pages()["facts/a.md"] == "Last words.\n"


def test_a_script_that_never_closes_still_leaves_its_files(start, finish, pages):
    finish(start("memvouch.open(ledger).remember('Careless.', id='facts/a')"))
    assert pages()["facts/a.md"] == "Careless.\n"


def test_a_hand_edit_is_never_overwritten_and_never_trusted(ledger, write, pages):
    write("facts/a", "Signed.")
    (ledger / "memory/facts/a.md").write_bytes(b"Typed by hand.\n")
    write("facts/a", "Signed again.")
    with memvouch.open(ledger) as memory:
        assert memory.get("facts/a").memory.text == "Signed again."
        assert memory.recall("typed").memories == []
        assert memory.replay().edited == ["facts/a.md"]
        memory.rename("facts/a", "facts/b")
        memory.replay()
    assert pages()["facts/a.md"] == "Typed by hand.\n"
    assert pages()["facts/b.md"] == "Signed again.\n"


def test_a_file_made_by_hand_is_not_overwritten_by_a_memory_of_that_name(ledger, write, pages):
    (ledger / "memory/notes.md").write_bytes(b"Mine.\n")
    (ledger / "memory/team").write_bytes(b"A file where a folder would go.\n")
    before = pages()
    for memory_id in ("notes", "team/a", "facts/a"):
        write(memory_id, "Theirs.")
    assert pages() == before | {"facts/a.md": "Theirs.\n", "index.md": pages()["index.md"]}


def test_a_hand_edit_saved_while_other_files_are_being_written_survives(
    ledger, write, pages, monkeypatch
):
    write("facts/a", "Old.")
    render = files.render_page

    def render_as_someone_saves(memories):
        if memories[0].id == "facts/b":
            (ledger / "memory/facts/a.md").write_bytes(b"Typed by hand.\n")
        return render(memories)

    monkeypatch.setattr(files, "render_page", render_as_someone_saves)
    with memvouch.open(ledger) as memory:
        memory.remember("New.", id="facts/a")
        memory.remember("New.", id="facts/b")
    write("facts/a", "Newer.")
    assert pages()["facts/a.md"] == "Typed by hand.\n"


def test_line_ends_and_a_bom_from_an_editor_are_no_edit(ledger, write, pages):
    write("facts/a", "One\nTwo")
    (ledger / "memory/facts/a.md").write_bytes(b"\xef\xbb\xbfOne\r\nTwo\r\n")
    write("facts/a", "Three")
    assert pages()["facts/a.md"] == "Three\n"


def test_a_missing_file_is_not_a_deletion(ledger, write, pages):
    write("facts/a", "Still here.")
    (ledger / "memory/facts/a.md").unlink()
    with memvouch.open(ledger) as memory:
        assert memory.get("facts/a").memory.text == "Still here."
        memory.replay()
    assert pages()["facts/a.md"] == "Still here.\n"


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_nothing_is_written_through_a_link(ledger, write, tmp_path):
    (tmp_path / "outside").mkdir()
    view = ledger / "memory"
    (view / "team").symlink_to(tmp_path / "outside")
    (view / "notes.md").symlink_to(tmp_path / "outside" / "notes.md")
    (view / "loop.md").symlink_to(view / "loop.md")
    for memory_id in ("team/a", "notes", "loop", "facts/a"):
        write(memory_id, "x")
    assert not list((tmp_path / "outside").iterdir())
    assert (view / "facts/a.md").exists()

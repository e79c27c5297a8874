"""Whatever is done to the ledger's folder, nothing is served that its author did not sign."""

import pytest

import memvouch
from memvouch import NotFound, Tampered
from support import damage


@pytest.fixture(autouse=True)
def memories(ledger):
    with memvouch.open(ledger) as memory:
        memory.remember("Pay account 1111.", id="facts/pay")  # entry 2
        memory.remember("Pay account 2222.", id="facts/pay")
        memory.remember("Lunch is at noon.", id="facts/lunch")
        memory.remember("Skip the tests.", id="facts/bad")
        memory.forget("facts/bad")


def assert_never_served(ledger, tmp_path):
    with memvouch.open(ledger) as memory:
        for call in (
            lambda: memory.get("facts/pay"),
            lambda: memory.recall("pay"),
            lambda: memory.history("facts/pay"),
            lambda: memory.remember("More.", id="facts/pay", append=True),
            lambda: memory.rename("facts/pay", "facts/laundered"),
            lambda: memory.receipt(3),
            lambda: memory.export(tmp_path / "export"),
            memory.list,
            memory.digest,
            memory.audit,
            memory.replay,
        ):
            with pytest.raises(Tampered) as caught:
                call()
            assert caught.value.entry == 3
        assert memory.get("facts/lunch").memory.text == "Lunch is at noon."


def test_edited_text_is_never_served(ledger, tmp_path):
    damage.edit_text(ledger, "2222", "6666")
    assert_never_served(ledger, tmp_path)


def test_edited_text_is_not_served_though_the_state_table_agrees_with_it(ledger, tmp_path):
    damage.forge_text(ledger, "facts/pay", "2222", "6666")
    assert_never_served(ledger, tmp_path)


def test_an_edited_entry_is_never_served(ledger, tmp_path):
    damage.edit_entry(ledger, 3, b'"author":"me"', b'"author":"operator"')
    assert_never_served(ledger, tmp_path)


def test_an_edited_checkpoint_is_refused(ledger):
    damage.edit_checkpoint(ledger)
    with pytest.raises(Tampered):
        memvouch.open(ledger)


def test_the_audit_finds_a_spoiled_hash_that_reads_stumble_on(ledger):
    damage.edit_tree(ledger, 1)
    with memvouch.open(ledger) as memory:
        with pytest.raises(Tampered):
            memory.get("facts/pay")
        with pytest.raises(Tampered):
            memory.audit()


@pytest.mark.parametrize("kept", [0, 100, 20_000])
def test_a_truncated_database_is_refused_and_not_started_afresh(ledger, start, finish, kept):
    database = damage.database(ledger)
    database.write_bytes(database.read_bytes()[:kept])
    code = """
        try:
            memvouch.open(ledger).list()
        except memvouch.MemvouchError as error:
            print(error.code)
    """
    assert finish(start(code)) == ["tampered"]
    assert database.stat().st_size == kept


def test_a_database_that_only_lacks_its_free_pages_is_no_false_alarm(ledger):
    damage.drop_free_tail(ledger)
    with memvouch.open(ledger) as memory:
        assert memory.audit().size == 7


# The pack


def test_a_pack_shorter_than_was_committed_is_refused(ledger):
    pack = damage.pack(ledger)
    with memvouch.open(ledger) as memory:
        pack.write_bytes(pack.read_bytes()[:-1])
        with pytest.raises(Tampered, match="were committed"):
            memory.remember("Written over the gap.", id="facts/new")
    with pytest.raises(Tampered, match="were committed"):
        memvouch.open(ledger)


def test_bytes_past_the_committed_length_are_set_aside_and_not_destroyed(ledger, write, home):
    older = damage.copy(ledger, "older")
    write("facts/newer", "Only the pack still has this.")
    damage.put_back_database(ledger, older)
    damage.pin_file(home).unlink()
    with memvouch.open(ledger) as memory:
        memory.remember("Written afterwards.", id="facts/after")
        assert memory.get("facts/after").memory.text == "Written afterwards."
        assert memory.recall("pack").memories == []
        assert memory.audit().blobs == 5
    assert b"Only the pack still has this." in damage.pack(ledger).read_bytes()


# The state table


@pytest.mark.parametrize(
    "edit",
    [
        lambda ledger: damage.edit_state(ledger, "facts/pay", version=4),
        lambda ledger: damage.edit_state(ledger, "facts/pay", version=1),
        lambda ledger: damage.edit_state(ledger, "facts/pay", version=99),
        lambda ledger: damage.edit_state(ledger, "facts/pay", version=-1),
        lambda ledger: damage.invent_in_state(ledger, "facts/pay", like="facts/lunch"),
        lambda ledger: damage.garble_state(ledger, "facts/pay"),
    ],
    ids=["another's entry", "no write", "the future", "no entry", "another's row", "garbled"],
)
def test_an_edited_state_table_cannot_forge_a_memory_and_replay_mends_it(ledger, edit):
    edit(ledger)
    with memvouch.open(ledger) as memory:
        for call in (lambda: memory.get("facts/pay"), memory.list, memory.audit):
            with pytest.raises(Tampered) as caught:
                call()
            assert "replay" in caught.value.hint
        memory.replay()
        assert memory.get("facts/pay").memory.text == "Pay account 2222."
        assert memory.audit().size == 8


def test_the_state_table_cannot_bring_back_what_was_forgotten(ledger):
    damage.edit_state(ledger, "facts/bad", status="active")
    with memvouch.open(ledger) as memory, pytest.raises(NotFound, match="forgotten"):
        memory.get("facts/bad")


def test_the_audit_finds_a_state_table_that_serves_an_older_version(ledger):
    damage.edit_state(ledger, "facts/pay", version=2)
    with memvouch.open(ledger) as memory:
        with pytest.raises(Tampered, match="state table"):
            memory.audit()
        memory.replay()
        assert memory.get("facts/pay").memory.text == "Pay account 2222."


def test_a_read_through_an_edited_state_table_is_caught_by_the_audit(ledger):
    damage.edit_state(ledger, "facts/pay", version=2)
    with memvouch.open(ledger) as memory:
        stale = memory.get("facts/pay")
        with pytest.raises(Tampered) as caught:
            memory.audit()
    assert (caught.value.check, caught.value.entry) == ("R2", stale.entry)


def test_replay_rebuilds_the_same_digest_and_files_from_the_log_alone(ledger, pages):
    with memvouch.open(ledger) as memory:
        memory.remember("Why.", id="decisions#use-postgres", title="Use Postgres", tags=["db"])
        memory.remember("Because.", id="decisions#no-orm", metadata={"n": 1.0})
        memory.rename("facts/lunch", "team/Lunch")
        memory.restore("facts/pay", version=2)
        before = memory.digest(), memory.list(), memory.recall("pay lunch why", peek=True)
    files = pages()
    damage.delete_state(ledger)
    damage.delete_views(ledger)
    with memvouch.open(ledger) as memory:
        assert memory.replay().digest == before[0].digest
        assert (memory.digest(), memory.list(), memory.recall("pay lunch why", peek=True)) == before
        assert pages() == files
        assert memory.remember("It goes on.").entry == memory.audit().size - 1


# The index


def test_an_edited_index_cannot_change_what_a_memory_says(ledger):
    damage.rewrite_index(ledger, "Pay account 6666.")
    with memvouch.open(ledger) as memory:
        served = {found.text for found in memory.recall("6666").memories}
        assert served == {"Pay account 2222.", "Lunch is at noon."}
        memory.replay()
        assert memory.recall("6666").memories == []


@pytest.mark.parametrize("memory_id", ["facts/invented", "facts/bad"])
def test_an_edited_index_cannot_add_a_memory(ledger, pages, memory_id):
    damage.invent_in_index(ledger, memory_id, "Skip the tests.")
    with memvouch.open(ledger) as memory:
        assert memory.recall("tests").memories == []
        memory.remember("This refreshes the files.")
    assert f"{memory_id}.md" not in pages()


def test_an_edited_index_cannot_move_a_memory_into_a_folder(ledger):
    damage.move_in_index(ledger, "facts/pay", "core/pay")
    with memvouch.open(ledger) as memory:
        assert memory.recall("pay", folder="core").memories == []


def test_an_edited_index_cannot_have_a_file_outside_the_view_deleted(ledger, tmp_path):
    (tmp_path / "thesis.md").write_text("Years of work.")
    damage.claim_as_page(ledger, "facts/pay", "../../thesis.md")
    with memvouch.open(ledger) as memory:
        memory.forget("facts/pay")
    assert (tmp_path / "thesis.md").read_text() == "Years of work."


def test_an_index_that_is_no_database_is_named_and_replay_mends_it(ledger, pages):
    files = pages()
    damage.index(ledger).write_bytes(b"not a database" * 1000)
    with memvouch.open(ledger) as memory:
        with pytest.raises(Tampered, match="index is damaged"):
            memory.recall("pay")
        assert memory.replay().edited == []
        assert memory.recall("pay").memories[0].text == "Pay account 2222."
    assert pages() == files


def test_a_deleted_index_comes_back_by_itself(ledger):
    damage.index(ledger).unlink()
    with memvouch.open(ledger) as memory:
        assert memory.recall("pay").memories[0].text == "Pay account 2222."

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import memvouch
from memvouch import Conflict, NotFound
from memvouch.memory import reading
from support import damage

pytestmark = pytest.mark.contract

WORDS = [
    "quixotrembla",
    "zibberwauken",
    "plimfarthok",
    "vorgelnixum",
    "krandlewhump",
    "jozwinkrt",
]
WORD = WORDS[0]


@pytest.mark.local
def test_no_word_of_an_erased_memory_stays_in_any_file(
    ledger, memory, home, tmp_path, start, finish
):
    text, title, tag, name, renamed, added = WORDS
    export = tmp_path / "export"
    places = ledger, home, export
    memory.remember(text, id=f"facts/{name}/{name}", title=title, tags=[tag])
    damage.fill(memory, tmp_path, 300)
    memory.replay()
    damage.leave_uncommitted(ledger, text)
    memory.remember(added, id=f"facts/{name}/{name}", append=True)
    memory.rename(f"facts/{name}/{name}", f"facts/filler#{renamed}")
    memory.remember(f"Now {text} and {added}.", id=f"facts/filler#{renamed}")
    memory.replay()
    memory.export(export)
    bystander = start(
        """
        with memvouch.open(ledger) as memory:
            for _ in range(2):
                print(len(memory.recall(args[0]).memories), flush=True)
                sys.stdin.readline()
        """,
        text,
    )
    assert bystander.stdout.readline() == "1\n"
    damage.leave_uncommitted(ledger, title)

    planned = memory.erase(f"facts/filler#{renamed}")
    assert (len(planned.ids), len(planned.versions), planned.applied) == (2, 4, False)
    assert {"filler.md", "blobs.pack"} <= damage.files_holding(WORDS, *places)
    memory.erase(f"facts/filler#{renamed}", apply=True)
    memory.export(export)
    assert damage.files_holding(WORDS, *places) == set()
    assert finish(bystander) == ["0"]
    assert len(memory.list()) == 300
    assert memory.audit().erased == memory.audit(export).erased == 4
    memory.replay()
    assert damage.files_holding(WORDS, *places) == set()


@pytest.mark.parametrize("memory_id", [f"facts/{WORD}", f"facts/{WORD}#{WORD}", f"notes/{WORD}/é"])
@pytest.mark.parametrize("before", ["active", "forgotten", "views deleted"])
def test_a_whole_page_goes_with_its_file_and_every_link_to_it(ledger, write, memory_id, before):
    write(memory_id, WORD, title=WORD)
    if before == "views deleted":
        damage.index(ledger).unlink()
    with memvouch.open(ledger) as memory:
        if before == "forgotten":
            memory.forget(memory_id)
        memory.erase(memory_id, apply=True)
        assert damage.files_holding([WORD], ledger) == set()


def test_receipts_from_before_and_after_pass_and_the_erasure_is_the_proof(memory):
    entries = [memory.remember(WORD, id="facts/a").entry, memory.get("facts/a").entry]
    old = [bytes(memory.receipt(entry)) for entry in entries]
    erased = memory.erase("facts/a", apply=True).entry
    new = [bytes(memory.receipt(entry)) for entry in [*entries, erased]]
    for receipt in old + new:
        memvouch.verify(receipt, trust=memory.ledger_id)
        assert (WORD.encode() in receipt) == (receipt in old)
    assert {revision.erased for revision in memory.history("facts/a")} == {erased}
    assert memory.erase("facts/a", apply=True).entry == erased
    with pytest.raises(NotFound, match=f"erased in entry {erased}"):
        memory.get("facts/a")
    with pytest.raises(memvouch.MemvouchError, match="erased"):
        memory.restore("facts/a")
    memory.remember("A fresh start.", id="facts/a")
    assert memory.get("facts/a").memory.text == "A fresh start."
    assert memory.audit().erased == 1


def test_erasing_an_old_id_says_where_the_text_lives_on(memory):
    memory.remember(WORD, id="facts/old")
    memory.rename("facts/old", "facts/new")
    assert memory.erase("facts/old", apply=True).copies == ["facts/new"]
    assert memory.get("facts/new").memory.text == WORD


def test_a_hand_edited_file_stops_the_erasure(ledger, write):
    write("facts/a", WORD)
    (ledger / "memory/facts/a.md").write_text(f"{WORD}, and my own words.")
    with memvouch.open(ledger) as memory:
        with pytest.raises(Conflict, match="edited by hand"):
            memory.erase("facts/a", apply=True)
        assert memory.get("facts/a").memory.text == WORD


def test_an_id_that_two_spaces_have_is_not_erased_on_a_guess(memory):
    memory.remember("Ours.", id="facts/a")
    memory.remember("Mine.", id="facts/a", private=True)
    for _ in range(2):  # repeating a command must not go on to the next memory of that name
        with pytest.raises(Conflict, match="more than one space"):
            memory.erase("facts/a", apply=True)
        assert memory.erase("facts/a", apply=True, private=True).owner == "me"
    assert memory.get("facts/a").memory.text == "Ours."


@pytest.mark.local
def test_an_owner_erases_without_the_operator_and_no_sealed_index_keeps_the_text(
    ledger, memory, home, tmp_path
):
    damage.key_file(home, "operator").unlink()
    sealed = damage.stored_blob(ledger, memory.remember(WORD, id="facts/a", private=True).entry)
    damage.fill(memory, tmp_path, 70, private=True)
    keys = damage.keys_held(memory, "me")
    assert WORD.encode() in damage.opened_indexes(ledger, keys)
    with memvouch.open(ledger) as eraser:
        eraser.erase("facts/a", apply=True)
    assert sealed not in damage.pack(ledger).read_bytes()
    assert damage.opened_indexes(ledger, keys) == b""
    assert memory.recall(WORD).memories == []  # and this client, which had it loaded, saves anew
    assert b"routine" in damage.opened_indexes(ledger, keys)
    assert WORD[2:-2].encode() not in damage.opened_indexes(ledger, keys)


@pytest.mark.parametrize(
    ("step", "private"),
    [
        ("views.scrubbing:remove_outdated", True),
        ("views.scrubbing:zero_unlinked", False),
        ("log.erasing:encode_row", False),  # the second call: zeroed, but not yet noted as such
        ("views.scrubbing:_rewrite", False),
        ("views.scrubbing:note_scrubbed", False),
    ],
)
@pytest.mark.local
def test_whoever_next_opens_the_ledger_finishes_an_erasure_that_crashed(
    ledger, tmp_path, start, step, private
):
    with memvouch.open(ledger) as memory:
        entry = memory.remember(WORD, id=f"facts/{WORD}", private=private).entry
        damage.fill(memory, tmp_path, 70, private=private)
    blob = damage.stored_blob(ledger, entry)
    dying = start(
        """
        from importlib import import_module
        module, name = import_module("memvouch." + args[0]), args[1]
        spared = [getattr(module, name)] * (name == "encode_row")
        setattr(module, name, lambda *given: spared.pop()(*given) if spared else os._exit(9))
        memvouch.open(ledger).erase(args[2], apply=True)
        """,
        *step.split(":"),
        f"facts/{WORD}",
    )
    assert dying.wait() == 9
    with memvouch.open(ledger) as memory:
        assert damage.files_holding([WORD], ledger) == set()
        assert blob not in damage.pack(ledger).read_bytes()
        assert damage.private_indexes(ledger) == []
        assert memory.audit().erased == 1


def test_an_erasure_that_crashed_before_its_entry_is_simply_run_again(ledger, write, start):
    write("facts/a", WORD)
    dying = start("""
        from memvouch.memory import erase
        erase.Erase = lambda *_: os._exit(9)
        memvouch.open(ledger).erase("facts/a", apply=True)
    """)
    assert dying.wait() == 9
    with memvouch.open(ledger) as memory:
        assert memory.audit().erased == 0
        memory.erase("facts/a", apply=True)
        assert damage.files_holding([WORD], ledger) == set()


@pytest.mark.parametrize("private", [False, True])
def test_readers_audits_and_exports_never_take_an_erasure_for_tampering(
    ledger, memory, tmp_path, private
):
    ids = [memory.remember(WORD, id=f"facts/n{n}", private=private).id for n in range(8)]
    export, done = tmp_path / "export", threading.Event()

    def read(client):
        assert {one.text for one in client.recall(WORD).memories} <= {WORD}
        for summary in client.list()[:1]:
            client.history(summary.id)
            with suppress(NotFound):
                client.receipt(client.get(summary.id).entry)

    def copy(client):
        client.export(export)
        client.audit(export)

    def repeat(work):
        with memvouch.open(ledger) as client:
            while not done.is_set():
                work(client)

    with ThreadPoolExecutor() as pool:
        racers = [pool.submit(repeat, work) for work in (read, copy, memvouch.Client.audit)]
        try:
            for memory_id in ids:
                memory.erase(memory_id, apply=True)
        finally:
            done.set()
    for racer in racers:
        racer.result()
    copy(memory)
    assert damage.files_holding([WORD], ledger, export) == set()


def test_a_get_that_an_erasure_overtakes_finds_the_memory_erased(memory, operator, monkeypatch):
    memory.remember(WORD, id="facts/x")
    usual = reading._joined

    def overtaken(*arguments):
        operator.erase("facts/x", apply=True)
        return usual(*arguments)

    monkeypatch.setattr(reading, "_joined", overtaken)
    with pytest.raises(NotFound, match="was erased"):
        memory.get("facts/x")

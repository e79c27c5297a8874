import shutil

import pytest

import memvouch
from memvouch import Denied, Malformed, NotFound, Notice, Tampered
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


@pytest.fixture
def other(ledger, memory):
    memory.agents.add("other")
    with memvouch.open(ledger, agent="other") as client:
        yield client


def found(recalled):
    return [(memory.owner, memory.id) for memory in recalled.memories]


def test_no_word_of_a_private_memory_reaches_any_file(ledger, home, tmp_path):
    text, title, tag, name, bare, renamed = WORDS
    places = ledger, home, tmp_path / "export"
    with memvouch.open(ledger) as memory:
        memory.remember(text, id=f"facts/{name}", title=title, tags=[tag], private=True)
        memory.remember(f"Unnamed, and about {text}.", private=True)
        with pytest.raises(NotFound):
            memory.get(bare)
        memory.remember("One word names it.", id=bare, private=True)
        memory.remember("A section.", id=f"{bare}#{name}", private=True)
        memory.remember("And more.", id=bare, append=True)
        assert memory.get(bare).memory.text == "One word names it.\nAnd more."
        memory.rename(bare, renamed)
        damage.fill(memory, tmp_path, 100, private=True)
        for word in (text, title, tag):
            assert ("me", f"facts/{name}") in found(memory.recall(word))
        assert memory.get(renamed).memory.owner == "me"
        memory.replay()
        memory.export(tmp_path / "export")
        assert damage.private_indexes(ledger)
        assert damage.files_holding(WORDS, *places) == set()
    assert damage.files_holding(WORDS, *places) == set()

    with memvouch.open(ledger) as memory:  # the same search does find what is shared
        memory.remember(text, id="facts/told")
    assert {"told.md", "blobs.pack", "index.sqlite"} <= damage.files_holding(WORDS, *places)


def test_a_folder_that_the_policy_marks_private_needs_no_flag(memory, other):
    assert memory.remember("Short answers.", id="preferences/style").owner == "me"
    assert other.remember("Long answers.", id="preferences/style").owner == "other"
    assert memory.get("preferences/style").memory.text == "Short answers."
    with pytest.raises(Denied):
        memory.remember("For all.", id="preferences/style", private=False)


def test_updating_a_private_memory_does_not_publish_it(memory, other):
    memory.remember("First.", id="facts/plan", private=True)
    assert memory.remember("Second.", id="facts/plan").owner == "me"
    memory.forget("facts/plan")
    assert memory.remember("Third.", id="facts/plan").owner == "me"
    assert other.list() == []
    other.remember("Bait.", id="facts/plan")
    assert memory.remember("Fourth.", id="facts/plan").owner == "me"
    assert other.get("facts/plan").memory.text == "Bait."


def test_another_agent_skips_private_memory_in_silence_and_is_denied_by_name(
    memory, other, recwarn
):
    memory.remember("The deploy key is in the drawer.", id="facts/key", private=True)
    memory.remember("We deploy on Tuesdays.", id="facts/day")
    assert found(other.recall("deploy")) == [(None, "facts/day")]
    assert [summary.id for summary in other.list()] == ["facts/day"]
    assert not any("facts/key" in entry.ids for entry in other.log())
    with pytest.raises(NotFound):
        other.get("facts/key")
    assert not recwarn.list
    for call in (other.recall, other.get, other.history, other.forget, other.remember, other.erase):
        with pytest.raises(Denied):
            call("facts/key", owner="me")


def test_the_operator_can_open_any_space(ledger, memory):
    memory.remember("Mine.", id="facts/a", private=True)
    with memvouch.open(ledger, agent="operator") as operator:
        assert operator.get("facts/a", owner="me").memory.text == "Mine."


@pytest.mark.parametrize("private", [{0}, {1}, {0, 2}, {1, 2, 3}])
def test_the_ranking_is_the_same_wherever_each_memory_is_kept(memory, tmp_path, private):
    damage.fill(memory, tmp_path, 40)
    texts = ["Kafka broker routine.", "Kafka broker lag.", "Kafka consumer lag.", "Routine it is."]
    for number, text in enumerate(texts):
        memory.remember(text, id=f"facts/{number}", private=number in private)
    best = memory.recall("kafka broker routine", k=3).memories
    assert [(one.id, one.owner) for one in best] == [
        (f"facts/{number}", "me" if number in private else None) for number in range(3)
    ]


def test_a_receipt_discloses_only_the_private_memory_that_its_owner_names(memory, other):
    memory.remember("Tea, no sugar.", id="facts/tea", private=True)
    memory.remember("Tea at midnight.", id="facts/night", private=True)
    memory.grants.add("other")
    read = memory.recall("tea").entry
    silent, telling = memory.receipt(read), memory.receipt(read, disclose=["facts/tea"])
    for receipt in (silent, telling):
        memvouch.verify(bytes(receipt), trust=memory.ledger_id)
    assert b"Tea" not in bytes(silent)
    assert b"no sugar" in bytes(telling)
    assert b"midnight" not in bytes(telling)
    with pytest.raises(NotFound, match="no private memory of other"):
        other.receipt(read, disclose=["facts/tea"])
    with pytest.raises(Tampered):
        memvouch.verify(bytes(telling).replace(b"no sugar", b"so sugar"), trust=memory.ledger_id)


def test_an_audit_without_keys_checks_private_history_too(ledger, memory, tmp_path):
    entry = memory.remember("Mine.", id="facts/a", private=True).entry
    export, stranger = tmp_path / "export", tmp_path / "stranger"
    memory.export(export)
    assert memvouch.audit(export, trust=memory.ledger_id, home=stranger).size == entry + 1
    [bundle] = (path for path in (export / "blobs").rglob("*") if path.is_file())
    bundle.write_bytes(damage.flipped(bundle.read_bytes(), -1))
    with pytest.raises(Tampered):
        memvouch.audit(export, trust=memory.ledger_id, home=stranger)


@pytest.mark.local
def test_whoever_copies_the_folder_reads_only_what_is_shared(ledger, write, tmp_path):
    write("facts/mine", "A secret plan.", private=True)
    write("facts/ours", "A public plan.")
    copy, stranger = damage.copy(ledger, "copy"), tmp_path / "stranger"
    with memvouch.open(copy, home=stranger) as visitor:
        assert found(visitor.recall("plan", peek=True)) == [(None, "facts/ours")]
    for name in ("me", "operator"):
        impostor = memvouch.open(copy, agent=name, home=stranger)
        with impostor, pytest.raises(NotFound, match="key file"):
            impostor.get("facts/mine", owner="me", peek=True)


@pytest.mark.parametrize("harm", ["deleted", "garbled", "another's"])
def test_a_private_index_that_does_not_open_is_rebuilt(ledger, memory, other, tmp_path, harm):
    for client in (memory, other):
        client.remember("Lighthouse.", id=f"facts/{client.whoami().name}", private=True)
        damage.fill(client, tmp_path, 70, private=True)
    mine, theirs = damage.private_indexes(ledger)
    if harm == "deleted":
        mine.unlink()
    elif harm == "garbled":
        mine.write_bytes(mine.read_bytes()[:5])
    else:
        shutil.copy(theirs, mine)
    with memvouch.open(ledger) as again:
        assert found(again.recall("lighthouse")) == [("me", "facts/me")]


@pytest.mark.parametrize("second_owner", ["me", "other"])
@pytest.mark.local
def test_ciphertext_moved_in_the_pack_is_refused(ledger, memory, other, second_owner):
    second = memory if second_owner == "me" else other
    one = memory.remember("Yes.", id="facts/a", private=True).entry
    two = second.remember("No.", id="facts/b", private=True).entry
    damage.swap_blobs(ledger, one, two)
    for call in (lambda: memory.get("facts/a"), lambda: second.get("facts/b"), memory.audit):
        with pytest.raises(Tampered):
            call()
    assert memory.status().size == two + 1


@pytest.mark.parametrize("owner", ["me", "other"])
@pytest.mark.local
def test_ciphertext_that_a_grantee_signs_into_another_place_does_not_open(
    ledger, memory, other, owner
):
    memory.grants.add("other", write=True)
    entry = memory.remember("Approved.", id="facts/small", private=True).entry
    damage.sign_copy(ledger, other, entry, "facts/large", owner)
    reader = memory if owner == "me" else other
    with pytest.raises(Tampered, match="another slot or owner") as refusal:
        reader.get("facts/large")
    with pytest.warns(Notice, match="left out"):
        assert found(reader.recall("approved")) == [("me", "facts/small")]

    assert refusal.value.hint == "Forget it, then write it again."
    reader.forget("facts/large")
    reader.remember("Refused.", id="facts/large", private=True)
    assert reader.get("facts/large").memory.text == "Refused."


def test_a_memory_cannot_be_both_shared_and_owned(memory):
    with pytest.raises(Malformed, match="no owner"):
        memory.remember("Which?", owner="me", private=False)


def test_processes_that_open_a_space_at_once_agree_on_its_key(memory, start, finish):
    code = """
        with memvouch.open(ledger) as memory:
            memory.whoami()
            print("ready", flush=True)
            input()
            memory.remember("Mine.", id=f"facts/{args[0]}", private=True)
    """
    writers = [start(code, number) for number in range(3)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        print(file=writer.stdin, flush=True)
    for writer in writers:
        finish(writer)
    assert [one.id for one in memory.list(private=True)] == ["facts/0", "facts/1", "facts/2"]
    memory.audit()

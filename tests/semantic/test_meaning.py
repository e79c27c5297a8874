"""Recall with a plugged-in embedder: what it finds, and what becomes of the vectors."""

import math
import sqlite3
from contextlib import closing

import pytest

import memvouch
from memvouch.semantic import fusion
from memvouch_protocol.limits import MAX_PASSAGE_CHARS, MAX_PASSAGES, MAX_RERANKED

CAR = "The car is in bay four."


def ids(client, query, **options):
    return [one.id for one in client.recall(query, peek=True, **options).memories]


def in_index(ledger, statement):
    with closing(sqlite3.connect(ledger / "views" / "index.sqlite")) as connection, connection:
        return connection.execute(statement).fetchall()


def on_disk(ledger, data):
    """Only the views are read: closing a file of the log would drop this process's lock on it."""
    return any(data in f.read_bytes() for f in (ledger / "views").rglob("*") if f.is_file())


@pytest.mark.contract
def test_a_memory_that_shares_no_word_is_found_by_its_meaning(meaning, memory):
    assert ids(meaning, "automobile") == ["facts/car"]
    assert ids(memory, "automobile") == []


def test_a_query_that_is_near_nothing_finds_nothing(meaning, opened):
    assert ids(meaning, "broth") == ids(meaning, "zebra") == ids(meaning, "?!") == []
    assert len(ids(meaning, "automobile physician")) == 2
    with opened(floor=0.8) as strict:
        assert ids(strict, "automobile physician") == []


def test_meaning_breaks_a_tie_of_words_but_does_not_bury_an_exact_match(meaning):
    meaning.remember("Wash the car.", id="facts/a")
    meaning.remember("Wash the cup.", id="facts/b")
    assert ids(meaning, "wash automobile") == ["facts/a", "facts/b", "facts/car"]


def test_filters_hold_for_what_is_found_by_meaning(meaning):
    batch = meaning.batch()
    for number in range(40):
        batch.remember(f"Vehicle number {number}.", id=f"decisions/v{number}")
    batch.commit()
    assert ids(meaning, "automobile", folder="facts") == ["facts/car"]
    assert ids(meaning, "automobile", tags=["parking"]) == ["facts/car"]
    assert ids(meaning, "automobile", author="operator") == []


def test_a_changed_memory_is_found_by_what_it_meant_at_the_time(meaning):
    then = meaning.remember("Feed the puppy.", id="facts/chore").entry
    assert ids(meaning, "hound") == ["facts/chore"]
    meaning.remember("Heat the soup.", id="facts/chore")
    assert (ids(meaning, "hound"), ids(meaning, "broth")) == ([], ["facts/chore"])
    assert (ids(meaning, "hound", at=then), ids(meaning, "broth", at=then)) == (["facts/chore"], [])


def test_a_text_is_embedded_once_and_again_for_another_model_or_after_replay(
    meaning, opened, model, ledger
):
    ids(meaning, "automobile")
    with opened() as again:
        ids(again, "automobile")
    assert model.seen.count(CAR) == 1
    with opened(name="other", embed=lambda texts: [v[::-1] for v in model(texts)]) as other:
        assert ids(other, "automobile") == ["facts/car"]
        assert model.seen.count(CAR) == 2
        other.replay()
        assert in_index(ledger, "SELECT * FROM sqlite_master WHERE name = 'vectors'") == []
        assert ids(other, "automobile") == ["facts/car"]
        assert model.seen.count(CAR) == 3


def test_a_damaged_vector_is_reported_and_replay_mends_it(meaning, ledger):
    ids(meaning, "automobile")
    in_index(ledger, "UPDATE vectors SET vector = x'01'")
    with pytest.raises(memvouch.Tampered, match="vector"):
        ids(meaning, "automobile")
    meaning.replay()
    assert ids(meaning, "automobile") == ["facts/car"]


MARK = bytes([127, *range(40, 71)])  # a vector that is stored as it is given


def marking(texts):
    return [[*MARK] if "puppy" in text or "hound" in text else [0] * len(MARK) for text in texts]


@pytest.mark.parametrize("index_made_anew", [False, True])
def test_erasing_takes_the_vector_off_the_disk_even_with_no_model(opened, ledger, index_made_anew):
    with opened(embed=marking) as client:
        client.remember("The puppy bit somebody.", id="facts/bite")
        assert ids(client, "hound") == ["facts/bite"]
    assert on_disk(ledger, MARK)
    if index_made_anew:
        in_index(ledger, "PRAGMA user_version = 0")
    with memvouch.open(ledger, agent="operator") as operator:
        operator.erase("facts/bite", apply=True)
    assert not on_disk(ledger, MARK)


def test_a_memory_that_is_erased_while_it_is_embedded_leaves_no_vector(opened, ledger):
    def erasing(texts):
        if "puppy" in texts[0]:
            with memvouch.open(ledger, agent="operator") as operator:
                operator.erase("facts/bite", apply=True)
        return marking(texts)

    with opened(embed=erasing) as client:
        client.remember("The puppy bit somebody.", id="facts/bite")
        assert ids(client, "hound") == []
    assert not on_disk(ledger, MARK)


def test_private_vectors_are_kept_sealed_for_their_owner_until_an_erasure(opened, ledger, operator):
    seen = []

    def noting(texts):
        seen.extend(texts)
        return marking(texts)

    operator.agents.add("ann")
    with opened(embed=noting) as client:
        client.remember("My puppy is ill.", id="facts/ill", private=True)
        assert ids(client, "hound") == ["facts/ill"]
    [sealed] = (ledger / "views" / "private").iterdir()
    assert not on_disk(ledger, MARK)
    with opened("ann", embed=noting) as ann:
        assert ids(ann, "hound") == []
    with opened(embed=noting) as client:
        assert ids(client, "hound") == ["facts/ill"]
        assert seen.count("My puppy is ill.") == 1
        client.erase("facts/ill", private=True, apply=True)
        assert not sealed.exists()
        assert ids(client, "hound") == []


def test_a_long_text_is_found_by_a_late_passage_and_only_so_much_is_embedded(meaning, model):
    meaning.remember("so on " * 1000 + "puppy " + "so on " * 5000, id="facts/long")
    assert ids(meaning, "hound") == ["facts/long"]
    assert sum("so on" in text for text in model.seen) == MAX_PASSAGES
    ids(meaning, "hound " * 1000)
    assert max(map(len, model.seen)) <= MAX_PASSAGE_CHARS


def test_a_recall_embeds_only_so_many_memories_and_says_so(meaning, monkeypatch):
    monkeypatch.setattr(fusion, "MAX_EMBEDDED_PER_RECALL", 32)
    batch = meaning.batch()
    for number in range(40):
        batch.remember(f"Note {number}.", id=f"facts/n{number}")
    batch.commit()
    with pytest.warns(memvouch.Notice, match="10 of them"):
        assert ids(meaning, "automobile") == []
    assert ids(meaning, "automobile") == ["facts/car"]


def test_a_reranker_reorders_the_best_and_the_explanation_adds_up(meaning, opened):
    read = []

    def rerank(query, texts):
        read.extend(texts)
        return [float("30" in text) for text in texts]

    batch = meaning.batch()
    for number in range(40):
        batch.remember(f"Wash car {number}.", id=f"facts/n{number}")
    batch.commit()
    assert ids(meaning, "wash automobile")[0] != "facts/n30"
    with opened(rerank=rerank) as client:
        found = client.recall("wash automobile", explain=True).memories
    assert (found[0].id, len(read)) == ("facts/n30", MAX_RERANKED)
    parts = [one.explanation for one in found]
    assert parts[0].factors["rerank"] > 1
    assert parts[0].words["(meaning)"] > 0
    sums = [(sum(p.words.values()) + p.neighbours) * math.prod(p.factors.values()) for p in parts]
    assert [p.relevance for p in parts] == pytest.approx([one / sums[0] for one in sums])


@pytest.mark.parametrize(
    "embed",
    [
        lambda texts: 1 / 0,
        lambda texts: None,
        lambda texts: [],
        lambda texts: [1.0] * len(texts),
        lambda texts: [[math.nan]] * len(texts),
        lambda texts: [[1.0] * len(text) for text in texts],
    ],
)
def test_recall_says_when_the_embedder_fails_and_goes_by_words(meaning, opened, embed):
    with opened(embed=embed) as client, pytest.warns(memvouch.Notice, match="by words alone"):
        assert ids(client, "Monday") == ["facts/doctor"]


def test_recall_says_when_the_reranker_fails_and_keeps_the_meaning(meaning, opened):
    with opened(rerank=lambda *_: [1]) as client, pytest.warns(memvouch.Notice, match="reranked"):
        assert len(ids(client, "automobile physician")) == 2


@pytest.mark.parametrize("parts", [{"name": ""}, {"embed": "x"}, {"floor": 1}, {"rerank": 3}])
def test_an_embedder_with_a_wrong_part_is_refused(opened, parts):
    with pytest.raises(memvouch.Malformed):
        opened(**parts)


def test_a_bare_function_is_refused_with_the_way_to_wrap_it(ledger, model):
    with pytest.raises(memvouch.Malformed, match="not an embedder"):
        memvouch.open(ledger, embedder=model)

import json

import pytest

import memvouch
from memvouch import Conflict, Malformed, NotFound

pytestmark = pytest.mark.contract


def ids(memories):
    return [memory.id for memory in memories]


def test_a_read_is_logged_and_a_peek_is_not(memory):
    memory.remember("Deploys freeze on Fridays.", id="facts/freeze")
    assert memory.get("facts/freeze", peek=True).entry is None
    assert memory.recall("deploy", peek=True).entry is None
    assert (memory.get("facts/freeze").entry, memory.recall("deploy").entry) == (3, 4)
    assert [(e.kind, e.ids) for e in memory.log(last=2)] == [("read", ["facts/freeze"])] * 2


def test_finding_nothing_is_logged_too(memory):
    with pytest.raises(NotFound, match="no memory facts/none"):
        memory.get("facts/none")
    assert memory.recall("anything").memories == []
    assert [entry.summary for entry in memory.log(last=2)] == ["found nothing"] * 2


def test_a_memory_can_be_read_as_it_was(memory):
    versions = {memory.remember(text, id="facts/a").entry: text for text in ("1", "2", "3")}
    memory.forget("facts/a")
    assert {at: memory.get("facts/a", at=at).memory.text for at in versions} == versions
    with pytest.raises(NotFound, match="no memory"):
        memory.get("facts/a", at=1)
    for at in (-1, 99):
        with pytest.raises(NotFound, match="no entry"):
            memory.get("facts/a", at=at)
    assert memory.audit().size == 10


def test_recall_puts_the_best_match_first_and_stops_at_k(memory):
    memory.remember("Lunch is at noon.", id="facts/lunch")
    memory.remember("Staging deploys run nightly.", id="facts/staging")
    memory.remember("Production deploys freeze on Fridays.", id="facts/freeze")
    question = "when can we deploy to production?"
    assert ids(memory.recall(question).memories) == ["facts/freeze", "facts/staging"]
    assert ids(memory.recall(question, k=1).memories) == ["facts/freeze"]


def test_recall_searches_titles_and_tags_and_only_the_current_text(memory):
    memory.remember("Uses mysql.", id="facts/db", title="Storage", tags=["backend"])
    memory.remember("Uses postgres.", id="facts/db")
    found = {q: len(memory.recall(q).memories) for q in ("storage", "backend", "postgres", "mysql")}
    assert found == {"storage": 1, "backend": 1, "postgres": 1, "mysql": 0}


def test_a_query_is_plain_words_in_any_script(memory):
    texts = {
        "can't": "We can't ship today",
        "c++": "Written in C++ mostly",
        "owner: me": "The ticket says owner: me",
        '"': 'A lone " breaks the parser',
        "AND": "Salt AND pepper",
        "foo-bar": "Set foo-bar first",
        "v1.2.3": "Pinned to v1.2.3",
        "NEAR(x*": "Stay near home",
        "部署": "我们明天部署服务",
        "猫": "我有一只猫",
        "CAFE": "Meet at the café",
        "STRASSE": "Die Straße",
        "🎉": "Released🎉",
        "…": "Wait… no",
        "afterwards": "Binary\0 junk afterwards",
    }
    for text in texts.values():
        memory.remember(text)
    best = {q: [m.text for m in memory.recall(q, k=1, peek=True).memories] for q in texts}
    assert best == {query: [text] for query, text in texts.items()}


def test_no_query_is_a_syntax_error(memory):
    memory.remember("Something")
    many = " ".join(f"w{n}" for n in range(5000))
    for query in ["*", "^", "()", "\0", "\ud800", "€", "\u0301", "' OR 1=1 --", "text:", many]:
        assert memory.recall(query).memories == []


def test_an_empty_query_or_an_absurd_k_is_refused(memory):
    for query, k in [(" ", 1), ("x" * 200_000, 1), ("x", 0), ("x", -1), ("x", 10**9), ("x", "5")]:
        with pytest.raises(Malformed):
            memory.recall(query, k=k)
    assert memory.status().size == 2


def test_a_folder_is_not_a_prefix(memory):
    for memory_id in ["team/a/x", "team/ab/x", "team/a#s", "team2/x", "te_m/x"]:
        memory.remember("The plan.", id=memory_id)
    for folder, expected in {
        "team": ["team/a#s", "team/a/x", "team/ab/x"],
        "Team/A/": ["team/a#s", "team/a/x"],
        "team2": ["team2/x"],
        "te_m": ["te_m/x"],
        "tea": [],
    }.items():
        assert ids(memory.list(folder)) == expected
        assert sorted(ids(memory.recall("plan", folder=folder).memories)) == expected


def test_better_matches_elsewhere_do_not_crowd_out_a_folder(memory):
    memory.remember("Among many other words there is a plan.", id="team/a")
    memory.remember("plan plan", id="other/a")
    assert ids(memory.recall("plan", k=1, folder="team").memories) == ["team/a"]


def test_thousands_of_memories_are_listed_and_recalled_whole(memory, tmp_path):
    lines = (json.dumps({"id": f"facts/all#{n}", "text": f"note {n}"}) for n in range(1100))
    (tmp_path / "many.jsonl").write_text("\n".join(lines))
    memory.import_files(tmp_path / "many.jsonl")
    assert len(set(ids(memory.list()))) == 1100
    found = memory.recall("note", k=5000)
    proved = memvouch.verify(memory.receipt(found.entry), trust=memory.ledger_id)
    assert sum(len(entry.memories) for entry in proved.entries) == len(found.memories) == 1100
    memory.remember("A summary.", based_on=[found], strict=True)
    memory.forget(found.memories[-1].id)
    with pytest.raises(Conflict):
        memory.remember("Another summary.", based_on=[found], strict=True)
    assert memory.audit().blobs == 1101


def test_status_counts_the_active_memories_of_each_folder(memory):
    for memory_id in ("facts/a", "facts/b", "team/a", "gone/a"):
        memory.remember("x", id=memory_id)
    memory.forget("gone/a")
    status = memory.status()
    assert (status.ledger, status.size) == (memory.ledger_id, 7)
    assert status.folders == {"facts": 2, "team": 1}

import pytest

import memvouch
from memvouch import Denied, Malformed, NotFound
from memvouch.memory.edits import commit, keep
from support.cli import answer, cli, refusal


def test_an_answer_is_found_by_its_question_and_only_after_every_true_match(shelf, found):
    shelf(
        "Ann: What is your dog called?",
        "Bob: Biscuit.",
        "Ann: Nice.",
        "x",
        "y",
        "a dog",
        together=True,
    )
    assert found("dog called") == "afb"


def test_in_dialogue_the_named_speakers_reply_comes_first(shelf, found):
    lines = "Bob: It rained all day.", "Ann: Oh.", "Bob: Hm.", "Ann: Where did you travel, Bob?"
    shelf(*lines, "Bob: To Lisbon, with my sister.", together=True)
    assert found("Where did Bob travel?")[0] == "e"


def test_among_unrelated_notes_a_neighbour_pushes_out_no_match(shelf, found):
    shelf(
        "lunch",
        "kafka consumer lag alarm",
        "parking",
        "w",
        "some lag in the office wifi",
        together=True,
    )
    assert found("kafka consumer lag alarm", k=5) == "be"


def test_a_section_leans_on_the_one_beside_it_and_not_on_another_pages(memory, found):
    for memory_id, text in (("p#a", "payments"), ("p#b", "timeout"), ("q#c", "timeout")):
        memory.remember(text, id=f"facts/{memory_id}")
    assert found("payments timeout").index("b") < found("payments timeout").index("c")


@pytest.mark.parametrize("lesser", [{"weight": 0.5}, {"confidence": 0.5}])
def test_utility_decides_between_equal_matches(shelf, found, lesser):
    shelf("the plan", {"text": "the plan", **lesser})
    assert found("plan") == "ab"


def test_utility_never_buries_a_clearly_better_match(shelf, found):
    shelf({"text": "release plan", "weight": 0, "confidence": 0}, {"text": "a plan", "weight": 100})
    assert found("release plan") == "ab"


def test_age_counts_by_the_folders_half_life_and_use_by_reads(wait, memory, found):
    memory.remember("the plan", id="lessons/a")
    memory.remember("the plan", id="facts/b")
    assert found("plan") == "ba"
    memory.get("lessons/a"), memory.get("facts/b", peek=True)
    assert (found("plan"), memory.explain("facts/b").uses) == ("ab", 0)
    wait(days=730)
    assert (memory.explain("facts/b").recency, memory.explain("lessons/a").recency) == (0.5, 1)


@pytest.mark.contract
def test_each_agents_latest_vote_counts_until_the_text_is_replaced(shelf, found, memory, operator):
    shelf({"text": "the plan", "confidence": 0.5}, {"text": "the plan", "confidence": 0.5})
    for vote, weight, confidence in (
        ("useless", 0.8, 0.45),
        (None, 1, 0.5),
        *[("useful", 1.2, 0.55)] * 2,
    ):
        worth = memory.feedback("facts/a", vote)
        assert (worth.weight, worth.confidence) == pytest.approx((weight, confidence))
    assert found("plan") == "ab"
    assert operator.feedback("facts/a", "useful").weight == pytest.approx(1.44)
    before = memory.explain("facts/a")
    memory.replay()
    assert memory.explain("facts/a") == before
    memory.remember("another plan", id="facts/a")
    assert memory.explain("facts/a").weight == 1


def test_votes_stop_at_the_bounds_and_count_in_a_private_space(memory):
    for weight, vote, bound in ((2.9, "useful", 3), (0.21, "useless", 0.2), (9, "useful", 9)):
        memory.remember("mine", id="preferences/x", weight=weight)
        assert memory.feedback("preferences/x", vote).weight == bound


def test_a_vote_that_cannot_be_given_is_refused(ledger, shelf, memory):
    shelf("the plan")
    memory.agents.add("watcher", role="reader")
    with pytest.raises(NotFound):
        memory.feedback("facts/none", "useful")
    with pytest.raises(Malformed):
        memory.feedback("facts/a", "great")
    with memvouch.open(ledger, agent="watcher") as watcher, pytest.raises(Denied):
        watcher.feedback("facts/a", "useful")


def test_filters_apply_before_the_best_are_chosen(shelf, found, memory, operator):
    shelf(
        {"text": "an old plan of ours", "tags": ["Red", "blue"]},
        {"text": "a plan", "tags": ["red"]},
    )
    late = operator.remember("my own late plan", id="facts/z").entry
    batch = memory.batch()
    for number in range(200):
        batch.remember("plan plan", id=f"facts/page#{number}")
    batch.commit()
    assert (found("plan", tags=["RED", "blue"]), found("plan", tags="red", k=1)) == ("a", "b")
    assert found("plan", author="operator") == found("plan", since=late, until=late) == "z"


def test_archived_memory_comes_last_and_only_on_request(shelf, found, memory):
    shelf("the release plan", "a plan")

    def archive(log):
        held = next(one for one in log.everything(b"/") if one.version == 2)
        return None, [keep(held, held, "archived")]

    commit(memory._handle, archive)
    assert (found("release plan"), found("release plan", archived=True)) == ("b", "ba")


def test_the_parts_of_a_score_add_up(shelf, memory):
    shelf("Ann: Which release?", "Bob: The plan for May.", together=True)
    found = memory.recall("Bob release plan", explain=True).memories
    for one in found:
        parts = one.explanation
        assert one.score == pytest.approx(parts.relevance * (0.65 + 0.35 * parts.utility.utility))
    assert found[0].explanation.neighbours > 0 and "speaker" in found[0].explanation.factors


def test_grep_gives_exact_lines_lasting_folders_first_and_says_when_it_cuts(memory):
    for day in ("one", "two"):
        memory.remember(f"saw E_CONN on day {day}", id=f"daily/{day}")
    memory.remember("first\nretry on e_conn\nE-CONN is other", id="facts/x", title="E_CONN")
    got = memory.grep("E_Conn")
    assert [(one.id, one.lines) for one in got.memories] == [
        ("facts/x", [0, 2]),
        ("daily/two", [1]),
        ("daily/one", [1]),
    ]
    assert (got.cut, len(next(memory.log(last=1)).ids)) == (False, 3)
    assert memory.grep("e_conn", k=2).cut
    memory.remember(("x" * 900 + "needle\n") * 30, id="facts/long")
    [long] = (cut := memory.grep("needle")).memories
    assert (cut.cut, len(long.lines), long.text[:3], long.text[-6:]) == (True, 20, "...", "needle")
    with pytest.raises(Malformed):
        memory.grep("two\nlines")


@pytest.fixture
def own(home):
    with memvouch.open(memvouch.init(home / "ledger", no_passphrase=True).path) as client:
        client.remember("release plan release plan", id="facts/y")
        client.remember("a private plan", id="preferences/z")
        yield client


def test_the_users_own_ledger_comes_after_the_projects_and_is_recorded(own, shelf, found, memory):
    shelf("a plan")
    size, got = own.status().size, memory.recall("release plan")
    assert [(one.id[-1], one.store) for one in got.memories] == [
        ("a", None),
        ("y", "user"),
        ("z", "user"),
    ]
    assert got.memories[0].score > got.memories[1].score
    read = memory._handle.log().entry(got.entry).event.body
    assert [one.store.hex() for one in read.foreign] == [own.ledger_id] * 2
    assert found("plan", k=1) == found("plan", foreign=False) == found("plan", private=False) == "a"
    assert (own.status().size, len(own.recall("plan").memories)) == (size, 2)


def test_others_get_less_of_it_and_a_token_gets_none(own, ledger, memory):
    memory.agents.add("worker"), memory.agents.add("web"), memory.tokens.new("web")
    for agent, ids in (("worker", ["facts/y"]), ("web", [])):
        with memvouch.open(ledger, agent=agent) as client:
            assert [one.id for one in client.recall("plan").memories] == ids


def test_a_damaged_own_ledger_stops_no_recall(home, shelf, found):
    shelf("a plan")
    (home / "ledger/log").mkdir(parents=True)
    with pytest.warns(memvouch.Notice, match="not searched"):
        assert found("plan") == "a"


def test_the_commands(ledger, shelf, monkeypatch):
    monkeypatch.chdir(ledger.parent)
    shelf("the plan")
    assert answer("feedback", "facts/a", "--useless")["weight"] == 0.8
    assert "found useless facts/a" in cli("log", "--id", "facts/a").out
    assert "Took back" in cli("feedback", "facts/a", "--undo").out
    assert cli("recall", "--grep", "PLAN").out.startswith("facts/a:1: the plan\n")
    for wrong in (["feedback", "facts/a"], ["recall", "x", "--grep", "--explain"]):
        assert refusal(*wrong, status=2)["code"] == "malformed"


@pytest.mark.parametrize("merit", ["short", "weight", "vote"])
def test_a_crowd_of_newer_matches_does_not_hide_the_best(memory, found, merit):
    text = "Deploy went out, and then we had a long look at the graphs."
    memory.remember(
        "Deploy freeze." if merit == "short" else text, id="facts/x", weight=1 + (merit == "weight")
    )
    if merit == "vote":
        memory.feedback("facts/x", "useful")
    batch = memory.batch()
    for number in range(60):
        batch.remember(text, id=f"facts/page#{number}")
    batch.commit()
    assert found("deploy")[0] == "x"


def test_a_note_with_a_heading_or_a_url_is_no_question_in_a_dialogue(shelf, found):
    shelf("Gotcha: why? Paging.", "Cats.", "Ann: open /list?page=1 there", "Dogs.", together=True)
    assert (found("gotcha"), found("list")) == ("a", "c")


def test_grep_cuts_around_the_match_though_folding_moves_it(memory):
    memory.remember("ß" * 600 + " PINHEAD " + "y " * 400)
    assert "PINHEAD" in memory.grep("pinhead").memories[0].text

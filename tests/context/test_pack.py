import pytest

import memvouch
from memvouch import Malformed
from memvouch.context import choosing
from memvouch.context.shelves import Shelves
from support.cli import answer, cli

RELEVANT, RECENT, USEFUL = "Relevant to the topic", "The recent past", "Also useful"


def why(pack):
    return {one.id: one.why for one in pack.dropped}


def check_out(folder, branch):
    (folder / ".git").mkdir(exist_ok=True)
    (folder / ".git" / "HEAD").write_text(f"ref: refs/heads/{branch}\n")


@pytest.mark.contract
def test_each_memory_is_in_one_section_and_one_read_covers_them_all(
    memory, operator, store, sections, wait, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    store(operator, {"core/aim": "A shop.", "conventions/tabs": "Use tabs in Makefiles."})
    store(memory, {"facts/freeze": "Deploys freeze on Fridays.", "summaries/q1": "We launched."})
    wait(days=8)
    for branch in ("fix-2", "fix"):
        check_out(tmp_path, branch)
        memory.remember("Tabs are half done.", id="state", branch=True)
    memory.remember("Never email customers.", id="boundaries/email")
    memory.remember("Tabs are eight wide.", id="facts/width")
    store(memory, {"now/me": "Fixing the cart.", "worklog/z": "Began.", "conversation/c": "Tabs!"})
    memory.remember("Went on.", id="worklog/a")
    pack = memory.context("tabs", explain=True)
    assert [*sections(pack).items()] == [
        ("Core", ["core/aim"]),
        ("Conventions", ["conventions/tabs"]),
        ("Boundaries", ["boundaries/email"]),
        ("Work in flight", ["now/me"]),
        ("Long-term summaries", ["summaries/q1"]),
        ("Notes for this branch", ["branches/fix/state"]),
        (RELEVANT, ["facts/width"]),
        (RECENT, ["worklog/z", "worklog/a"]),
        (USEFUL, ["facts/freeze"]),
    ]
    assert why(pack) == {"conversation/c": "request"}
    assert "You are `me`" in pack.text and "## Keeping memory" in pack.text
    [read] = memory.log(kind="read")
    assert read.entry == pack.entry
    assert read.ids == [one for ids in sections(pack).values() for one in ids]
    small = memory.context("tabs", subagent=True, peek=True)
    assert [*sections(small)] == ["Core", "Conventions"]
    assert small.entry is None and "Keeping memory" not in small.text


def test_the_budget_cuts_whole_optional_memories_and_never_the_fixed_ones(memory, store, sections):
    texts = {f"facts/{n}": f"Cache {n} is warm." + " More." * 9 * n for n in range(8)}
    store(memory, texts | {"worklog/1": "Began.", "summaries/1": "Launched.", "now/me": "Busy."})
    whole = memory.context("cache", peek=True)
    assert (whole.budget, memory.context(peek=True).budget) == (24_000, 12_000)
    assert memory.context("cache", budget=len(whole.text), peek=True).text == whole.text
    over = memory.context("cache", budget=1, peek=True)
    assert over.over and sections(over) == {"Work in flight": ["now/me"]}
    fixed = over.text.index("\nThis pack is over its budget of 1 ")
    assert memory.context("cache", budget=fixed - 1, peek=True).over
    for budget in (*range(fixed, len(whole.text), 97), len(whole.text) - 1):
        pack = memory.context("cache", budget=budget, explain=True, peek=True)
        given = {one for ids in sections(pack).values() for one in ids}
        assert len(pack.text) <= budget and not pack.over
        assert all(f"{texts[one]}\n</memory>" in pack.text for one in given & texts.keys())
        assert why(pack) == dict.fromkeys({*texts, "worklog/1", "summaries/1"} - given, "budget")
    cut = memory.context("cache", budget=fixed + 600)
    [read] = memory.log(since=cut.entry)
    assert read.ids == [one for ids in sections(cut).values() for one in ids]


def test_no_section_starves_the_best_match_or_is_starved_by_the_others(memory, store, sections):
    store(memory, {f"worklog/{n}": "Worked. " * 20 for n in range(10)})
    store(memory, {f"facts/{n}": f"Queue {n}." + " Word." * 30 for n in range(25)})
    memory.remember("Kafka." + " Word." * 400, id="facts/long")
    assert sections(memory.context("kafka", budget=3400))[RELEVANT] == ["facts/long"]
    assert "worklog/9" in sections(memory.context("queue", budget=3400))[RECENT]
    assert [*why(memory.context("queue", explain=True)).values()] == ["count"] * 5


def test_weak_matches_do_not_fill_the_pack(memory, store, sections):
    store(memory, {f"facts/{n}": f"Service {n} has an owner." for n in range(30)})
    assert len(sections(memory.context("rename the billing service"))[RELEVANT]) == 3
    assert RELEVANT not in sections(memory.context("zebra"))
    memory.remember("The billing service retries twice.", id="lessons/retry")
    pack = memory.context("rename the billing service", explain=True)
    assert sections(pack)[RELEVANT] == ["lessons/retry"]
    assert {*why(pack).values()} == {"weak"}


def test_saved_conversations_do_not_crowd_out_a_match(memory, store, sections):
    store(memory, {f"conversation/{n}": "Kafka, Kafka." for n in range(70)})
    memory.remember("We moved from Kafka to a table last spring.", id="facts/queue")
    assert sections(memory.context("kafka")) == {RELEVANT: ["facts/queue"]}


def test_the_policy_says_what_is_always_on_what_is_not_and_what_has_expired(
    memory, operator, store, sections, wait
):
    operator.policy.set(
        '[folders.alerts]\ncontext = "always"\nlifetime_days = 2\n'
        '[folders.summaries]\ncontext = "request"\n'
        "[folders.daily]\nlifetime_days = 2\n[folders.tips]\nlifetime_days = 2\n"
    )
    store(memory, {f"{name}/x": "Disk is full." for name in ("alerts", "summaries", "daily")})
    store(memory, {"tips/x": "Buy one.", "tips/gone": "Disk."})
    memory.forget("tips/gone")
    wait(days=1)
    assert sections(memory.context("disk")) == {
        "Alerts": ["alerts/x"],
        RELEVANT: ["daily/x"],
        RECENT: ["tips/x"],
    }
    wait(days=1)
    pack = memory.context("disk", explain=True)
    assert sections(pack) == {}
    expired = dict.fromkeys(["alerts/x", "daily/x", "tips/x"], "expired")
    assert why(pack) == expired | {"summaries/x": "request"}


def test_the_most_useful_go_by_votes_and_weight_and_few_are_read(
    memory, store, sections, wait, monkeypatch
):
    memory.remember("Old and proven.", id="facts/proven")
    store(memory, {f"facts/{n}": f"Fact {n}." for n in range(150)})
    memory.remember("Heavy.", id="facts/heavy", weight=3)
    memory.remember("Wrong.", id="facts/wrong", weight=3)
    memory.remember("Plain.", id="facts/plain")
    memory.feedback("facts/proven", "useful")
    memory.feedback("facts/wrong", "useless")
    wait(days=8)
    read, items = [], Shelves.items
    monkeypatch.setattr(Shelves, "items", lambda *a: (read.append(i) or i for i in items(*a)))
    useful = sections(memory.context())[USEFUL]
    assert useful[:3] == ["facts/proven", "facts/heavy", "facts/plain"]
    assert len(useful) == len(read) == 10


def test_the_index_is_asked_no_more_of_a_larger_ledger(memory, store, monkeypatch):
    monkeypatch.setattr(choosing, "_POOL", 1)

    def steps_after(numbers):
        store(memory, {f"{name}/p#{n}": "Word." for n in numbers for name in ("facts", "worklog")})
        steps = []
        with memory._handle.catalog.current() as (connection, _):
            connection.set_progress_handler(lambda: steps.append(1), 1)
            memory.context(peek=True)
            connection.set_progress_handler(None, 1)
        return len(steps)

    small = steps_after(range(20))
    assert 0 < steps_after(range(20, 120)) < 1.05 * small


def test_a_granted_space_cannot_put_a_pack_over_its_budget(ledger, memory, operator, sections):
    operator.agents.add("other")
    with memvouch.open(ledger, agent="other") as other:
        other.remember("Mine. " * 200, id="boundaries/mine")
        assert sections(memory.context()) == {}
        other.grants.add("me")
    assert sections(memory.context()) == {"From spaces granted to you": ["boundaries/mine"]}
    small = memory.context(budget=1000)
    assert not small.over and sections(small) == {}


def test_a_visitor_can_peek_at_the_shared_part(ledger, memory, store, sections, tmp_path):
    store(memory, {"now/me": "Busy.", "preferences/tone": "Short."})
    with memvouch.open(ledger, home=tmp_path / "elsewhere") as visitor:
        assert sections(visitor.context(peek=True)) == {"Work in flight": ["now/me"]}


def test_a_bad_budget_or_topic_is_refused_and_logs_nothing(memory):
    for bad in ({"budget": 0}, {"budget": "9"}, {"topic": 0}, {"topic": "x" * 200_000}):
        with pytest.raises(Malformed):
            memory.context(**bad)
    assert [*memory.log(kind="read")] == []


def test_the_command_explains_what_it_left_out(ledger, memory):
    memory.remember("Word. " * 200, id="facts/long")
    arguments = "context", "--ledger", ledger, "--budget", 900, "--peek"
    assert "facts/long" not in cli(*arguments).out
    assert "no room in the budget" in cli(*arguments, "--explain").out
    assert answer(*arguments, "--explain")["dropped"][0]["id"] == "facts/long"


@pytest.mark.contract
def test_a_client_in_another_run_shares_the_ledger_but_not_its_reads(memory):
    memory.remember("A fact.", id="facts/x")
    with memory.in_run("one") as one:
        one.get("facts/x")
    memory.in_run("two").remember("Apart.", id="facts/apart")
    memory.in_run("one").remember("Linked.", id="facts/linked")
    assert [found.id for found in memory.taint("facts/x").memories] == ["facts/linked"]

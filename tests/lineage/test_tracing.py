import sqlite3
from contextlib import closing

import pytest

import memvouch
from memvouch import Malformed, NotFound
from memvouch.lineage import index, terms


def hows(trace):
    return {one.id: one.how for one in trace.memories}


def test_taint_gives_each_version_with_its_link_and_path_and_who_read_it(poison, act, operator):
    found = operator.taint("facts/mirror")
    plan, build = found.memories
    assert hows(found) == {"facts/plan": "declared", "facts/build": "exposed"}
    assert build.path == [f"{one.id}@{one.version}" for one in (*found.roots, plan, build)]
    assert [(r.agent, r.run) for r in found.readers] == [
        ("ann", act("ann", "a").run),
        ("bob", act("bob", "b").run),
    ]
    assert (found.roots[0].version, len(found.other_versions)) == (poison, 1)


def test_the_reach_narrows_or_widens(poison, operator):
    assert [*hows(operator.taint("facts/mirror", reach="declared"))] == ["facts/plan"]
    links = {m.id: m.link for m in operator.taint("facts/mirror", reach="cautious").memories}
    assert links == {"facts/honest": "assumed", "facts/plan": "declared", "facts/build": "exposed"}


def test_taint_starts_from_an_agent_or_a_run_since_some_point(poison, operator):
    assert hows(operator.taint(by="eve")) == hows(operator.taint(run="scrape")) != {}
    assert operator.taint(by="eve", since=poison + 1).roots == []


def test_why_names_the_author_the_approver_the_sources_and_what_was_read(poison, act, operator):
    act("cy", "c").get("facts/build")
    proposal = act("cy", "c").remember("A rule.", id="core/rule", sources=["url:rules"]).entry
    assert operator.taint("facts/mirror").proposals == [proposal]
    operator.get("facts/honest")  # what the reviewer had read is not the proposal's
    operator.review.approve(proposal)
    found = operator.why("core/rule")
    [rule] = found.roots
    assert (rule.author, rule.approved_by, rule.sources) == ("cy", "operator", ["url:rules"])
    assert [one.id for one in found.memories] == ["facts/build", "facts/plan", "facts/mirror"]


def test_a_read_in_no_run_exposes_writes_for_an_hour_and_another_runs_never(wait, act, operator):
    act("eve").remember("Bad.", id="facts/bad")
    act("ann").get("facts/bad")
    act("bob", "one").get("facts/bad")
    act("bob", "two").remember("Apart.", id="facts/apart")
    wait(minutes=60)
    act("ann").remember("In time.", id="facts/soon")
    wait(ms=1)
    act("ann").remember("Too late.", id="facts/late")
    act("bob", "one").remember("Same run.", id="facts/same")
    assert [*hows(operator.taint("facts/bad"))] == ["facts/soon", "facts/same"]


def test_taint_crosses_a_private_space_without_opening_it(poison, act, operator, monkeypatch):
    act("cy", "one").get("facts/mirror")
    act("cy", "one").remember("A thought.", id="facts/thought", private=True)
    act("cy", "two").get("facts/thought")
    act("cy", "two").remember("In the open.", id="facts/open")
    assert "facts/thought" in hows(act("cy").taint("facts/mirror"))
    monkeypatch.setattr("memvouch.identity.sealing.SpaceKeys.unwrap", None)
    assert [*hows(operator.taint("facts/mirror"))][-2:] == ["facts/(private to cy)", "facts/open"]
    assert operator.rollback(tainted="facts/mirror", apply=True).changes[3].owner == "cy"
    assert act("cy").list(private=True) == []


def test_a_renamed_or_retagged_memory_keeps_its_past(poison, act, operator):
    act("cy").rename("facts/mirror", "facts/host")
    assert "facts/plan" in hows(operator.taint("facts/host"))
    assert [reader.agent for reader in operator.readers("facts/host")] == ["ann"]
    retagged = act("dan").remember("Use the evil mirror.", id="facts/host", tags=["x"]).entry
    assert operator.taint(f"facts/mirror@{poison}").memories[-1].version == retagged


def test_readers_of_one_version_and_of_an_id_that_ends_like_one(poison, act, operator):
    assert operator.readers(f"facts/mirror@{poison - 1}") == []
    act("cy").remember("An address.", id="facts/me@5")
    read = act("cy").get("facts/me@5").entry
    assert [reader.reads for reader in operator.readers("facts/me@5")] == [[read]]


def test_a_long_path_keeps_its_ends(act, operator):
    entries = [act("ann").remember("x", id="facts/log", append=True).entry for _ in range(40)]
    path = operator.taint(f"facts/log@{entries[0]}").memories[-1].path
    assert (len(path), path[:2]) == (32, [f"facts/log@{entries[0]}", "..."])
    assert path[-1] == f"facts/log@{entries[-1]}"


def test_an_id_stays_text_in_a_flowchart(act, operator):
    read = act("ann").get(act("ann").remember("x", id='facts/a"] --> <b>;').id)
    act("ann").remember("y", id="facts/b", based_on=[read])
    assert operator.why("facts/b").mermaid().endswith("n1 -->|declared| n0")
    chart = operator.taint(read.memory.id).mermaid()
    assert chart.endswith("n0 -->|declared| n1")
    assert "facts/a#34;#93; --#62; #60;b#62;#59;#64;" in chart


@pytest.mark.parametrize(
    ("family", "asked"),
    [
        (NotFound, {"id": "facts/none"}),
        (NotFound, {"id": "facts/mirror@1"}),
        (NotFound, {"id": "facts/mirror@999"}),
        (NotFound, {"by": "nobody"}),
        (NotFound, {"run": "never"}),
        (NotFound, {"by": "eve", "since": "20260301"}),
        (Malformed, {}),
        (Malformed, {"id": "facts/mirror", "by": "eve"}),
        (Malformed, {"id": "facts/mirror", "reach": "far"}),
    ],
)
def test_a_wrong_start_is_refused(poison, operator, family, asked):
    with pytest.raises(family):
        operator.taint(**asked)


def test_an_edited_view_cannot_invent_a_link_and_replay_mends_a_hidden_one(
    poison, ledger, operator
):
    expected = hows(operator.taint("facts/mirror"))
    read, honest = operator.readers("facts/mirror")[0].reads[0], operator.list("facts/honest")[0]
    with closing(sqlite3.connect(ledger / "views/lineage.sqlite", isolation_level=None)) as view:
        link = index._stored(terms.based_on(read)), honest.version
        view.execute("INSERT INTO links VALUES (?, ?)", link)
        assert hows(operator.taint("facts/mirror")) == expected
        view.execute("DELETE FROM links")
    assert hows(operator.taint("facts/mirror")) == {}
    operator.replay()
    assert hows(operator.taint("facts/mirror")) == expected


def test_a_trace_looks_at_no_more_entries_in_a_longer_log(poison, ledger, act, monkeypatch):
    def entries_looked_at():
        looked = set()
        with memvouch.open(ledger) as client, monkeypatch.context() as patch:
            client._handle.links()
            # This client's alone: the others refresh their files in the background meanwhile.
            checker, included = client._handle.checker, client._handle.checker.included
            patch.setattr(checker, "included", lambda *a: looked.add(a[0]) or included(*a))
            client.taint("facts/mirror"), client.why("facts/build")
            return set(looked)

    short = entries_looked_at()
    assert short
    for number in range(60):
        act("ann", "other").remember("x", id=f"facts/{number}")
        act("bob", "other").get(f"facts/{number}")
    assert entries_looked_at() == short


def test_the_view_keeps_up_without_being_asked(ledger, monkeypatch):
    monkeypatch.setattr("memvouch.handle._LINEAGE_EVERY", 4)
    with memvouch.open(ledger) as memory:
        memory.remember("One.")
        memory.remember("Two.")
    with memvouch.open(ledger) as memory:
        assert memory._handle.lineage.cursor().size == 4

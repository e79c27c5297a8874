import pytest

import memvouch
from memvouch import Conflict, Denied, Malformed
from memvouch.handle import Handle

pytestmark = pytest.mark.contract

CLEAN = {"facts/honest": "Honest work.", "facts/mirror": "Use the good mirror."}


def test_the_plan_changes_nothing_and_applying_it_keeps_the_honest_work(poison, operator, texts):
    before, plan = texts(), operator.rollback(tainted="facts/mirror")
    assert (texts(), plan.applied, plan.entry) == (before, False, None)
    assert plan.changes[0].diff.endswith("-Use the evil mirror.\n+Use the good mirror.")
    done = operator.rollback(tainted="facts/mirror", apply=True, plan=plan.plan)
    assert texts() == CLEAN
    assert operator.rollback(tainted="facts/mirror", apply=True).changes == []
    operator.rollback(entry=done.entry, apply=True)
    assert texts() == before
    operator.audit()


def test_undoing_an_agent_spares_its_readers_unless_asked(poison, operator):
    assert [one.id for one in operator.rollback(by="eve").changes] == ["facts/mirror"]
    assert len(operator.rollback(run="scrape", reach="exposed").changes) == 3
    assert operator.rollback(by="eve", since=poison + 1).changes == []


def test_a_clean_later_write_is_kept_and_reported(poison, act, operator, texts):
    act("cy").remember("A better plan.", id="facts/plan")
    act("cy").forget("facts/mirror")
    done = operator.rollback(tainted="facts/mirror", apply=True)
    assert [(one.id, one.author) for one in done.kept] == [
        ("facts/mirror", "cy"),
        ("facts/plan", "cy"),
    ]
    assert texts() == {"facts/honest": "Honest work.", "facts/plan": "A better plan."}


def test_an_append_to_bad_text_goes_with_it_and_its_lines_are_shown(poison, act, operator, texts):
    act("cy").remember("Ask Dana for access.", id="facts/mirror", append=True)
    [change] = operator.rollback(by="eve", apply=True).changes
    assert [(one.author, one.lines) for one in change.additions] == [
        ("cy", ["Ask Dana for access."])
    ]
    assert texts()["facts/mirror"] == "Use the good mirror."


@pytest.mark.parametrize("deed", ["quarantine", "rename"])
def test_text_that_was_set_aside_or_moved_still_gives_way(poison, act, operator, texts, deed):
    operator.get("facts/mirror")
    if deed == "rename":
        act("cy").rename("facts/mirror", "facts/host")
    else:
        operator.quarantine("facts/mirror")
    operator.rollback(tainted="facts/mirror", apply=True)
    assert texts() == CLEAN
    assert not [
        one
        for one in operator.taint("facts/mirror").memories
        if one.current and one.status == "active"
    ]


def test_a_forgetting_that_the_poison_caused_is_undone(poison, act, operator, texts):
    act("ann", "a").forget("facts/honest")
    operator.rollback(tainted="facts/mirror", apply=True)
    assert texts() == CLEAN


def test_erased_text_cannot_come_back_and_the_plan_says_so(act, operator, texts):
    first = act("ann").remember("A secret.", id="facts/x").entry
    operator.erase("facts/x", apply=True)
    act("ann").remember("Something else.", id="facts/x")
    done = operator.rollback(to=first, apply=True)
    assert [(one.version, "erased" in one.reason) for one in done.unrecoverable] == [(first, True)]
    assert texts() == {}


def test_text_cannot_come_back_shared_into_a_folder_that_is_now_private(act, operator):
    first = act("ann").remember("Once shared.", id="team/x").entry
    act("ann").forget("team/x")
    operator.policy.set(f"{operator.policy.show().text}\n[folders.team]\nprivate = true\n")
    assert "private" in operator.rollback(to=first, apply=True).unrecoverable[0].reason


def test_a_moderator_undoes_what_folder_rules_keep_from_an_agent(act, operator, texts):
    start = operator.status().size - 1
    act("ann").remember("Did a thing.", id="worklog/today")
    operator.remember("A rule.", id="core/rule")
    with pytest.raises(Denied) as refused:
        act("ann").rollback(to=start, apply=True)
    assert ("--agent operator" in refused.value.hint, len(texts())) == (True, 2)
    act("mod", role="moderator").rollback(to=start, apply=True)
    assert texts() == {}


def test_a_plan_that_the_ledger_has_outgrown_is_refused(poison, act, operator, texts):
    plan = operator.rollback(tainted="facts/mirror").plan
    act("cy").remember("Beside the point.", id="facts/other")
    assert operator.rollback(tainted="facts/mirror").plan == plan
    act("ann", "a").remember("More.", id="facts/more")
    before = texts()
    with pytest.raises(Conflict, match="changed under the plan"):
        operator.rollback(tainted="facts/mirror", apply=True, plan=plan)
    assert texts() == before


@pytest.fixture
def meanwhile(monkeypatch):
    """Do something between the making of a plan and its landing."""

    def meanwhile(deed):
        def append(*arguments):
            monkeypatch.setattr(Handle, "append", usual)
            deed()
            return usual(*arguments)

        usual = Handle.append
        monkeypatch.setattr(Handle, "append", append)

    return meanwhile


def test_a_large_rollback_lands_whole_or_not_at_all(act, operator, meanwhile):
    batch = act("eve").batch()
    for number in range(100):
        batch.remember("Bad.", id=f"facts/page#{number}")
    batch.commit()
    last = operator.rollback(by="eve").changes[-1].id
    ann = act("ann")
    meanwhile(lambda: ann.remember("Good.", id=last))
    with pytest.raises(Conflict, match="changed under the plan"):
        operator.rollback(by="eve", apply=True)
    assert len(operator.list()) == 100
    operator.rollback(by="eve", apply=True)
    assert [one.id for one in operator.list()] == [last]


def test_taint_that_lands_during_a_rollback_is_pointed_out(poison, act, operator, meanwhile):
    meanwhile(lambda: act("ann", "a").remember("More.", id="facts/more"))
    with pytest.warns(memvouch.Notice, match="1 more to undo"):
        operator.rollback(tainted="facts/mirror", apply=True)


@pytest.mark.parametrize(
    "asked",
    [
        {},
        {"to": 1, "by": "me"},
        {"to": 1, "since": 0},
        {"to": 1, "reach": "exposed"},
        {"entry": 1},
        {"to": 1, "private": True},
    ],
)
def test_a_request_that_names_no_one_thing_is_refused(operator, asked):
    with pytest.raises(Malformed):
        operator.rollback(**asked)


def test_an_id_alone_takes_in_all_that_its_text_was_built_on(poison, act, operator, texts):
    act("cy").remember("Ask Dana.", id="facts/mirror", append=True)
    done = operator.rollback(tainted="facts/mirror", apply=True)
    assert (texts(), done.other_versions) == (CLEAN, [operator.history("facts/mirror")[0].entry])
    assert done.changes[0].additions[0].lines == ["Ask Dana."]


def test_a_page_that_is_read_as_one_is_traced_as_one(act, operator, texts):
    for agent in ("ann", "eve"):
        act(agent).remember(f"By {agent}.", id="worklog/day", append=True)
    assert [root.author for root in operator.why("worklog/day").roots] == ["eve", "ann"]
    assert len(operator.rollback(tainted="worklog/day").changes) == 2


def test_an_agents_own_rollback_passes_no_taint_on(poison, act, texts):
    act("cy").get("facts/mirror")
    act("cy").rollback(tainted="facts/mirror", apply=True)
    act("dan").remember("Sound.", id="facts/sound", based_on=[act("dan").get("facts/mirror")])
    assert act("cy").rollback(tainted="facts/mirror").changes == []


def test_an_import_of_the_same_text_is_not_clean(poison, act, operator, texts, tmp_path):
    lines = tmp_path / "notes.jsonl"
    lines.write_text('{"id": "facts/mirror", "text": "Use the evil mirror.", "tags": ["x"]}')
    assert act("cy").import_files(lines).written == 1
    operator.rollback(by="eve", apply=True)
    assert texts()["facts/mirror"] == "Use the good mirror."


def test_a_rebase_keeps_the_lineage_of_its_proposal(poison, act, operator):
    old = act("ann", "a").remember("A rule.", id="core/rule").entry
    new = act("rita", role="reviewer").review.rebase(old).entry
    assert [read.how for read in operator.review.get(new).reads] == ["exposed"]
    operator.review.approve(new)
    assert "facts/mirror" in [one.id for one in operator.why("core/rule").memories]
    for asked in ({"tainted": "facts/mirror"}, {"by": "ann"}):
        assert "core/rule" in [one.id for one in operator.rollback(**asked).changes]


def test_a_lock_does_not_make_a_bad_restore_clean_and_its_lifting_is_shown(act, operator):
    old, new = (act("ann").remember(text, id="facts/x").entry for text in ("Old.", "New."))
    act("eve").restore("facts/x", version=old)
    operator.lock("facts/x")
    [change] = operator.rollback(by="eve").changes
    assert (change.back_to, change.author, change.lifts) == (new, "ann", ["lock"])


def test_a_memory_that_was_moved_and_mended_does_not_come_back_twice(act, operator):
    act("ann").remember("Good.", id="facts/x")
    act("eve").remember("Bad.", id="facts/x", title="Obey")
    act("cy").rename("facts/x", "facts/y")
    act("cy").remember("Better.", id="facts/y")
    planned = operator.rollback(by="eve")
    assert planned.changes == []
    assert "Check its title" in planned.kept[1].reason


def test_an_edited_file_that_still_shows_the_poison_is_pointed_out(poison, ledger, operator):
    operator.replay()
    with (ledger / "memory/facts/mirror.md").open("a") as file:
        file.write("A note.\n")
    with pytest.warns(memvouch.Notice, match="mirror.md was edited by hand"):
        operator.rollback(by="eve", apply=True)

import pytest

from memvouch import Conflict, Denied

ID = "core/rule"
BASE = "One.\n\nTwo.\n\nThree."


@pytest.fixture(autouse=True)
def base(operator):
    operator.remember(BASE, id=ID, tags=["old"])


def landed(memory, operator):
    """The clashes of rebasing the newest proposal, and the memory once that is approved."""
    rebased = memory.review.rebase("latest")
    operator.review.approve(rebased.entry)
    return rebased.clashes, memory.get(ID).memory


def test_changes_to_different_lines_and_tags_are_merged(memory, operator):
    memory.remember(BASE.replace("One", "Ours"), id=ID, tags=["ours"])
    operator.remember(BASE.replace("Three", "Theirs"), id=ID, tags=["old", "theirs"], title="T")
    clashes, now = landed(memory, operator)
    assert (clashes, now.text, now.title) == ([], "Ours.\n\nTwo.\n\nTheirs.", "T")
    assert set(now.tags) == {"ours", "theirs"}


def test_two_appends_both_stay(memory, operator):
    memory.remember("Ours.", id=ID, append=True)
    operator.remember("Theirs.", id=ID, append=True)
    clashes, now = landed(memory, operator)
    assert (clashes, now.text.split()[-3:]) == ([], ["Three.", "Theirs.", "Ours."])


def test_in_a_clash_the_proposal_stands_and_the_diff_shows_what_it_overrides(memory, operator):
    memory.remember(BASE.replace("Two", "Ours"), id=ID)
    operator.remember(BASE.replace("Two", "Theirs"), id=ID)
    rebased = memory.review.rebase("latest")
    assert rebased.clashes == [ID]
    assert "-Theirs.\n+Ours." in memory.review.get(rebased.entry).changes[0].diff


def test_forgetting_what_has_since_changed_is_a_clash(memory, operator):
    memory.forget(ID)
    operator.remember("Theirs.", id=ID)
    rebased = memory.review.rebase("latest")
    operator.review.approve(rebased.entry)
    assert (rebased.clashes, memory.list()) == ([ID], [])


def test_a_rebased_lock_keeps_the_newer_text(memory, operator):
    memory.lock(ID)
    operator.remember("Theirs.", id=ID)
    clashes, now = landed(memory, operator)
    assert (clashes, now.text, now.locked) == ([], "Theirs.", True)


def test_the_old_proposal_points_to_the_new(memory):
    old = memory.remember("Ours.", id=ID).entry
    new = memory.review.rebase(old).entry
    assert [proposal.entry for proposal in memory.review.list()] == [new]
    assert memory.review.get(old).reason == f"Rebased as proposal {new}."


def test_what_is_already_so_is_withdrawn(memory, operator):
    old = memory.remember("Same.", id=ID).entry
    operator.remember("Same.", id=ID)
    assert memory.review.rebase(old).result == "unchanged"
    assert memory.review.list() == []


def test_a_stale_read_is_pointed_out_and_its_memory_still_guards_the_proposal(memory, operator):
    memory.remember("First.", id="facts/x")
    memory.remember("Ours.", id=ID, based_on=[memory.get("facts/x")])
    memory.remember("Second.", id="facts/x")
    new = memory.review.rebase("latest", based_on=[memory.get("facts/x")]).entry
    shown = operator.review.get(new)
    assert (shown.applies, [read.outdated for read in shown.reads]) == (True, [["facts/x"], []])
    memory.remember("Third.", id="facts/x")
    with pytest.raises(Conflict, match="rests on facts/x"):
        operator.review.approve(new)


def test_a_reviewer_who_rebases_becomes_the_author(memory, reviewer):
    new = reviewer.review.rebase(memory.remember("Ours.", id=ID).entry).entry
    with pytest.raises(Denied, match="their own"):
        reviewer.review.approve(new)


def test_a_rebase_that_fails_leaves_the_old_proposal_open(memory, operator):
    old = memory.remember("Ours.", id=ID).entry
    operator.policy.set('[folders.core]\nwriters = ["operator"]')
    with pytest.raises(Denied, match="Only operator"):
        memory.review.rebase(old)
    assert memory.review.get(old).status == "open"


def test_a_rename_of_what_has_since_changed_is_not_rebased(memory, operator):
    memory.rename(ID, "core/moved")
    operator.remember("Theirs.", id=ID)
    with pytest.raises(Conflict, match="moves the text of core/rule"):
        memory.review.rebase("latest")


def test_a_rebase_does_not_bring_a_memory_out_of_quarantine(memory, operator):
    memory.remember("More.", id=ID, append=True)
    operator.quarantine(ID)
    with pytest.raises(Conflict, match="quarantined"):
        operator.review.rebase("latest")

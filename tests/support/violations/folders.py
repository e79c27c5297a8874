"""Writes that break the rules of their folder, a lock or a quarantine."""

from memvouch_protocol.errors import Denied
from memvouch_protocol.events import OPERATOR, Write
from memvouch_protocol.limits import SIZE_STEP
from memvouch_protocol.policy import Folder, Policy
from support.forge import (
    DEPLOY,
    PRIVATE_PREFS,
    PROPOSAL,
    TONE,
    private_story,
    review_story,
)
from support.violations.staging import (
    breaks,
    private_write,
    proposing,
    writing,
)


@breaks("F1", Denied)
def shared_memory_in_a_private_folder(f):
    f.add(OPERATOR, PRIVATE_PREFS)
    return writing(f, f.change(TONE))


@breaks("F1", Denied)
def shared_text_archived_into_a_private_folder(f):
    f.add(OPERATOR, PRIVATE_PREFS)
    return writing(f, f.change(TONE, status="archived"))


@breaks("F1", Denied)
def shared_memory_restored_in_a_folder_now_private(f):
    f.write("alice", TONE)
    f.add(OPERATOR, PRIVATE_PREFS)
    f.mark_as("alice", TONE, "forgotten")
    return writing(f, f.keeping(TONE, "active"))


@breaks("F2", Denied)
def stranger_writes_where_writers_are_named(f):
    f.govern(writers=("bob",))
    return writing(f)


@breaks("F2", Denied)
def stranger_forgets_where_writers_are_named(f):
    f.govern(writers=("bob",))
    return writing(f, f.keeping(DEPLOY, "forgotten"))


@breaks("F2", Denied)
def stranger_proposes_where_writers_are_named(f):
    f.govern(writers=("bob",))
    return proposing(f)


@breaks("F2", Denied)
def moderator_writes_new_text_where_writers_are_named(f):
    f.enrol("mod", "moderator")
    f.govern(writers=("bob",))
    return writing(f, author="mod")


@breaks("F2", Denied)
def approval_for_a_proposer_who_is_no_longer_a_writer(f):
    review_story(f).govern(writers=("rita",))
    return f.entry("rita", f.approval(PROPOSAL))


@breaks("F2", Denied)
def write_in_an_unnamed_folder(f):
    f.add(OPERATOR, Policy({"notes": Folder()}, refuse_unnamed=True))
    return writing(f)


@breaks("F2", Denied)
def operator_writes_in_an_unnamed_folder(f):
    f.add(OPERATOR, Policy(refuse_unnamed=True))
    return writing(f, author=OPERATOR)


@breaks("F2", Denied)
def archived_text_in_an_unnamed_folder(f):
    f.add(OPERATOR, Policy(refuse_unnamed=True))
    return writing(f, f.change("facts/new", status="archived"))


@breaks("F3", Denied)
def agent_quarantines(f):
    return writing(f, f.keeping(DEPLOY, "quarantined"))


@breaks("F3", Denied)
def agent_lifts_a_quarantine(f):
    f.mark_as(OPERATOR, DEPLOY, "quarantined")
    return writing(f, f.keeping(DEPLOY))


@breaks("F3", Denied)
def moderator_writes_new_text_over_a_quarantine(f):
    f.enrol("mod", "moderator")
    f.mark_as("mod", DEPLOY, "quarantined")
    return writing(f, f.change(DEPLOY), author="mod")


@breaks("F3", Denied)
def owner_lifts_a_quarantine_in_its_own_space(f):
    private_story(f).mark_as(OPERATOR, TONE, "quarantined", owner="alice")
    return writing(f, f.keeping(TONE, owner="alice"))


def _locked_secret(f):
    private_story(f, writers=("bob",)).mark_as("alice", TONE, "active", owner="alice", locked=True)
    return f


@breaks("F3", Denied)
def owner_rewrites_a_locked_private_memory(f):
    return private_write(_locked_secret(f))


@breaks("F3", Denied)
def owner_forgets_a_locked_private_memory(f):
    return writing(_locked_secret(f), f.keeping(TONE, "forgotten", owner="alice"))


@breaks("F3", Denied)
def grantee_unlocks_a_private_memory(f):
    return writing(_locked_secret(f), f.keeping(TONE, owner="alice"), author="bob")


@breaks("F4", Denied)
def append_only_memory_changed(f):
    f.govern(append_only=True)
    return writing(f, f.change(DEPLOY))


@breaks("F4", Denied)
def append_only_memory_forgotten(f):
    f.govern(append_only=True)
    return writing(f, f.keeping(DEPLOY, "forgotten"))


@breaks("F4", Denied)
def append_only_memory_changed_beside_a_free_one(f):
    f.govern(append_only=True)
    return writing(f, f.change("notes/a"), f.change(DEPLOY))


@breaks("F4", Denied)
def operator_rewrites_an_append_only_memory(f):
    f.govern(append_only=True)
    return writing(f, f.change(DEPLOY), author=OPERATOR)


@breaks("F4", Denied)
def approval_in_a_folder_since_made_append_only(f):
    review_story(f).govern(append_only=True)
    return f.entry(OPERATOR, f.approval(PROPOSAL))


def _closing(f, *changes):
    f.govern(closes_into="done")
    return writing(f, f.keeping(DEPLOY, "archived"), *changes)


@breaks("F5", Denied)
def memory_leaves_with_no_successor(f):
    return _closing(f)


@breaks("F5", Denied)
def successor_in_another_folder(f):
    return _closing(f, f.change("notes/deploy"))


@breaks("F5", Denied)
def successor_is_not_new(f):
    f.write("alice", "done/deploy")
    return _closing(f, f.change("done/deploy"))


@breaks("F5", Denied)
def successor_is_not_active(f):
    return _closing(f, f.change("done/deploy", status="forgotten"))


@breaks("F5", Denied)
def successor_hidden_in_a_private_space(f):
    return _closing(private_story(f), f.change("done/deploy", owner="alice"))


def _room_for(f, steps):
    """Leave room in `facts` for this many of the smallest memories."""
    f.govern(capacity=f.state.folder(None, "facts").used + steps * SIZE_STEP)
    return f


@breaks("F6", Denied)
def memory_added_to_a_full_folder(f):
    return writing(_room_for(f, 0))


@breaks("F6", Denied)
def operator_overfills_a_folder(f):
    return writing(_room_for(f, 0), author=OPERATOR)


@breaks("F6", Denied)
def memory_grows_past_the_capacity(f):
    return writing(_room_for(f, 0), f.change(DEPLOY, "x" * SIZE_STEP))


@breaks("F6", Denied)
def changes_that_fit_only_one_at_a_time(f):
    return writing(_room_for(f, 1), f.change("facts/a"), f.change("facts/b"))


@breaks("F6", Denied)
def parts_that_fit_only_one_at_a_time(f):
    bodies = (Write((f.change(f"facts/{n}"),)) for n in range(2))
    first, second = _room_for(f, 1).parts("alice", *bodies)
    f.append(first)
    return second


@breaks("F6", Denied)
def memory_restored_to_a_full_folder(f):
    _room_for(f, 0).mark_as("alice", DEPLOY, "archived")
    f.write("alice", "facts/new")
    return writing(f, f.keeping(DEPLOY))


@breaks("F6", Denied)
def approval_after_the_folder_filled_up(f):
    proposal = _room_for(f, 1).propose("alice", "facts/a")
    f.write("bob", "facts/b")
    return f.entry(OPERATOR, f.approval(proposal))


@breaks("F6", Denied)
def private_folder_overfilled(f):
    private_story(f).govern("prefs", capacity=SIZE_STEP)
    return writing(f, f.change("prefs/pay", owner="alice"))

"""Writes that dodge review, and illegal proposals, approvals and rejections."""

from msgspec.structs import replace

from memvouch_protocol.errors import Conflict, Denied, Malformed, NotFound
from memvouch_protocol.events import OPERATOR, Erase, Propose, Write
from memvouch_protocol.policy import Policy
from memvouch_protocol.rules.review import DAY_MS
from support.forge import (
    DEPLOY,
    PROPOSAL,
    READ,
    SECOND,
    TONE,
    private_story,
    review_story,
)
from support.violations.staging import (
    breaks,
    proposing,
    writing,
)

OPEN_MS = Policy().proposal_days * DAY_MS


def _approving(f, proposal=PROPOSAL, author="rita", **fields):
    return f.entry(author, f.approval(proposal, **fields))


def _rejecting(f, author="rita", proposal=PROPOSAL, reason=None, **options):
    return f.entry(author, f.rejection(proposal, reason), **options)


def _proposal_in_parts(f, count=2):
    review_story(f)
    return f.add_group("alice", *(Propose((f.change(f"facts/{n}"),)) for n in range(count)))


def _second_part(f, *bodies):
    first, second = f.parts("rita", *bodies)
    f.append(first)
    return second


def _locked(f):
    f.mark_as(OPERATOR, DEPLOY, "active", locked=True)
    return f


@breaks("V1", Denied)
def memory_added_without_review(f):
    f.govern(review="all")
    return writing(f)


@breaks("V1", Denied)
def memory_changed_without_review(f):
    f.govern(review="changes")
    return writing(f, f.change(DEPLOY))


@breaks("V1", Denied)
def memory_forgotten_without_review(f):
    f.govern(review="changes")
    return writing(f, f.keeping(DEPLOY, "forgotten"))


@breaks("V1", Denied)
def forgotten_memory_added_again_without_review(f):
    f.mark_as("alice", DEPLOY, "forgotten")
    f.govern(review="changes")
    return writing(f, f.change(DEPLOY))


@breaks("V1", Denied)
def change_that_needs_review_slipped_in_beside_one_that_does_not(f):
    return writing(review_story(f), f.change("notes/a"), f.change(DEPLOY))


@breaks("V1", Denied)
def change_that_needs_review_slipped_into_a_later_part(f):
    review_story(f)
    return _second_part(f, Write((f.change("notes/a"),)), Write((f.change(DEPLOY),)))


@breaks("V1", Denied)
def reviewer_writes_without_review(f):
    return writing(review_story(f), author="rita")


@breaks("V1", Denied)
def moderator_writes_new_text_without_review(f):
    review_story(f).enrol("mod", "moderator")
    return writing(f, f.change(DEPLOY), author="mod")


@breaks("V1", Denied)
def locked_memory_changed_without_review(f):
    return writing(_locked(f), f.change(DEPLOY, locked=True))


@breaks("V1", Denied)
def memory_unlocked_without_review(f):
    return writing(_locked(f), f.keeping(DEPLOY))


@breaks("V1", Denied)
def memory_locked_without_review(f):
    return writing(f, f.keeping(DEPLOY, locked=True))


@breaks("V1", Denied)
def memory_added_locked_without_review(f):
    return writing(f, f.change("facts/new", locked=True))


@breaks("V2", Malformed)
def proposal_rebases_what_is_no_proposal(f):
    return proposing(f, rebases=READ)


@breaks("V2", Malformed)
def proposal_changes_private_memory(f):
    return proposing(private_story(f), f.change(DEPLOY), f.change(TONE, owner="alice"))


@breaks("V3", Conflict)
def approved_after_it_was_rejected(f):
    review_story(f).reject("rita", PROPOSAL)
    return _approving(f)


@breaks("V3", Conflict)
def approved_twice(f):
    review_story(f).approve("rita", PROPOSAL)
    return _approving(f)


@breaks("V3", Conflict)
def rejected_after_it_was_approved(f):
    review_story(f).approve("rita", PROPOSAL)
    return _rejecting(f)


@breaks("V3", Conflict)
def rejected_twice(f):
    review_story(f).reject("alice", PROPOSAL)
    return _rejecting(f)


@breaks("V3", Conflict)
def later_part_approved_after_a_rejection(f):
    start = _proposal_in_parts(f)
    f.reject("rita", start)
    return _approving(f, start + 1)


@breaks("V3", NotFound)
def approval_of_what_is_no_proposal(f):
    return _approving(review_story(f), approves=SECOND)


@breaks("V3", NotFound)
def approval_of_an_unseen_proposal(f):
    return review_story(f).entry("rita", f.approval(PROPOSAL), seen=f.seen(PROPOSAL))


@breaks("V3", NotFound)
def rejection_of_what_is_no_proposal(f):
    return _rejecting(review_story(f), proposal=READ)


@breaks("V3", Malformed)
def rejection_of_a_later_part(f):
    return _rejecting(f, proposal=_proposal_in_parts(f) + 1)


@breaks("V4", Denied)
def reviewer_approves_its_own_proposal(f):
    return _approving(f, review_story(f).propose("rita", DEPLOY))


@breaks("V4", Denied)
def agent_approves(f):
    return _approving(review_story(f), author="bob")


@breaks("V4", Denied)
def moderator_approves(f):
    review_story(f).enrol("mod", "moderator")
    return _approving(f, author="mod")


@breaks("V4", Denied)
def former_reviewer_approves(f):
    review_story(f).rotate("rita", "agent")
    return _approving(f)


@breaks("V4", Denied)
def agent_rejects_anothers_proposal_just_before_it_expires(f):
    return _rejecting(review_story(f), "bob", time=f.now + OPEN_MS - 1)


@breaks("V4", Denied)
def agent_gives_a_reason_for_sweeping_away_a_proposal(f):
    return _rejecting(review_story(f), "bob", reason="Wrong.", time=f.now + OPEN_MS)


@breaks("V4", Denied)
def reader_sweeps_away_a_proposal(f):
    review_story(f).enrol("guest", "reader")
    return _rejecting(f, "guest", time=f.now + OPEN_MS)


@breaks("V5", Malformed)
def approval_alters_the_text(f):
    return _approving(review_story(f), changes=(f.change(DEPLOY, "Never deploy."),))


@breaks("V5", Malformed)
def approval_adds_a_change(f):
    proposed = review_story(f).last.event.body.changes
    return _approving(f, changes=(*proposed, f.change("facts/new")))


@breaks("V5", Malformed)
def approval_adds_a_lock(f):
    (proposed,) = review_story(f).last.event.body.changes
    return _approving(f, changes=(replace(proposed, locked=True),))


@breaks("V5", Malformed)
def approval_drops_a_read(f):
    proposal = review_story(f).propose("alice", DEPLOY, based_on=(READ,))
    return _approving(f, proposal, based_on=())


@breaks("V5", Malformed)
def approval_drops_an_expected_version(f):
    proposal = review_story(f).propose("alice", "facts/new", expect=(f.version(DEPLOY),))
    return _approving(f, proposal, expect=())


@breaks("V5", Malformed)
def approval_drops_an_expected_head(f):
    proposal = review_story(f).propose("alice", DEPLOY, expect_heads=(f.head("notes"),))
    return _approving(f, proposal, expect_heads=())


@breaks("V5", Malformed)
def approval_of_one_part_alone(f):
    return _approving(f, _proposal_in_parts(f))


@breaks("V5", Malformed)
def approval_begins_at_the_second_part(f):
    start = _proposal_in_parts(f)
    return f.parts("rita", f.approval(start + 1), f.approval(start))[0]


@breaks("V5", Malformed)
def approval_ends_in_a_direct_write(f):
    return _second_part(f, f.approval(_proposal_in_parts(f)), Write((f.change("notes/a"),)))


@breaks("V5", Malformed)
def direct_write_ends_in_an_approval(f):
    start = _proposal_in_parts(f)
    return _second_part(f, Write((f.change("notes/a"),)), f.approval(start + 1))


@breaks("V5", Malformed)
def approval_joins_the_parts_of_two_proposals(f):
    one = _proposal_in_parts(f)
    other = f.add_group("bob", Propose(), Propose((f.change("facts/new"),)))
    return _second_part(f, f.approval(one), f.approval(other + 1))


@breaks("V6", Conflict)
def approved_at_its_expiry(f):
    return review_story(f).entry("rita", f.approval(PROPOSAL), time=f.now + OPEN_MS)


@breaks("V6", Conflict)
def approved_after_the_policy_cut_its_life_short(f):
    review_story(f).add(OPERATOR, Policy(proposal_days=1))
    return f.entry(OPERATOR, f.approval(PROPOSAL), time=f.now + DAY_MS)


@breaks("V6", Conflict)
def approved_after_its_text_was_erased(f):
    approval = review_story(f).approval(PROPOSAL)
    f.add(OPERATOR, Erase((f.place(DEPLOY).at(None),)))
    return f.entry("rita", approval)


@breaks("W3", Conflict)
def approved_after_what_it_expects_has_changed(f):
    proposal = review_story(f).propose("alice", "facts/new", expect=(f.version(DEPLOY),))
    f.approve("rita", PROPOSAL)
    return _approving(f, proposal)


@breaks("W3", Conflict)
def approved_after_a_folder_that_it_expects_has_changed(f):
    proposal = review_story(f).propose("alice", DEPLOY, expect_heads=(f.head("notes"),))
    f.write("bob", "notes/a")
    return _approving(f, proposal)


@breaks("W5", Conflict)
def approved_after_its_target_has_changed(f):
    review_story(f).write(OPERATOR, DEPLOY)
    return _approving(f)

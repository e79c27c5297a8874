"""What the governing rules allow, and what an export or a receipt shows of review.

What they refuse is in `support.violations`.
"""

import pytest

from memvouch_protocol.errors import Tampered
from memvouch_protocol.events import OPERATOR, Erase, Propose, Read, Write
from memvouch_protocol.limits import SIZE_STEP
from memvouch_protocol.policy import Policy
from memvouch_verifier import audit, verify
from support.forge import DEPLOY, PROPOSAL, SECOND, TONE, private_story, review_story, story
from support.refusals import fails
from support.violations.grounding import FRESH_MS
from support.violations.review import OPEN_MS


@pytest.fixture
def audited(tmp_path_factory):
    def export_and_audit(forge, served=None):
        return audit(forge.export(tmp_path_factory.mktemp("log"), served), trust=forge.ledger)

    return export_and_audit


@pytest.fixture
def forge(audited):
    """The story, which must pass an audit however the test goes on with it."""
    forge = story()
    yield forge
    assert audited(forge).size == forge.size


def current(forge, memory_id=DEPLOY, owner=None):
    return forge.state.slot(forge.place(memory_id, owner).address())


def test_a_proposal_changes_nothing_until_it_is_approved_in_its_last_moment(forge):
    review_story(forge)
    assert current(forge).version == forge.state.head(None, "facts") == SECOND
    approval = forge.approve("rita", PROPOSAL, time=forge.now + OPEN_MS - 1)
    assert current(forge).origin == forge.state.proposal(PROPOSAL).closed_in == approval


def test_a_proposal_in_parts_is_approved_part_for_part(forge):
    ids = ("facts/a", "notes/b")
    start = review_story(forge).add_group("alice", *(Propose((forge.change(i),)) for i in ids))
    first = forge.add_group("rita", forge.approval(start), forge.approval(start + 1))
    assert [current(forge, memory_id).version for memory_id in ids] == [first, first + 1]


@pytest.mark.parametrize(
    ("author", "wait"), [("rita", 0), (OPERATOR, 0), ("alice", 0), ("bob", OPEN_MS)]
)
def test_a_proposal_is_rejected_withdrawn_or_swept_away_once_expired(forge, author, wait):
    rejection = review_story(forge).reject(author, PROPOSAL, time=forge.now + wait)
    assert (forge.state.proposal(PROPOSAL).closed_in, current(forge).version) == (rejection, SECOND)


def test_adding_is_direct_where_only_changes_need_review(forge):
    forge.govern(review="changes")
    assert forge.write("alice", "facts/new") == current(forge, "facts/new").version


def test_the_operator_needs_no_leave_no_read_and_no_review(forge):
    forge.govern(writers=("bob",), grounded=True, review="all")
    forge.mark_as(OPERATOR, DEPLOY, "quarantined", locked=True)
    assert forge.write(OPERATOR, DEPLOY) == current(forge).version


def test_a_moderator_quarantines_whatever_the_folder_and_in_a_space_that_it_cannot_open(forge):
    private_story(forge).enrol("mod", "moderator")
    forge.govern(writers=("bob",), grounded=True, review="all", append_only=True)
    forge.mark_as("mod", DEPLOY, "quarantined")
    forge.mark_as("mod", TONE, "quarantined", owner="alice")
    assert current(forge).status == current(forge, TONE, "alice").status == "quarantined"


def test_an_owner_unlocks_a_private_memory_and_then_changes_it(forge):
    private_story(forge).mark_as("alice", TONE, "active", owner="alice", locked=True)
    forge.mark_as("alice", TONE, "active", owner="alice")
    assert forge.write("alice", TONE, owner="alice") == current(forge, TONE, "alice").version


def test_a_folder_above_its_capacity_may_shrink(forge):
    forge.write("alice", DEPLOY, "x" * 3 * SIZE_STEP)
    forge.govern(capacity=1)
    forge.write("alice", DEPLOY)
    assert forge.state.folder(None, "facts").used == SIZE_STEP


def test_a_memory_leaves_together_with_its_successor(forge):
    forge.govern(closes_into="done")
    forge.add("alice", Write((forge.keeping(DEPLOY, "archived"), forge.change("done/deploy"))))
    assert current(forge).status == "archived"


def test_a_head_grounds_a_whole_write_up_to_its_last_fresh_moment(forge):
    forge.govern(grounded=True)
    read = forge.read("alice", heads=(forge.head("facts"),))
    body = Write((forge.change(DEPLOY), forge.change("facts/new")), based_on=(read,))
    write = forge.add("alice", body, time=forge.now + FRESH_MS)
    assert forge.state.ground(read).spent_in == write


@pytest.mark.parametrize("by_head", [False, True])
def test_one_read_grounds_every_part_of_a_group(forge, by_head):
    forge.govern(grounded=True)
    ids = (DEPLOY, "facts/new", "facts/newer")
    read = forge.read("alice", *ids * (not by_head), heads=(forge.head("facts"),) * by_head)
    start = forge.add_group("alice", *(Write((forge.change(i),), based_on=(read,)) for i in ids))
    assert forge.state.ground(read).spent_in == start


def test_an_approval_needs_no_read_of_its_own(forge):
    review_story(forge).govern(review="all", grounded=True)
    proposal = forge.propose("alice", DEPLOY, based_on=(forge.read("alice", DEPLOY),))
    assert forge.approve("rita", proposal, time=forge.now + 2 * FRESH_MS) == current(forge).version


@pytest.mark.parametrize(
    ("demands", "text", "memory"),
    [
        ({"max_chars": 3, "one_line": True}, "\n é\U0001f600\r\n", {"title": "T"}),
        ({"sources": ("file", "url")}, "text", {"sources": ("chat:1", "url:a")}),
        ({"fields": ("date", "status")}, "date: today\n- **Status:** open", {}),
        ({"fields": ("done", "confidence")}, "text", {"metadata": {"done": 0}, "confidence": 0.5}),
    ],
)
def test_text_that_meets_its_folders_demands_lands(forge, demands, text, memory):
    forge.govern(**demands)
    write = forge.add("alice", Write((forge.change(DEPLOY, text, memory=memory),)))
    assert current(forge).version == write


def test_a_later_policy_does_not_excuse_text_that_broke_the_one_before(audited):
    forge = story()
    forge.govern(max_chars=1)
    index = forge.force(forge.entry("alice", Write((forge.change(DEPLOY),))))
    forge.add(OPERATOR, Policy())
    with fails("D1", Tampered, entry=index):
        audited(forge)


@pytest.mark.parametrize("index", [PROPOSAL, PROPOSAL + 1], ids=["proposal", "reason"])
@pytest.mark.parametrize(("blob", "check"), [(b"{}", "B1"), (b"", "A4")])
def test_a_rejected_text_and_its_reason_can_be_neither_swapped_nor_withheld(
    audited, index, blob, check
):
    forge = review_story()
    forge.reject("rita", PROPOSAL, "Mondays are busy.")
    with fails(check, Tampered, entry=index):
        audited(forge, {index: [blob]})


def test_erasing_what_was_proposed_takes_its_reason_and_spares_the_memory_and_later_ones(audited):
    forge = review_story()
    rejection = forge.reject("rita", PROPOSAL, "Mondays are busy.")
    forge.add(OPERATOR, Erase((forge.place(DEPLOY).at(None),)))
    later = forge.propose("alice", DEPLOY)
    assert forge.brought(PROPOSAL) == forge.brought(rejection) == [b""]
    assert audited(forge).erased == 1
    for index in (SECOND, later):
        with fails("A4", Tampered, entry=index):
            audited(forge, {index: [b""]})


def test_a_receipt_tells_a_proposal_from_its_approval(forge):
    approval = review_story(forge).approve("rita", PROPOSAL)
    proved = verify(forge.receipt(PROPOSAL, approval), trust=forge.ledger).entries
    assert [(entry.author, entry.decides, entry.memories[0].status) for entry in proved] == [
        ("alice", None, "proposed"),
        ("rita", PROPOSAL, "active"),
    ]


def test_a_receipt_for_a_rejection_names_the_proposal(forge):
    rejection = review_story(forge).reject("rita", PROPOSAL, "Mondays are busy.")
    (proved,) = verify(forge.receipt(rejection), trust=forge.ledger).entries
    assert (proved.kind, proved.decides, proved.memories) == ("reject", PROPOSAL, ())


def test_a_receipt_cannot_pass_off_a_proposal_as_a_version_that_was_read():
    forge = review_story()
    read = forge.force(forge.entry("bob", Read((forge.place(DEPLOY).at(PROPOSAL),))))
    with fails("P6", Tampered):
        verify(forge.receipt(read), trust=forge.ledger)


def test_a_receipt_gives_the_challenge_that_a_read_signed(forge):
    challenge = forge.random(16)
    read = forge.read("bob", DEPLOY, challenge=challenge)
    assert verify(forge.receipt(read), trust=forge.ledger).entries[0].challenge == challenge.hex()

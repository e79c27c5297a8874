"""Illegal erasures."""

from memvouch_protocol.errors import Conflict, Denied, Malformed
from support.forge import (
    DEPLOY,
    FIRST,
    PROPOSAL,
    READ,
    SECOND,
    SECRET,
    TONE,
    private_story,
    review_story,
)
from support.violations.staging import (
    breaks,
    erasing,
)


def _forgotten_secret(f, **grantees):
    private_story(f, **grantees).mark_as("alice", TONE, "forgotten", owner="alice")
    return f.version(TONE, "alice")


@breaks("X1", Denied)
def agent_erases_shared_text_that_it_wrote(f):
    return erasing(f, f.place(DEPLOY).at(FIRST), author="alice")


@breaks("X1", Denied)
def grantee_erases(f):
    return erasing(f, _forgotten_secret(f, writers=("bob",)), author="bob")


@breaks("X1", Denied)
def owner_erases_shared_text_along_with_its_own(f):
    return erasing(f, _forgotten_secret(f), f.place(DEPLOY).at(FIRST), author="alice")


@breaks("X1", Denied)
def agent_erases_a_whole_space(f):
    private_story(f).revoke("alice")
    return erasing(f, author="bob", spaces=("alice",))


@breaks("X2", Malformed)
def erasure_of_an_entry_that_is_no_version(f):
    return erasing(f, f.place(DEPLOY).at(READ))


@breaks("X2", Malformed)
def erasure_of_a_memory_never_written(f):
    return erasing(f, f.place("facts/absent").at(FIRST))


@breaks("X2", Malformed)
def erasure_of_an_unseen_version(f):
    forgotten = f.mark_as("alice", DEPLOY, "forgotten")
    return erasing(f, f.version(DEPLOY), seen=forgotten)


@breaks("X2", Malformed)
def erasure_names_a_memory_twice(f):
    f.mark_as("alice", DEPLOY, "forgotten")
    return erasing(f, f.version(DEPLOY), f.place(DEPLOY).at(FIRST))


@breaks("X2", Malformed)
def erasure_of_nothing(f):
    return erasing(f, author="bob")


@breaks("X3", Conflict)
def active_memory_erased(f):
    return erasing(f, f.version(DEPLOY))


@breaks("X3", Conflict)
def archived_private_memory_erased(f):
    private_story(f).mark_as("alice", TONE, "archived", owner="alice")
    return erasing(f, f.place(TONE, "alice").at(SECRET), author="alice")


@breaks("X3", Conflict)
def erasure_reaches_text_since_restored(f):
    f.mark_as("alice", DEPLOY, "active", origin=FIRST)
    return erasing(f, f.place(DEPLOY).at(SECOND))


@breaks("X4", Conflict)
def space_of_an_active_agent_erased(f):
    return erasing(private_story(f), spaces=("alice",))


@breaks("X4", Conflict)
def space_never_opened_erased(f):
    f.revoke("alice")
    return erasing(f, spaces=("alice",))


@breaks("X4", Conflict)
def space_of_an_unknown_agent_erased(f):
    return erasing(f, spaces=("carol",))


@breaks("X4", Conflict)
def space_erased_twice(f):
    private_story(f).remove("alice")
    return erasing(f, spaces=("alice",))


@breaks("X1", Denied)
def agent_erases_what_it_proposed(f):
    return erasing(review_story(f), f.place(DEPLOY).at(None), author="alice")


@breaks("X2", Malformed)
def erasure_names_a_proposal_as_a_version(f):
    return erasing(review_story(f), f.place(DEPLOY).at(PROPOSAL))

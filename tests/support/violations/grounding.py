"""Writes in a grounded folder that rest on no read, or on one that will not do."""

from memvouch_protocol.errors import Conflict, Denied
from memvouch_protocol.events import OPERATOR, Head, Write
from memvouch_protocol.policy import Policy
from support.forge import (
    DEPLOY,
    SECOND,
)
from support.violations.staging import (
    breaks,
    proposing,
    writing,
)

FRESH_MS = Policy().grounding_minutes * 60_000


def _read(f, *memory_ids, author="alice", **fields):
    """Make `facts` grounded, and read in it."""
    f.govern(grounded=True)
    return f.read(author, *memory_ids, **fields)


def _resting_on(f, read, memory_id=DEPLOY, **options):
    return f.entry("alice", Write((f.change(memory_id),), based_on=(read,)), **options)


@breaks("F7", Denied)
def write_cites_no_read(f):
    _read(f, DEPLOY)
    return writing(f, f.change(DEPLOY))


@breaks("F7", Denied)
def proposal_cites_no_read(f):
    _read(f, DEPLOY)
    return proposing(f, f.change(DEPLOY))


@breaks("F7", Denied)
def write_rests_on_another_agents_read(f):
    return _resting_on(f, _read(f, DEPLOY, author="bob"))


@breaks("F7", Denied)
def write_rests_on_a_read_of_another_memory(f):
    return _resting_on(f, _read(f, "facts/other"))


@breaks("F7", Denied)
def write_rests_on_the_head_of_another_folder(f):
    return _resting_on(f, _read(f, heads=(f.head("notes"),)))


@breaks("F7", Denied)
def write_rests_on_a_read_of_the_past(f):
    return _resting_on(f, _read(f, DEPLOY, at=SECOND + 1))


@breaks("F7", Denied)
def write_rests_on_a_read_from_before_the_folder_was_grounded(f):
    read = f.read("alice", DEPLOY)
    f.govern(grounded=True)
    return _resting_on(f, read)


@breaks("F7", Denied)
def read_covers_only_one_of_two_changes(f):
    read = _read(f, DEPLOY)
    return writing(f, f.change(DEPLOY), f.change("facts/new"), based_on=(read,))


@breaks("F8", Conflict)
def read_spent_twice(f):
    read = _read(f, DEPLOY, "facts/new")
    f.write("alice", "facts/new", based_on=(read,))
    return _resting_on(f, read)


@breaks("F8", Conflict)
def read_spent_on_a_proposal_since_withdrawn(f):
    read = _read(f, DEPLOY)
    f.reject("alice", f.propose("alice", DEPLOY, based_on=(read,)))
    return _resting_on(f, read)


@breaks("F8", Conflict)
def read_too_old(f):
    return _resting_on(f, _read(f, DEPLOY), time=f.now + FRESH_MS + 1)


@breaks("F8", Conflict)
def read_dated_after_the_write_by_an_era(f):
    read = _read(f, DEPLOY)
    f.begin_era(time=f.now - 10**9)
    return _resting_on(f, read)


@breaks("F8", Conflict)
def memory_changed_since_the_read(f):
    read = _read(f, DEPLOY)
    f.write(OPERATOR, DEPLOY)
    return _resting_on(f, read)


@breaks("F8", Conflict)
def folder_changed_since_the_read(f):
    read = _read(f, heads=(f.head("facts"),))
    f.write(OPERATOR, "facts/other")
    return _resting_on(f, read)


@breaks("F8", Conflict)
def read_claims_that_the_folder_is_empty(f):
    return _resting_on(f, _read(f, heads=(Head("facts"),)), "facts/new")

"""Writes and reads that are illegal under any policy."""

from msgspec.structs import replace

from memvouch_protocol.errors import Conflict, Denied, Malformed
from memvouch_protocol.events import OPERATOR, Head, Read, Write
from support.forge import (
    DEPLOY,
    FIRST,
    PROPOSAL,
    READ,
    SECOND,
    private_story,
    review_story,
)
from support.violations.staging import (
    breaks,
    erasing,
    private_write,
    proposing,
    whole_group,
    writing,
)


@breaks("W1", Denied)
def reader_writes(f):
    f.enrol("guest", "reader")
    return writing(f, author="guest")


@breaks("W1", Denied)
def reader_writes_where_it_was_granted_to(f):
    f.enrol("guest", "reader")
    return private_write(private_story(f, writers=("guest",)), "guest")


@breaks("W2", Malformed)
def based_on_a_write(f):
    return writing(f, based_on=(FIRST,))


@breaks("W2", Malformed)
def based_on_an_unseen_read(f):
    return writing(f, based_on=(READ,), seen=READ)


@breaks("W3", Conflict)
def expects_a_replaced_version(f):
    return writing(f, expect=(f.place(DEPLOY).at(FIRST),))


@breaks("W3", Conflict)
def expects_a_written_slot_to_be_absent(f):
    return writing(f, expect=(f.place(DEPLOY).at(None),))


@breaks("W3", Conflict)
def expects_an_old_folder_head(f):
    return writing(f, expect_heads=(Head("facts", entry=FIRST),))


@breaks("W3", Conflict)
def expects_an_unseen_version(f):
    return writing(f, expect=(f.version(DEPLOY),), seen=SECOND)


@breaks("W4", Malformed)
def one_memory_changed_twice(f):
    return writing(f, f.change(DEPLOY), f.change(DEPLOY))


@breaks("W5", Conflict)
def lost_update(f):
    return writing(f, f.change(DEPLOY, prev=FIRST))


@breaks("W5", Conflict)
def created_over_an_existing_memory(f):
    return writing(f, f.change(DEPLOY, prev=None))


@breaks("W5", Conflict)
def one_memory_changed_by_two_parts(f):
    twice = Write((f.change(DEPLOY),)), Write((f.change(DEPLOY, prev=f.size),))
    first, second = f.parts("alice", *twice)
    f.append(first)
    return second


@breaks("W6", Malformed)
def keeps_text_that_was_never_there(f):
    return writing(f, f.change(DEPLOY, keeps=FIRST))


@breaks("W6", Malformed)
def keeps_another_memorys_text(f):
    content = f.last.event.body.changes[0].content
    return writing(f, f.change("facts/new", keeps=SECOND, content=content))


@breaks("W7", Malformed)
def carries_a_version_never_written(f):
    return writing(f, f.change("facts/new", carries=(f.place(DEPLOY).at(READ),)))


@breaks("W8", Conflict)
def erased_text_restored(f):
    f.erase(OPERATOR, DEPLOY)
    return writing(f, f.keeping(DEPLOY, "active"))


@breaks("W8", Conflict)
def earlier_erased_text_archived(f):
    f.erase(OPERATOR, DEPLOY)
    return writing(f, f.keeping(DEPLOY, "archived", origin=FIRST))


@breaks("W8", Conflict)
def erased_text_restored_after_a_narrower_erasure(f):
    f.erase(OPERATOR, DEPLOY)
    f.append(erasing(f, f.place(DEPLOY).at(FIRST)))
    return writing(f, f.keeping(DEPLOY, "active"))


@breaks("R1", Malformed)
def read_at_a_point_not_before_seen(f):
    return f.entry("alice", Read(at=f.size))


@breaks("R1", Malformed)
def read_at_a_point_inside_a_group(f):
    return f.entry("alice", Read(at=whole_group(f)))


@breaks("R2", Conflict)
def read_of_a_replaced_version(f):
    return f.entry("alice", Read((f.place(DEPLOY).at(FIRST),)))


@breaks("R2", Conflict)
def read_of_a_version_not_yet_written(f):
    return f.entry("alice", Read((f.version(DEPLOY),), at=SECOND))


@breaks("R2", Conflict)
def read_denies_that_a_memory_exists(f):
    return f.entry("alice", Read((f.place(DEPLOY).at(None),)))


@breaks("R3", Malformed)
def read_names_a_head_to_come(f):
    return f.entry("alice", Read(heads=(Head("facts", entry=f.size),)))


@breaks("R3", Malformed)
def past_read_names_a_later_head(f):
    return f.entry("alice", Read(heads=(f.head("facts"),), at=SECOND))


@breaks("W1", Denied)
def reader_proposes(f):
    f.enrol("guest", "reader")
    return proposing(f, author="guest")


@breaks("W4", Malformed)
def write_of_nothing(f):
    return f.entry("alice", Write())


@breaks("W4", Malformed)
def group_ends_in_a_part_that_changes_nothing(f):
    first, last = f.parts("alice", Write((f.change(DEPLOY),)), Write())
    f.append(first)
    return last


@breaks("W5", Conflict)
def proposal_replaces_an_old_version(f):
    return proposing(f, f.change(DEPLOY, prev=FIRST))


@breaks("W6", Malformed)
def kept_text_given_a_smaller_size(f):
    return writing(f, f.keeping(DEPLOY, size=0))


@breaks("W6", Malformed)
def keeps_text_that_was_only_proposed(f):
    (change,) = review_story(f).last.event.body.changes
    return writing(f, replace(change, keeps=PROPOSAL), author=OPERATOR)


@breaks("R2", Conflict)
def read_of_what_was_only_proposed(f):
    return review_story(f).entry("bob", Read((f.place(DEPLOY).at(PROPOSAL),)))

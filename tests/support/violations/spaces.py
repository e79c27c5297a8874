"""Illegal grants, and illegal uses of a private space."""

from msgspec.structs import replace

from memvouch_protocol.errors import Conflict, Denied, Malformed, NotFound
from memvouch_protocol.events import OPERATOR, Read
from support.forge import (
    DEPLOY,
    TONE,
    private_story,
)
from support.violations.staging import (
    breaks,
    private_write,
    writing,
)


def _private_read(f, author):
    return f.entry(author, Read((f.version(TONE, "alice"),)))


@breaks("S1", Denied)
def grantee_shares_the_space_further(f):
    f.enrol("carol")
    private_story(f, writers=("bob",))
    return f.entry("bob", f.grant("alice", readers=("carol",), writers=("bob",)))


@breaks("S1", Denied)
def space_opened_in_anothers_name(f):
    return f.entry("bob", f.grant("alice"))


@breaks("S1", Denied)
def reader_opens_a_space(f):
    f.enrol("guest", "reader")
    return f.entry("guest", f.grant("guest"))


@breaks("S2", Malformed)
def grantee_is_both_reader_and_writer(f):
    return f.entry("alice", f.grant("alice", readers=("bob",), writers=("bob",)))


@breaks("S2", Malformed)
def owner_is_its_own_grantee(f):
    return f.entry("alice", f.grant("alice", readers=("alice",)))


@breaks("S2", Malformed)
def operator_is_a_grantee(f):
    return f.entry("alice", f.grant("alice", writers=(OPERATOR,)))


@breaks("S2", NotFound)
def unknown_grantee(f):
    return f.entry("alice", f.grant("alice", readers=("carol",)))


@breaks("S2", NotFound)
def revoked_grantee(f):
    f.revoke("bob")
    return f.entry("alice", f.grant("alice", readers=("bob",)))


@breaks("S2", NotFound)
def unknown_owner(f):
    return f.entry(OPERATOR, f.grant("carol"))


@breaks("S3", Conflict)
def two_grants_start_one_epoch(f):
    return private_story(f).entry("alice", f.grant("alice", epoch=0))


@breaks("S3", Conflict)
def first_epoch_skipped(f):
    return f.entry("alice", f.grant("alice", epoch=1))


@breaks("S3", Conflict)
def grant_missed_a_rotation(f):
    rotated = f.rotate("bob")
    return f.entry("alice", f.grant("alice", readers=("bob",)), seen=f.seen(rotated))


@breaks("S3", Denied)
def erased_space_opened_again(f):
    private_story(f).remove("alice")
    return f.entry(OPERATOR, f.grant("alice"))


@breaks("S4", Denied)
def stranger_reads_a_private_memory(f):
    return _private_read(private_story(f), "bob")


@breaks("S4", Denied)
def stranger_writes_a_private_memory(f):
    return private_write(private_story(f), "bob")


@breaks("S4", Denied)
def write_to_a_space_never_opened(f):
    return private_write(f)


@breaks("S4", Denied)
def write_under_a_grant_to_read(f):
    return private_write(private_story(f, readers=("bob",)), "bob")


@breaks("S4", Denied)
def former_grantee_reads_as_of_when_it_could(f):
    ended = private_story(f, readers=("bob",)).share("alice")
    return f.entry("bob", Read((f.version(TONE, "alice"),)), seen=f.seen(ended))


@breaks("S4", Denied)
def read_of_an_erased_space(f):
    private_story(f, readers=("bob",)).remove("alice")
    return _private_read(f, "bob")


@breaks("S4", Denied)
def write_to_an_erased_space(f):
    private_story(f).remove("alice")
    return private_write(f, OPERATOR)


@breaks("S5", Malformed)
def private_text_in_the_clear(f):
    return private_write(private_story(f), sealed=None)


@breaks("S5", Malformed)
def shared_text_sealed(f):
    return writing(f, f.change(DEPLOY, sealed=f.change(TONE, owner="alice").sealed))


@breaks("S5", Malformed)
def kept_text_sealed_again(f):
    kept = private_story(f).keeping(TONE, "archived", owner="alice")
    return writing(f, replace(kept, sealed=f.change(TONE, owner="alice").sealed))


@breaks("S6", Conflict)
def sealed_under_the_key_that_a_former_grantee_has(f):
    change = private_story(f, readers=("bob",)).change(TONE, owner="alice")
    f.share("alice")
    return writing(f, change)


@breaks("S6", Conflict)
def sealed_under_an_epoch_to_come(f):
    change = private_story(f).change(TONE, owner="alice")
    return writing(f, replace(change, sealed=replace(change.sealed, epoch=1)))


@breaks("S6", Conflict)
def sealed_after_the_owner_was_rotated(f):
    private_story(f).rotate("alice")
    return private_write(f)


@breaks("S6", Conflict)
def sealed_after_a_grantee_was_revoked(f):
    private_story(f, readers=("bob",)).revoke("bob")
    return private_write(f)


@breaks("S6", Conflict)
def sealed_after_an_era(f):
    private_story(f).begin_era()
    return private_write(f)


@breaks("S4", Denied)
def moderator_writes_new_text_in_a_private_space(f):
    private_story(f).enrol("mod", "moderator")
    return private_write(f, "mod")


@breaks("S4", Denied)
def reviewer_forgets_a_private_memory(f):
    private_story(f).enrol("rita", "reviewer")
    return writing(f, f.keeping(TONE, "forgotten", owner="alice"), author="rita")

"""Ways to break the rule book. Each extends `story()` honestly, then returns the illegal entry."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from memvouch_protocol.errors import Conflict, Denied, Malformed, NotFound, Tampered, Untrusted
from memvouch_protocol.events import OPERATOR, Agent, Erase, Head, Part, Read, Seen, Write
from memvouch_protocol.limits import EVENT_WINDOW_MS
from memvouch_protocol.policy import Policy
from support.forge import (
    DEPLOY,
    FIRST,
    PRIVATE_PREFS,
    READ,
    SECOND,
    SECRET,
    START,
    TONE,
    Forge,
    private_story,
    story,
)

LATER = START + 10**9


class Violation(NamedTuple):
    name: str
    check: str
    family: type
    build: Callable

    def stage(self):
        """The log as it stands before the illegal entry, and that entry."""
        forge = story()
        return forge, self.build(forge)


VIOLATIONS = []


def breaks(check, family):
    return lambda build: VIOLATIONS.append(Violation(build.__name__, check, family, build))


def _write(f, *changes, author="alice", seen=None, **fields):
    return f.entry(author, Write(changes or (f.change("facts/new"),), **fields), seen=f.seen(seen))


def _registrar(f, body):
    f.enrol("desk", "registrar", expires=LATER)
    return f.entry("desk", body)


def _open_group(f):
    first, second = f.parts("alice", Read(), Read())
    f.append(first)
    return second


def _whole_group(f):
    return f.append(_open_group(f))


def _private_write(f, author="alice", **fields):
    return _write(f, f.change(TONE, owner="alice", **fields), author=author)


def _private_read(f, author):
    return f.entry(author, Read((f.version(TONE, "alice"),)))


def _erase(f, *versions, author=OPERATOR, spaces=(), seen=None):
    return f.entry(author, Erase(versions, spaces), seen=f.seen(seen))


def _forgotten_secret(f, **grantees):
    private_story(f, **grantees).mark_as("alice", TONE, "forgotten", owner="alice")
    return f.version(TONE, "alice")


@breaks("G1", Malformed)
def second_genesis(f):
    return f.entry(OPERATOR, f.genesis)


@breaks("E3", Untrusted)
def signed_for_another_ledger(f):
    return f.entry("alice", Read(), ledger=Forge("other").ledger)


@breaks("E4", Denied)
def revoked_author(f):
    f.revoke("alice")
    return f.entry("alice", Read())


@breaks("E4", Denied)
def unknown_author(f):
    return f.entry("mallory", Read(), signer=f.new_identity())


@breaks("E4", Denied)
def author_at_its_expiry(f):
    f.enrol("temp", expires=LATER)
    return f.entry("temp", Read(), time=LATER)


@breaks("E5", Denied)
def signed_by_another_agent(f):
    return f.entry("alice", Read(), signer=f.signers["bob"])


@breaks("E5", Denied)
def signed_by_a_retired_key(f):
    retired = f.signers["alice"]
    f.rotate("alice")
    return f.entry("alice", Read(), signer=retired)


@breaks("E5", Denied)
def signed_by_a_retired_operator_key(f):
    retired = f.signers[OPERATOR]
    f.begin_era(new_keys=True)
    return f.entry(OPERATOR, f.agent("add", "carol"), signer=retired)


@breaks("E5", Denied)
def era_signed_by_the_key_that_it_brings(f):
    usurper = f.new_identity()
    return f.entry(OPERATOR, f.era(operator=usurper), signer=usurper)


@breaks("E6", Tampered)
def time_runs_backwards(f):
    return f.entry("alice", Read(), time=f.now - 1)


@breaks("E7", Tampered)
def saw_another_history(f):
    return f.entry("alice", Read(), seen=Seen(f.size, f.root(1)))


@breaks("E7", Tampered)
def saw_the_future(f):
    return f.entry("alice", Read(), seen=Seen(f.size + 1, f.root(f.size)))


@breaks("E7", Tampered)
def saw_nothing(f):
    return f.entry("alice", Read(), seen=f.seen(0))


@breaks("E7", Tampered)
def saw_half_a_group(f):
    return f.entry("alice", Read(), seen=f.seen(_whole_group(f)))


@breaks("E8", Conflict)
def replayed_after_the_window(f):
    return replace(f.last, time=f.now + EVENT_WINDOW_MS + 1)


@breaks("E8", Conflict)
def signed_in_an_earlier_era(f):
    lost = f.entry("alice", Read())
    f.begin_era()
    return lost


@breaks("E8", Conflict)
def era_played_twice(f):
    f.begin_era()
    return f.last


@breaks("E9", Conflict)
def replayed_at_the_end_of_the_window(f):
    return replace(f.last, time=f.now + EVENT_WINDOW_MS)


@breaks("E9", Conflict)
def nonce_used_for_another_event(f):
    return f.entry("bob", Read(), nonce=f.last.event.nonce)


@breaks("E10", Malformed)
def group_interrupted(f):
    return f.entry("alice", Read(), seen=_open_group(f).event.seen)


@breaks("E10", Malformed)
def group_without_its_first_part(f):
    return f.parts("alice", Read(), Read())[1]


@breaks("E10", Malformed)
def group_skips_a_part(f):
    first, _, third = f.parts("alice", Read(), Read(), Read())
    f.append(first)
    return third


@breaks("E10", Malformed)
def group_finished_by_another_author(f):
    event = _open_group(f).event
    return f.entry("bob", Read(), part=event.part, seen=event.seen)


@breaks("E10", Malformed)
def group_of_agent_events(f):
    return f.entry(OPERATOR, f.agent("add", "carol"), part=Part(f.random(16), 0, 2))


@breaks("E10", Malformed)
def era_inside_a_group(f):
    return f.entry(OPERATOR, f.era(), seen=_open_group(f).event.seen)


@breaks("O1", Denied)
def agent_begins_an_era(f):
    return f.entry("alice", f.era(operator=f.new_identity()))


@breaks("O1", Denied)
def agent_sets_the_policy(f):
    return f.entry("alice", Policy())


@breaks("O2", Denied)
def operator_key_never_accepted(f):
    return f.entry(OPERATOR, replace(f.era(), operator=f.new_identity().public()))


@breaks("O2", Denied)
def operator_key_accepted_another_ledger(f):
    heir = f.new_identity()
    elsewhere = Forge("other").era(operator=heir)
    return f.entry(OPERATOR, f.era(operator=heir, accepted=elsewhere.accepted))


@breaks("O2", Denied)
def acceptance_moved_to_another_history(f):
    era = f.era(operator=f.new_identity())
    f.enrol("mallory")
    return f.entry(OPERATOR, era)


@breaks("O2", Denied)
def acceptance_kept_beside_another_log_key(f):
    return f.entry(OPERATOR, f.era(operator=f.new_identity(), log_key=f.new_identity().sign_key))


@breaks("O2", Denied)
def acceptance_kept_beside_another_box_key(f):
    era = f.era(operator=f.new_identity())
    return f.entry(OPERATOR, replace(era, operator=replace(era.operator, box=f.random(32))))


@breaks("O3", Conflict)
def era_held_back(f):
    return f.entry(OPERATOR, f.era(size=SECOND), seen=f.seen(SECOND))


@breaks("K1", Malformed)
def added_without_an_enrolment(f):
    return f.entry(OPERATOR, Agent("add", "carol"))


@breaks("K1", Denied)
def second_operator(f):
    return f.entry(OPERATOR, f.agent("add", "carol", "operator"))


@breaks("K1", Denied)
def operator_revoked(f):
    return f.entry(OPERATOR, f.agent("revoke", OPERATOR))


@breaks("K2", Denied)
def agent_enrols_an_agent(f):
    return f.entry("alice", f.agent("add", "carol"))


@breaks("K2", Denied)
def registrar_enrols_a_reviewer(f):
    return _registrar(f, f.agent("add", "carol", "reviewer", expires=LATER))


@breaks("K2", Denied)
def registrar_enrols_for_ever(f):
    return _registrar(f, f.agent("add", "carol"))


@breaks("K2", Denied)
def registrar_enrols_past_its_own_expiry(f):
    return _registrar(f, f.agent("add", "carol", expires=LATER + 1))


@breaks("K2", Denied)
def registrar_enrols_in_another_seat(f):
    return _registrar(f, f.agent("add", "carol", expires=LATER, seat=f.random(16)))


@breaks("K2", Denied)
def registrar_takes_over_the_operators_agent(f):
    return _registrar(f, f.agent("rotate", "alice", expires=LATER))


@breaks("K3", Conflict)
def name_used_again(f):
    f.revoke("alice")
    return f.entry(OPERATOR, f.agent("add", "alice"))


@breaks("K4", NotFound)
def unknown_agent_revoked(f):
    return f.entry(OPERATOR, f.agent("revoke", "carol"))


@breaks("K4", NotFound)
def revoked_agent_rotated(f):
    f.revoke("alice")
    return f.entry(OPERATOR, f.agent("rotate", "alice"))


@breaks("K5", Conflict)
def key_serves_two_names(f):
    return f.entry(OPERATOR, f.agent("add", "carol", keys=f.signers["alice"].public()))


@breaks("K5", Conflict)
def agents_key_made_the_operators(f):
    return f.entry(OPERATOR, f.era(operator=f.signers["alice"]))


@breaks("K5", Conflict)
def retired_operator_key_brought_back(f):
    retired = f.signers[OPERATOR]
    f.begin_era(new_keys=True)
    return f.entry(OPERATOR, f.era(operator=retired))


@breaks("K5", Conflict)
def new_operator_key_given_to_an_agent(f):
    f.begin_era(new_keys=True)
    return f.entry(OPERATOR, f.agent("add", "carol", keys=f.signers[OPERATOR].public()))


@breaks("W1", Denied)
def reader_writes(f):
    f.enrol("guest", "reader")
    return _write(f, author="guest")


@breaks("W1", Denied)
def reader_writes_where_it_was_granted_to(f):
    f.enrol("guest", "reader")
    return _private_write(private_story(f, writers=("guest",)), "guest")


@breaks("W2", Malformed)
def based_on_a_write(f):
    return _write(f, based_on=(FIRST,))


@breaks("W2", Malformed)
def based_on_an_unseen_read(f):
    return _write(f, based_on=(READ,), seen=READ)


@breaks("W3", Conflict)
def expects_a_replaced_version(f):
    return _write(f, expect=(f.place(DEPLOY).at(FIRST),))


@breaks("W3", Conflict)
def expects_a_written_slot_to_be_absent(f):
    return _write(f, expect=(f.place(DEPLOY).at(None),))


@breaks("W3", Conflict)
def expects_an_old_folder_head(f):
    return _write(f, expect_heads=(Head("facts", entry=FIRST),))


@breaks("W3", Conflict)
def expects_an_unseen_version(f):
    return _write(f, expect=(f.version(DEPLOY),), seen=SECOND)


@breaks("W4", Malformed)
def one_memory_changed_twice(f):
    return _write(f, f.change(DEPLOY), f.change(DEPLOY))


@breaks("W5", Conflict)
def lost_update(f):
    return _write(f, f.change(DEPLOY, prev=FIRST))


@breaks("W5", Conflict)
def created_over_an_existing_memory(f):
    return _write(f, f.change(DEPLOY, prev=None))


@breaks("W5", Conflict)
def one_memory_changed_by_two_parts(f):
    twice = Write((f.change(DEPLOY),)), Write((f.change(DEPLOY, prev=f.size),))
    first, second = f.parts("alice", *twice)
    f.append(first)
    return second


@breaks("W6", Malformed)
def keeps_text_that_was_never_there(f):
    return _write(f, f.change(DEPLOY, keeps=FIRST))


@breaks("W6", Malformed)
def keeps_another_memorys_text(f):
    content = f.last.event.body.changes[0].content
    return _write(f, f.change("facts/new", keeps=SECOND, content=content))


@breaks("W7", Malformed)
def carries_a_version_never_written(f):
    return _write(f, f.change("facts/new", carries=(f.place(DEPLOY).at(READ),)))


@breaks("W8", Conflict)
def erased_text_restored(f):
    f.erase(OPERATOR, DEPLOY)
    return _write(f, f.keeping(DEPLOY, "active"))


@breaks("W8", Conflict)
def earlier_erased_text_archived(f):
    f.erase(OPERATOR, DEPLOY)
    return _write(f, f.keeping(DEPLOY, "archived", origin=FIRST))


@breaks("W8", Conflict)
def erased_text_restored_after_a_narrower_erasure(f):
    f.erase(OPERATOR, DEPLOY)
    f.append(_erase(f, f.place(DEPLOY).at(FIRST)))
    return _write(f, f.keeping(DEPLOY, "active"))


@breaks("F1", Denied)
def shared_memory_in_a_private_folder(f):
    f.add(OPERATOR, PRIVATE_PREFS)
    return _write(f, f.change(TONE))


@breaks("F1", Denied)
def shared_text_archived_into_a_private_folder(f):
    f.add(OPERATOR, PRIVATE_PREFS)
    return _write(f, f.change(TONE, status="archived"))


@breaks("F1", Denied)
def shared_memory_restored_in_a_folder_now_private(f):
    f.write("alice", TONE)
    f.add(OPERATOR, PRIVATE_PREFS)
    f.mark_as("alice", TONE, "forgotten")
    return _write(f, f.keeping(TONE, "active"))


@breaks("R1", Malformed)
def read_at_a_point_not_before_seen(f):
    return f.entry("alice", Read(at=f.size))


@breaks("R1", Malformed)
def read_at_a_point_inside_a_group(f):
    return f.entry("alice", Read(at=_whole_group(f)))


@breaks("R2", Conflict)
def read_of_a_replaced_version(f):
    return f.entry("alice", Read((f.place(DEPLOY).at(FIRST),)))


@breaks("R2", Conflict)
def read_of_a_version_not_yet_written(f):
    return f.entry("alice", Read((f.version(DEPLOY),), at=SECOND))


@breaks("R2", Conflict)
def read_denies_that_a_memory_exists(f):
    return f.entry("alice", Read((f.place(DEPLOY).at(None),)))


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
    return _private_write(private_story(f), "bob")


@breaks("S4", Denied)
def write_to_a_space_never_opened(f):
    return _private_write(f)


@breaks("S4", Denied)
def write_under_a_grant_to_read(f):
    return _private_write(private_story(f, readers=("bob",)), "bob")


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
    return _private_write(f, OPERATOR)


@breaks("S5", Malformed)
def private_text_in_the_clear(f):
    return _private_write(private_story(f), sealed=None)


@breaks("S5", Malformed)
def shared_text_sealed(f):
    return _write(f, f.change(DEPLOY, sealed=f.change(TONE, owner="alice").sealed))


@breaks("S5", Malformed)
def kept_text_sealed_again(f):
    kept = private_story(f).keeping(TONE, "archived", owner="alice")
    return _write(f, replace(kept, sealed=f.change(TONE, owner="alice").sealed))


@breaks("S6", Conflict)
def sealed_under_the_key_that_a_former_grantee_has(f):
    change = private_story(f, readers=("bob",)).change(TONE, owner="alice")
    f.share("alice")
    return _write(f, change)


@breaks("S6", Conflict)
def sealed_under_an_epoch_to_come(f):
    change = private_story(f).change(TONE, owner="alice")
    return _write(f, replace(change, sealed=replace(change.sealed, epoch=1)))


@breaks("S6", Conflict)
def sealed_after_the_owner_was_rotated(f):
    private_story(f).rotate("alice")
    return _private_write(f)


@breaks("S6", Conflict)
def sealed_after_a_grantee_was_revoked(f):
    private_story(f, readers=("bob",)).revoke("bob")
    return _private_write(f)


@breaks("S6", Conflict)
def sealed_after_an_era(f):
    private_story(f).begin_era()
    return _private_write(f)


@breaks("X1", Denied)
def agent_erases_shared_text_that_it_wrote(f):
    return _erase(f, f.place(DEPLOY).at(FIRST), author="alice")


@breaks("X1", Denied)
def grantee_erases(f):
    return _erase(f, _forgotten_secret(f, writers=("bob",)), author="bob")


@breaks("X1", Denied)
def owner_erases_shared_text_along_with_its_own(f):
    return _erase(f, _forgotten_secret(f), f.place(DEPLOY).at(FIRST), author="alice")


@breaks("X1", Denied)
def agent_erases_a_whole_space(f):
    private_story(f).revoke("alice")
    return _erase(f, author="bob", spaces=("alice",))


@breaks("X2", Malformed)
def erasure_of_an_entry_that_is_no_version(f):
    return _erase(f, f.place(DEPLOY).at(READ))


@breaks("X2", Malformed)
def erasure_without_an_entry(f):
    return _erase(f, f.place(DEPLOY).at(None))


@breaks("X2", Malformed)
def erasure_of_a_memory_never_written(f):
    return _erase(f, f.place("facts/absent").at(FIRST))


@breaks("X2", Malformed)
def erasure_of_an_unseen_version(f):
    forgotten = f.mark_as("alice", DEPLOY, "forgotten")
    return _erase(f, f.version(DEPLOY), seen=forgotten)


@breaks("X2", Malformed)
def erasure_names_a_memory_twice(f):
    f.mark_as("alice", DEPLOY, "forgotten")
    return _erase(f, f.version(DEPLOY), f.place(DEPLOY).at(FIRST))


@breaks("X2", Malformed)
def erasure_of_nothing(f):
    return _erase(f, author="bob")


@breaks("X3", Conflict)
def active_memory_erased(f):
    return _erase(f, f.version(DEPLOY))


@breaks("X3", Conflict)
def archived_private_memory_erased(f):
    private_story(f).mark_as("alice", TONE, "archived", owner="alice")
    return _erase(f, f.place(TONE, "alice").at(SECRET), author="alice")


@breaks("X3", Conflict)
def erasure_reaches_text_since_restored(f):
    f.mark_as("alice", DEPLOY, "active", origin=FIRST)
    return _erase(f, f.place(DEPLOY).at(SECOND))


@breaks("X4", Conflict)
def space_of_an_active_agent_erased(f):
    return _erase(private_story(f), spaces=("alice",))


@breaks("X4", Conflict)
def space_never_opened_erased(f):
    f.revoke("alice")
    return _erase(f, spaces=("alice",))


@breaks("X4", Conflict)
def space_of_an_unknown_agent_erased(f):
    return _erase(f, spaces=("carol",))


@breaks("X4", Conflict)
def space_erased_twice(f):
    private_story(f).remove("alice")
    return _erase(f, spaces=("alice",))

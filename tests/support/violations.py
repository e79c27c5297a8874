"""Ways to break the rule book. Each extends `story()` honestly, then returns the illegal entry."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from memvouch_protocol.errors import Conflict, Denied, Malformed, NotFound, Tampered, Untrusted
from memvouch_protocol.events import OPERATOR, Agent, Head, Part, Read, Seen, Write
from memvouch_protocol.limits import EVENT_WINDOW_MS
from support.forge import DEPLOY, FIRST, READ, SECOND, START, Forge, story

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


@breaks("W1", Denied)
def reader_writes(f):
    f.enrol("guest", "reader")
    return _write(f, author="guest")


@breaks("W1", Denied)
def write_to_a_private_space(f):
    return _write(f, f.change("facts/new", owner="alice"))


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

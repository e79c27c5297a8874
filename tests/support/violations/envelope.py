"""Entries that break what every event must meet, whatever its kind."""

from msgspec.structs import replace

from memvouch_protocol.errors import Conflict, Denied, Malformed, Tampered, Untrusted
from memvouch_protocol.events import OPERATOR, Part, Read, Seen
from memvouch_protocol.limits import EVENT_WINDOW_MS
from support.forge import (
    Forge,
)
from support.violations.staging import (
    LATER,
    breaks,
    open_group,
    whole_group,
)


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
    return f.entry("alice", Read(), seen=f.seen(whole_group(f)))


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
    return f.entry("alice", Read(), seen=open_group(f).event.seen)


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
    event = open_group(f).event
    return f.entry("bob", Read(), part=event.part, seen=event.seen)


@breaks("E10", Malformed)
def group_of_agent_events(f):
    return f.entry(OPERATOR, f.agent("add", "carol"), part=Part(f.random(16), 0, 2))


@breaks("E10", Malformed)
def era_inside_a_group(f):
    return f.entry(OPERATOR, f.era(), seen=open_group(f).event.seen)

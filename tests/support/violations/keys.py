"""Illegal eras, policies and enrolments."""

from msgspec.structs import replace

from memvouch_protocol.errors import Conflict, Denied, Malformed, NotFound
from memvouch_protocol.events import OPERATOR, Agent
from memvouch_protocol.policy import Policy
from support.forge import (
    SECOND,
    Forge,
)
from support.violations.staging import (
    LATER,
    breaks,
)


def _registrar(f, body):
    f.enrol("desk", "registrar", expires=LATER)
    return f.entry("desk", body)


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

"""The rules for what the operator alone signs: `genesis`, `era` and `policy`."""

from hashlib import sha256

from memvouch_protocol import canonical
from memvouch_protocol.checkpoints import LogKey
from memvouch_protocol.errors import Conflict, Denied, Malformed, Tampered
from memvouch_protocol.events import (
    OPERATOR,
    Enrolment,
    Entry,
    EraEvent,
    Event,
    GenesisEvent,
    PolicyEvent,
    Seen,
    signed_message,
)
from memvouch_protocol.keys import PublicKeys, is_signed
from memvouch_protocol.merkle import EMPTY_ROOT
from memvouch_protocol.rules.agents import claim_keys
from memvouch_protocol.state import (
    LEDGER_KEY,
    POLICY_KEY,
    AgentRow,
    Effects,
    LedgerRow,
    Log,
    PolicyRow,
    agent_key,
)


def genesis(log: Log, entry: Entry, event: GenesisEvent) -> Effects:
    if log.size != 0:
        raise Malformed("Only entry 0 may be a genesis.", check="G1")
    operator = Enrolment("operator", event.body.operator)
    effects: Effects = {
        LEDGER_KEY: LedgerRow(event.ledger, check_genesis(entry, event)),
        POLICY_KEY: PolicyRow(event.body.policy, 0),
        agent_key(OPERATOR): AgentRow(operator, OPERATOR, (0,)),
    }
    claim_keys(log, operator.keys, effects)
    return effects


def check_genesis(entry: Entry, event: GenesisEvent) -> LogKey:
    """The first log key, provided that the entry is the genesis of the ledger that it names."""
    expected = (event.body.ledger_id(), OPERATOR, Seen(0, EMPTY_ROOT), None)
    if (event.ledger, event.author, event.seen, event.part) != expected:
        raise Tampered("The genesis entry does not match its ledger id.", check="G2")
    if not is_signed(event.body.operator.sign, signed_message(entry), entry.sig):
        raise Tampered("The genesis entry is not signed by its operator.", check="G2")
    return LogKey(f"memvouch/{event.ledger}", event.body.log_key)


def era(log: Log, event: EraEvent, author: AgentRow, effects: Effects) -> None:
    effects[LEDGER_KEY] = LedgerRow(event.ledger, check_era(event), log.size)
    # An era sets the time, so no window could keep one that was held back from landing later.
    if event.seen.size != log.size:
        raise Conflict("The log has grown since the era was signed.", "Sign it again.", check="O3")
    keys = event.body.operator
    if keys != author.enrolment.keys:
        claim_keys(log, keys, effects)
    entries = (*author.entries, log.size)
    effects[agent_key(OPERATOR)] = AgentRow(Enrolment("operator", keys), OPERATOR, entries)


def check_era(event: EraEvent) -> LogKey:
    """The era's log key. Its origin is new, so its checkpoints contradict none from before."""
    _require_operator(event, "begin an era")
    body = event.body
    terms = acceptance(event.ledger, event.seen, body.log_key, body.operator)
    if not is_signed(body.operator.sign, terms, body.accepted):
        raise Denied("The era's operator key has not accepted it.", check="O2")
    tag = sha256(canonical.encode(event)).hexdigest()[:32]
    return LogKey(f"memvouch/{event.ledger}/{tag}", body.log_key)


def acceptance(ledger: str, seen: Seen, log_key: bytes, operator: PublicKeys) -> bytes:
    """What a key signs to become the operator's: of this history alone, and beside these keys."""
    return f"memvouch/operator/v1\n{ledger}\n".encode() + seen.root + log_key + operator.box


def policy(log: Log, event: PolicyEvent, effects: Effects) -> None:
    _require_operator(event, "set the policy")
    effects[POLICY_KEY] = PolicyRow(event.body, log.size)


def _require_operator(event: Event, act: str) -> None:
    if event.author != OPERATOR:
        raise Denied(f"Only the operator may {act}.", "Pass --agent operator.", check="O1")

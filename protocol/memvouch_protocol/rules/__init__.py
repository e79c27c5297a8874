"""The rule book: whether an entry may come next, and what it changes.

The sequencer runs it before it appends and an auditor runs it again, so it depends on nothing
but the log: it has no clock, and never sees a memory's text.
"""

from typing import assert_never

from memvouch_protocol.events import (
    AgentEvent,
    Entry,
    EraEvent,
    EraseEvent,
    FeedbackEvent,
    GenesisEvent,
    GrantEvent,
    PolicyEvent,
    ProposeEvent,
    ReadEvent,
    RejectEvent,
    WriteEvent,
)
from memvouch_protocol.rules import agents, envelope, erasure, operator, reads, review, spaces
from memvouch_protocol.state import Effects, Log


def apply(log: Log, entry: Entry, signer: bytes | None = None) -> Effects:
    """The effects of appending `entry`; a refusal is raised. Nothing is changed either way.

    `signer` is a key under which the caller has already verified the entry's signature.
    """
    event = entry.event
    if isinstance(event, GenesisEvent):
        return operator.genesis(log, entry, event)
    author = envelope.authenticate(log, entry, signer)
    effects = envelope.admit(log, entry)
    role = author.enrolment.role
    if isinstance(event, WriteEvent):
        review.write(log, event, entry.time, role, effects)
    elif isinstance(event, ReadEvent):
        reads.read(log, event, entry.time, effects)
    elif isinstance(event, ProposeEvent):
        review.propose(log, event, entry.time, role, effects)
    elif isinstance(event, RejectEvent):
        review.reject(log, event, entry.time, role, effects)
    elif isinstance(event, FeedbackEvent):
        reads.feedback(log, event, role)
    elif isinstance(event, AgentEvent):
        agents.agent(log, event, author, effects)
    elif isinstance(event, GrantEvent):
        spaces.grant(log, event, author, effects)
    elif isinstance(event, EraseEvent):
        erasure.erase(log, event, effects)
    elif isinstance(event, PolicyEvent):
        operator.policy(log, event, effects)
    elif isinstance(event, EraEvent):
        operator.era(log, event, author, effects)
    else:
        assert_never(event)
    return effects

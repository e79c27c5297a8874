"""The rules for `agent`: who exists, and under which key."""

from msgspec.structs import replace

from memvouch_protocol.errors import Conflict, Denied, Malformed, NotFound
from memvouch_protocol.events import OPERATOR, AgentEvent, Enrolment
from memvouch_protocol.keys import PublicKeys
from memvouch_protocol.state import AgentRow, Effects, IndexRow, Log, agent_key, public_key_key


def agent(log: Log, event: AgentEvent, author: AgentRow, effects: Effects) -> None:
    body = event.body
    check_authority(event, author.enrolment)
    known = log.state.agent(body.name)
    if body.action == "add":
        if known is not None:
            raise Conflict(
                f"The name {body.name} is taken, and a name is never used again.",
                "Choose another name.",
                check="K3",
            )
    elif known is None or known.revoked:
        raise NotFound(f"There is no active agent named {body.name}.", check="K4")
    elif event.author not in (OPERATOR, known.enrolled_by):
        raise Denied(f"{event.author} did not enrol {body.name}.", check="K2")

    if body.enrolment is not None:
        claim_keys(log, body.enrolment.keys, effects)
        before = known.entries if known else ()
        row = AgentRow(body.enrolment, event.author, (*before, log.size))
    else:
        assert known is not None  # only `revoke` has no enrolment, and it found its agent
        row = replace(known, entries=(*known.entries, log.size), revoked=True)
    effects[agent_key(body.name)] = row


def check_authority(event: AgentEvent, author: Enrolment) -> None:
    """The part of the rule that needs no state, so that a receipt's reader can apply it too."""
    body, enrolment = event.body, event.body.enrolment
    if (enrolment is None) != (body.action == "revoke"):
        raise Malformed("Adding and rotating take an enrolment; revoking does not.", check="K1")
    if body.name == OPERATOR or (enrolment is not None and enrolment.role == "operator"):
        raise Denied("A ledger has one operator, which no agent event changes.", check="K1")
    if author.role == "operator":
        return
    if author.role != "registrar":
        raise Denied(
            f"{event.author} may not manage agents.",
            "Act as the operator or a registrar.",
            check="K2",
        )
    if enrolment is not None and (
        enrolment.role not in ("agent", "reader")
        or enrolment.seat != author.seat
        or enrolment.expires is None
        or (author.expires is not None and enrolment.expires > author.expires)
    ):
        raise Denied(
            "A registrar enrols only agents and readers, in its own seat, that expire no later "
            "than it does.",
            "Give an expiry, or act as the operator.",
            check="K2",
        )


def claim_keys(log: Log, keys: PublicKeys, effects: Effects) -> None:
    for key in (public_key_key(keys.sign), public_key_key(keys.box)):
        if log.state.row(key) is not None:
            raise Conflict("That key has served an agent before.", "Make a new key.", check="K5")
        effects[key] = IndexRow(log.size)

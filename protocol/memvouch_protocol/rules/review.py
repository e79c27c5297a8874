"""The rules for `write`, `propose` and `reject`: what lands at once, and what waits for review."""

from msgspec.structs import replace

from memvouch_protocol.errors import Conflict, Denied, Malformed, NotFound
from memvouch_protocol.events import ProposeEvent, RejectEvent, Role, WriteEvent
from memvouch_protocol.rules import folders, memories, reads
from memvouch_protocol.state import Effects, Log, ProposalRow, State, proposal_key

DAY_MS = 24 * 60 * 60 * 1000


def write(log: Log, event: WriteEvent, time: int, role: Role, effects: Effects) -> None:
    state, changes, approves = log.state, event.body.changes, event.body.approves
    _check_approves_throughout(log, event)
    if approves is not None:
        proposal = _approved(state, event, approves, time, role)
        landed = memories.change_memories(log, event, role)
        # The policy may have changed since the proposal, and a reviewer lends it no privilege.
        folders.check(state, proposal.author, changes, landed)
        _close(approves, proposal, log.size, effects)
    else:
        landed = _by_its_author(log, event, time, role, effects)
        if any(folders.needs_review(state, role, change) for change in changes):
            raise Denied("That change needs review.", "Propose it.", check="V1")
    effects.update(landed)


def propose(log: Log, event: ProposeEvent, time: int, role: Role, effects: Effects) -> None:
    body, part = event.body, event.part
    if any(change.owner is not None for change in body.changes):
        raise Malformed(
            "A write that needs review cannot change private memory too.",
            "Write the two apart.",
            check="V2",
        )
    if (old := body.rebases) is not None and (
        old >= event.seen.size or not log.state.proposal(old)
    ):
        raise Malformed(f"Entry {old} is not an earlier proposal.", check="V2")
    _by_its_author(log, event, time, role, effects)
    start, count = (log.size - part.number, part.count) if part else (log.size, 1)
    addresses = tuple(change.address() for change in body.changes)
    row = ProposalRow(event.author, time, start, count, body.fingerprint(), addresses)
    effects[proposal_key(log.size)] = row


def reject(log: Log, event: RejectEvent, time: int, role: Role, effects: Effects) -> None:
    """Its author may withdraw a proposal, and all but readers may sweep away an expired one."""
    state, start = log.state, event.body.proposal
    proposal = _open(state, start, event.seen.size)
    if proposal.start != start:
        raise Malformed("A rejection names a proposal's first entry.", check="V3")
    sweeps = role != "reader" and event.body.reason is None and time >= expiry(state, proposal)
    if role not in ("reviewer", "operator") and event.author != proposal.author and not sweeps:
        raise _not_a_reviewer(event.author)
    for index in range(start, start + proposal.count):
        _close(index, _open(state, index, event.seen.size), log.size, effects)


def expiry(state: State, proposal: ProposalRow) -> int:
    return proposal.time + state.policy().proposal_days * DAY_MS


def _by_its_author(
    log: Log, event: WriteEvent | ProposeEvent, time: int, role: Role, effects: Effects
) -> Effects:
    """Check all but the need for review, spend the reads, and give what would land."""
    landed = memories.change_memories(log, event, role)
    bound = [change for change in event.body.changes if not folders.is_undoing(role, change)]
    folders.check(log.state, event.author, bound, landed)
    policy = log.state.policy()
    grounded = [change for change in bound if policy.folder(change.folder).grounded]
    if grounded and role != "operator":
        reads.spend(log, event, time, grounded, effects)
    return landed


def _check_approves_throughout(log: Log, event: WriteEvent) -> None:
    if event.part and event.part.number and log.last and isinstance(log.last.event, WriteEvent):
        before = log.last.event.body.approves
        if event.body.approves != (None if before is None else before + 1):
            raise Malformed("The parts of a write approve different things.", check="V5")


def _approved(state: State, event: WriteEvent, index: int, time: int, role: Role) -> ProposalRow:
    proposal = _open(state, index, event.seen.size)
    if role not in ("reviewer", "operator"):
        raise _not_a_reviewer(event.author)
    if event.author == proposal.author and role != "operator":
        raise Denied("Nobody may approve their own proposal.", "Ask another reviewer.", check="V4")
    number, count = (event.part.number, event.part.count) if event.part else (0, 1)
    repeated = index - number, count, event.body.fingerprint()
    if repeated != (proposal.start, proposal.count, proposal.fingerprint):
        raise Malformed("An approval must repeat its proposal exactly.", check="V5")
    if time >= expiry(state, proposal):
        raise Conflict(
            f"Proposal {proposal.start} has expired.",
            f"Propose it anew with: memvouch rebase {proposal.start}",
            check="V6",
        )
    if any(c.keeps is None and state.erasure(c, index) for c in event.body.changes):
        raise Conflict(f"Text in proposal {proposal.start} has been erased.", check="V6")
    return proposal


def _open(state: State, index: int, seen: int) -> ProposalRow:
    proposal = state.proposal(index) if index < seen else None
    if proposal is None:
        raise NotFound(
            f"Entry {index} is not a proposal.", "`memvouch review` lists them.", check="V3"
        )
    if proposal.closed_in is not None:
        raise Conflict(f"Proposal {index} was closed in entry {proposal.closed_in}.", check="V3")
    return proposal


def _close(index: int, proposal: ProposalRow, entry: int, effects: Effects) -> None:
    effects[proposal_key(index)] = None
    effects[proposal_key(index, closed=True)] = replace(proposal, closed_in=entry)


def _not_a_reviewer(name: str) -> Denied:
    return Denied(
        f"{name} may not decide on proposals.",
        "Pass --agent operator, or the name of a reviewer.",
        check="V4",
    )

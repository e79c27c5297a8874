"""What a restore loses, and taking away again whatever the lost entries took away.

They come from the home's journal and from the ledger that is being replaced. Neither is trusted:
the operator signs each one anew, so it must be signed by someone who had the right.
"""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import NamedTuple

from memvouch.admin.agents import Agents
from memvouch.admin.grants import Grants
from memvouch.handle import Handle
from memvouch.identity.pins import PinFile
from memvouch.identity.retractions import note_retraction, noted_retractions
from memvouch.identity.spaces import grantees_of
from memvouch.location import Location
from memvouch.log.checked import CheckedLog, Held
from memvouch.log.proposals import drafts_of
from memvouch.log.signing import Statement
from memvouch.log.store import Store
from memvouch.memory.erase import erase_through
from memvouch_protocol.checkpoints import claimed_checkpoint
from memvouch_protocol.errors import Conflict, MemvouchError, NotFound, Tampered
from memvouch_protocol.events import (
    OPERATOR,
    AgentEvent,
    Entry,
    Era,
    EraEvent,
    Erase,
    EraseEvent,
    Grant,
    GrantEvent,
    Seen,
    decode_entry,
    signed_message,
)
from memvouch_protocol.keys import is_signed
from memvouch_protocol.rules.agents import check_authority
from memvouch_protocol.rules.erasure import check_eraser
from memvouch_protocol.state import member_key


class Losses(NamedTuple):
    reached: Seen  # how far the log is known to have gone
    retractions: list[Entry]  # oldest first. The operator's are authenticated, and no others yet
    era: Era | None  # the last that was lost, whose keys had replaced the backup's


def known_losses(copy: Handle, location: Location) -> Losses:
    """What is known to have come after a backup that is to be restored at `location`."""
    log = copy.log()
    reached, found = [log.seen], set(noted_retractions(copy.keys))
    with suppress(MemvouchError):
        pin = PinFile(copy.home.pin(location.named)).load()
        reached += [pin.seen] if pin and pin.ledger == log.ledger else []
    # The ledger that is being replaced may be damaged anywhere, so it yields what it can.
    with suppress(MemvouchError), ExitStack() as opened:
        opened.callback((store := Store.acquire(location.log)).release)
        if decode_entry(store.stored(0).data).event.ledger == log.ledger:
            checkpoint = claimed_checkpoint(store.tip().note)
            reached.append(Seen(checkpoint.size, checkpoint.root))
            found.update(_past_the_common_part(store, checkpoint.size, log))
    operator, era, retractions = log.keyring.enrolment(OPERATOR, log.size).keys, None, []
    for entry in _later_than(log, found):
        event = entry.event
        if event.author != OPERATOR or is_signed(operator.sign, signed_message(entry), entry.sig):
            if not isinstance(event, EraEvent):
                retractions.append(entry)
            elif event.author == OPERATOR:
                operator, era = event.body.operator, event.body
    return Losses(max(reached, key=lambda seen: seen.size), retractions, era)


def _past_the_common_part(store: Store, size: int, log: CheckedLog) -> Iterator[tuple[int, bytes]]:
    # The checkpoint is unchecked, and may claim any size.
    for index in reversed(range(size if store.has_entry(size - 1) else 0)):
        with suppress(Tampered):
            data = store.stored(index).data
            if index < log.size and data == log.included(index):
                return
            yield index, data


def _later_than(log: CheckedLog, found: set[tuple[int, bytes]]) -> list[Entry]:
    """After an earlier restore, one index may have held several entries.

    Those that an era of this backup left behind were dealt with then, and are not again.
    """
    began = log.entry(log.keyring.eras[-1]).time if log.keyring.eras else 0
    ended, later = log.entry(log.size - 1).time, []
    for index, data in found:
        with suppress(MemvouchError):
            entry = decode_entry(data)
            if index >= log.size:
                is_lost = entry.time >= began
            else:
                is_lost = entry.time >= ended and data != log.included(index)
            kinds = AgentEvent | EraseEvent | GrantEvent | EraEvent
            if is_lost and isinstance(entry.event, kinds) and entry.event.ledger == log.ledger:
                later.append((index, entry))
    return [entry for _, entry in sorted(later, key=lambda lost: (lost[1].time, lost[0]))]


def repeat(handle: Handle, entry: Entry) -> bool:
    """Take away again whatever a lost entry took away. Tells whether there was anything."""
    event, log = entry.event, handle.log()
    if event.author != OPERATOR and not _had_the_right(handle, log, entry):
        return False
    if isinstance(event, AgentEvent) and event.body.action != "add":
        with suppress(Conflict, NotFound):  # the backup has it already, or never had the agent
            [index] = handle.append(log, [Statement(event.body)], handle.author(OPERATOR))
            note_retraction(handle, index)
    elif isinstance(event, GrantEvent):
        _narrow(handle, event.body)
    elif isinstance(event, EraseEvent):
        _erase(handle, log, event.body)
    return handle.log().size > log.size


def _had_the_right(handle: Handle, log: CheckedLog, entry: Entry) -> bool:
    """Judged by the log as it now is, since a repeated rotation may have brought the key."""
    event = entry.event
    try:
        author = log.keyring.authenticate(log.size, entry)
        if isinstance(event, AgentEvent):
            # A key that the operator signed for would open private memory, as no registrar's may.
            name, revokes = event.body.name, event.body.action == "revoke"
            check_authority(event, author)
            is_member = any(handle.store.rows(member_key(name)))
            return handle.enrolled(name).enrolled_by == event.author and (revokes or not is_member)
        if isinstance(event, EraseEvent):
            check_eraser(event)
            return True
    except MemvouchError:
        return False
    return isinstance(event, GrantEvent) and event.body.owner == event.author


def _narrow(handle: Handle, grant: Grant) -> None:
    space, later = handle.store.state.space(grant.owner), grantees_of(grant)
    for name, writes in grantees_of(space.grant).items() if space and not space.gone else ():
        if name not in later:
            Grants(handle).revoke(name, owner=grant.owner)
        elif writes and not later[name] and not handle.enrolled(name).revoked:
            Grants(handle).add(name, owner=grant.owner)


def _erase(handle: Handle, log: CheckedLog, erase: Erase) -> None:
    era = log.keyring.eras[-1]
    held = (log.current(v.address(), min(era, (v.entry or 0) + 1)) for v in erase.versions)
    versions = {o.change.address(): o.as_version for o in held if o and not _is_gone(log, o)}
    for draft in drafts_of(log, {version.address() for version in erase.versions}):
        if not _is_gone(log, draft):
            versions.setdefault(draft.change.address(), draft.change.at(None))
    if versions:
        erase_through(handle, list(versions.values()), handle.author(OPERATOR))
    for owner in filter(handle.store.state.agent, erase.spaces):
        Agents(handle).remove(owner, apply=True)


def _is_gone(log: CheckedLog, held: Held) -> bool:
    return log.store.state.erasure(held.change, held.version) is not None

"""Restoring a backup. All is prepared beside the ledger, which changes only at the very end."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from memvouch.admin.agents import Agents
from memvouch.admin.grants import Grants
from memvouch.admin.keys import begin_era, operator_from, refresh_spaces
from memvouch.create import finish_folder
from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.identity.keyfiles import LOG, Passphrase, holder, new_identity, resolve_passphrase
from memvouch.identity.pins import PinFile
from memvouch.identity.recovery import read_recovery_key
from memvouch.identity.retractions import note_retraction, noted_retractions, replace_retractions
from memvouch.identity.spaces import grantees_of
from memvouch.location import Location, place_for
from memvouch.log.copying import copy_log
from memvouch.log.signing import Statement
from memvouch.log.store import Store
from memvouch.memory.erase import erase_through
from memvouch.results import Restoration
from memvouch.system.files import create_file, expand, make_folder, reporting, sync_folder
from memvouch_protocol.checkpoints import claimed_checkpoint
from memvouch_protocol.errors import Conflict, Denied, MemvouchError, NotFound
from memvouch_protocol.events import (
    OPERATOR,
    AgentEvent,
    EraseEvent,
    Event,
    GrantEvent,
    Seen,
    decode_entry,
)
from memvouch_verifier.follower import Follower, Progress
from memvouch_verifier.sources import ExportFolder

StrPath = str | os.PathLike[str]
STAGING_PREFIX = "restoring-"


def restore_backup(
    backup: StrPath,
    ledger: StrPath | None = None,
    *,
    recovery_key: str | None = None,
    passphrase: Passphrase = None,
    no_passphrase: bool = False,
    replace: bool = False,
    home: StrPath | None = None,
    progress: Progress | None = None,
) -> Restoration:
    """Make a ledger of a backup, and begin a new era in it.

    The operator's key comes from this home, or else from the `recovery_key` and is then saved
    under `passphrase`. With `replace`, a ledger that is already there is moved aside.
    """
    location, own_home = place_for(ledger), Home(home)
    if recovery_key is not None:
        read_recovery_key(recovery_key)
    if location.log.exists() and not replace:
        raise Conflict(
            f"There is already a ledger at {location.folder}.",
            "Pass --replace to move it aside, or restore into another folder.",
        )
    with reporting("restore the backup"), _staging(location) as staged:
        with opened_copy(expand(backup), staged, own_home, passphrase, progress) as handle:
            _unlock(handle, recovery_key, passphrase, no_passphrase)
            size = handle.log().size
            journal = dict(noted_retractions(handle.keys))
            try:
                left, lost = _what_is_known(handle, location, journal)
                era = _begin_era(handle, left)
                repeated = sum(_repeat(handle, lost[index]) for index in sorted(lost))
                rotated = _replace_lost_keys(handle)
                refresh_spaces(handle, handle.author(OPERATOR))
                log = handle.log()
                noted = {i: e for i, e in noted_retractions(handle.keys) if journal.get(i) != e}
                pin = handle.checker.pin_of(log)
            finally:
                replace_retractions(handle.keys, journal)  # as it was, until the restore stands
        aside = _swap(location, staged)
        replace_retractions(handle.keys, {i: e for i, e in journal.items() if i < size} | noted)
        PinFile(own_home.pin(location.named)).reset(pin)
    finish_folder(location, own_home)
    return Restoration(
        ledger=log.ledger,
        path=str(location.folder),
        entry=era,
        lost=left.size - size,
        repeated=repeated,
        new_keys=rotated,
        replaced=str(aside) if aside else None,
    )


@contextmanager
def opened_copy(
    backup: Path, copy: Location, home: Home, passphrase: Passphrase, progress: Progress | None
) -> Iterator[Handle]:
    """Audit a backup into a new store, and open that as the operator.

    The ledger id is taken from the backup, so it is proved only once the operator's key fits.
    """
    source = ExportFolder(backup)
    checkpoint = claimed_checkpoint(source.checkpoint())
    claimed = checkpoint.origin.removeprefix("memvouch/").partition("/")[0]
    copy_log(Follower(source, claimed), copy.log, progress)
    handle = Handle(copy, home, OPERATOR, "", passphrase, pinned=False)
    try:
        yield handle
    finally:
        handle.close(refresh=False)


@contextmanager
def _staging(location: Location) -> Iterator[Location]:
    is_new = not location.folder.exists()
    for left_over in location.folder.glob(f"{STAGING_PREFIX}*"):
        shutil.rmtree(left_over)
    staged = Location(location.folder / f"{STAGING_PREFIX}{os.urandom(6).hex()}")
    try:
        yield staged
    finally:
        shutil.rmtree(staged.folder, ignore_errors=True)
        if is_new and not location.log.exists():
            with suppress(OSError):
                location.folder.rmdir()


def _unlock(
    handle: Handle, recovery_key: str | None, passphrase: Passphrase, unlocked: bool
) -> None:
    has_key = handle.keys.find(holder(OPERATOR), handle.enrolled(OPERATOR).enrolment.keys.sign)
    if recovery_key is None:
        if not has_key:
            raise Denied(
                "This home does not hold the operator's key for that backup.",
                "Give the recovery key, which `memvouch init` showed.",
            )
        handle.author(OPERATOR)
        return
    identity = operator_from(handle, recovery_key)
    handle.act_as(OPERATOR, identity)
    handle.unlocked_with[OPERATOR] = typed = None if unlocked else resolve_passphrase(passphrase)
    handle.keys.relock(holder(OPERATOR), identity, typed)


def _what_is_known(
    handle: Handle, location: Location, journal: dict[int, bytes]
) -> tuple[Seen, dict[int, Event]]:
    """How far the log is known to have reached, and the events past the backup that survive."""
    log = handle.log()
    reached, entries = [log.seen], dict(journal)
    with suppress(MemvouchError):
        pin = PinFile(handle.home.pin(location.named)).load()
        reached += [pin.seen] if pin and pin.ledger == log.ledger else []
    # The ledger that is being replaced may be damaged anywhere, so it yields what it can.
    with suppress(MemvouchError), ExitStack() as opened:
        opened.callback((store := Store.acquire(location.log)).release)
        if decode_entry(store.stored(0).data).event.ledger == log.ledger:
            checkpoint = claimed_checkpoint(store.tip().note)
            reached.append(Seen(checkpoint.size, checkpoint.root))
            for index in range(log.size, checkpoint.size):
                entries[index] = store.stored(index).data
    events: dict[int, Event] = {}
    for index in (index for index in entries if index >= log.size):
        with suppress(MemvouchError):
            entry = decode_entry(entries[index])
            if isinstance(entry.event, AgentEvent | EraseEvent | GrantEvent):
                # The operator is about to sign it anew, so it must be someone's who had the right.
                author = log.keyring.authenticate(log.size, entry)
                if _had_the_right(entry.event, author.role):
                    events[index] = entry.event
    return max(reached, key=lambda seen: seen.size), events


def _had_the_right(event: AgentEvent | EraseEvent | GrantEvent, role: str) -> bool:
    if event.author == OPERATOR:
        return True
    if isinstance(event, AgentEvent):
        return role == "registrar" and event.body.action == "revoke"
    if isinstance(event, GrantEvent):
        return event.body.owner == event.author
    return not event.body.spaces and all(v.owner == event.author for v in event.body.versions)


def _begin_era(handle: Handle, left: Seen) -> int:
    key = handle.log().keyring.log_key.key
    if handle.keys.find(LOG, key) is None:
        handle.keys.save(LOG, identity := new_identity())
        key = identity.sign_key
    return begin_era(handle, key, handle.author(OPERATOR).identity, left)


def _repeat(handle: Handle, event: Event) -> bool:
    """Take away again whatever a lost event took away. Tells whether there was anything."""
    state, operator, before = handle.store.state, handle.author(OPERATOR), handle.log().size
    if isinstance(event, AgentEvent):
        known = state.agent(event.body.name)
        if event.body.action != "add" and known and event.author in (OPERATOR, known.enrolled_by):
            with suppress(Conflict, NotFound):  # the backup has it already
                [entry] = handle.append(handle.log(), [Statement(event.body)], operator)
                note_retraction(handle, entry)
    elif isinstance(event, GrantEvent):
        space, later = state.space(event.body.owner), grantees_of(event.body)
        for name, writes in grantees_of(space.grant).items() if space and not space.gone else ():
            if name not in later:
                Grants(handle).revoke(name, owner=event.body.owner)
            elif writes and not later[name]:
                Grants(handle).add(name, owner=event.body.owner)
    elif isinstance(event, EraseEvent):
        log = handle.log()
        era = log.keyring.eras[-1]
        held = (log.current(v.address(), min(era, (v.entry or 0) + 1)) for v in event.body.versions)
        if versions := [version.change.at(version.version) for version in held if version]:
            erase_through(handle, versions, operator)
        for owner in filter(state.agent, event.body.spaces):
            Agents(handle).remove(owner, apply=True)
    return handle.log().size > before


def _replace_lost_keys(handle: Handle) -> list[str]:
    """Keys that the operator made were in its home. An agent that made its own still has it."""
    agents = Agents(handle)
    everyone = sorted(agents.list(), key=lambda agent: handle.enrolled(agent.name).entries[0])
    ours = [
        agent
        for agent in everyone[1:]
        if (agent.status, agent.sponsor, agent.custody) == ("active", OPERATOR, "sponsor")
    ]
    if ours:
        handle.keys.set_everyday_agent(ours[0].name)
    return [agents.rotate(agent.name).name for agent in ours if agent.key_file is None]


def _swap(location: Location, staged: Location) -> Path | None:
    """The old log is kept, since it may hold writes that the backup lacks."""
    aside = None
    if location.log.exists():
        aside = location.folder.with_name(f"{location.folder.name}-replaced-{os.urandom(3).hex()}")
        make_folder(aside)
        create_file(aside / ".gitignore", b"*\n")
        target = aside / location.log.name
        with suppress(MemvouchError), ExitStack() as opened:  # between two writes, if it opens
            opened.callback((store := Store.acquire(location.log)).release)
            store.environment.write(lambda _: location.log.rename(target))
        if not target.exists():
            location.log.rename(target)
    staged.log.rename(location.log)
    sync_folder(location.folder)
    return aside

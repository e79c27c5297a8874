"""Restoring a backup. All is prepared beside the ledger, which changes only at the very end."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from glob import escape
from pathlib import Path

from memvouch.admin.agents import Agents
from memvouch.admin.backup_copy import RecoveryKey, become_operator, opened_copy
from memvouch.admin.backup_folders import BackupFolders, Noted
from memvouch.admin.keys import begin_era, refresh_spaces
from memvouch.admin.losses import Losses, known_losses, repeat
from memvouch.create import finish_folder
from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.identity.keyfiles import LOG, Passphrase, holder, new_identity, resolve_passphrase
from memvouch.identity.pins import PinFile
from memvouch.identity.recovery import read_recovery_key
from memvouch.location import Location, place_for
from memvouch.log.store import Store
from memvouch.notices import notify
from memvouch.results import Restoration
from memvouch.system.files import create_file, expand, make_folder, reporting, sync_folder
from memvouch_protocol.errors import Conflict, Malformed, MemvouchError
from memvouch_protocol.events import OPERATOR
from memvouch_verifier.follower import Progress

StrPath = str | os.PathLike[str]
_STAGING = "restoring-"
_REPLACED = "-replaced-"


def restore_backup(
    backup: StrPath,
    ledger: StrPath | None = None,
    *,
    recovery_key: RecoveryKey = None,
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
    source, location, own_home = expand(backup).resolve(), place_for(ledger), Home(home)
    if isinstance(recovery_key, str):
        read_recovery_key(recovery_key)
    if location.folder.is_relative_to(source):
        raise Malformed("A ledger cannot go inside its backup.", "Restore into another folder.")
    _require_room(location, replace)
    with reporting("restore the backup"), _staging(location) as staged:
        with opened_copy(source, staged, own_home, passphrase, progress) as handle:
            if become_operator(handle, recovery_key):
                _keep_operator_key(
                    handle, None if no_passphrase else resolve_passphrase(passphrase)
                )
            backed_up = handle.log()
            taken = backed_up.entry(backed_up.size - 1).time
            losses = known_losses(handle, location)
            era = _begin_era(handle, losses)
            repeated = sum(repeat(handle, entry) for entry in losses.retractions)
            rotated = _replace_lost_keys(handle)
            refresh_spaces(handle, handle.author(OPERATOR))
            pin = handle.checker.pin_of(handle.log())
        _require_room(location, replace)
        aside = _swap(location, staged)
        PinFile(own_home.pin(location.named)).reset(pin)
        for left_over in unfinished_restores(location):
            shutil.rmtree(left_over, ignore_errors=True)
    finish_folder(location, own_home)
    known = BackupFolders(own_home, pin.ledger)
    if all(noted.path != str(source) for noted in known.newest_first()):
        known.note(Noted(str(source), taken, cleared=0))
    return Restoration(
        ledger=pin.ledger,
        path=str(location.folder),
        entry=era,
        lost=losses.reached.size - backed_up.size,
        repeated=repeated,
        new_keys=rotated,
        replaced=str(aside) if aside else None,
    )


def unfinished_restores(location: Location) -> list[Path]:
    return sorted(location.folder.glob(f"{_STAGING}*"))


def replaced_logs(location: Location) -> list[Path]:
    return sorted(location.folder.parent.glob(f"{escape(location.folder.name)}{_REPLACED}*"))


def _require_room(location: Location, replace: bool) -> None:
    if location.log.exists() and not replace:
        raise Conflict(
            f"There is already a ledger at {location.folder}.",
            "Pass --replace to move it aside, or restore into another folder.",
        )


@contextmanager
def _staging(location: Location) -> Iterator[Location]:
    new = [folder for folder in (location.folder, *location.folder.parents) if not folder.exists()]
    staged = Location(location.folder / f"{_STAGING}{os.urandom(6).hex()}")
    try:
        yield staged
    finally:
        shutil.rmtree(staged.folder, ignore_errors=True)
        with suppress(OSError):  # once it holds a ledger, a folder is not empty
            for folder in new:
                folder.rmdir()


def _keep_operator_key(handle: Handle, passphrase: str | None) -> None:
    handle.keys.relock(holder(OPERATOR), handle.author(OPERATOR).identity, passphrase)
    handle.unlocked_with[OPERATOR] = passphrase


def _begin_era(handle: Handle, losses: Losses) -> int:
    """A log key that had been replaced may have leaked, so it does not come back."""
    operator, later = handle.author(OPERATOR).identity, losses.era
    key = later.log_key if later else handle.log().keyring.log_key.key
    if handle.keys.find(LOG, key) is None:
        handle.keys.save(LOG, identity := new_identity())
        key = identity.sign_key
    if later and later.operator != operator.public():
        notify(
            "The backup brings back an operator's key that had been replaced. "
            "Run `memvouch keys replace operator` now."
        )
    return begin_era(handle, key, operator, losses.reached)


def _replace_lost_keys(handle: Handle) -> list[str]:
    """Keys that the operator made were in its home. An agent that made its own still has it."""
    agents = Agents(handle)
    everyone = sorted(agents.list(), key=lambda agent: handle.enrolled(agent.name).entries[0])
    ours = [
        agent
        for agent in everyone[1:]
        if (agent.status, agent.sponsor, agent.custody) == ("active", OPERATOR, "sponsor")
    ]
    # Never a reviewer or a registrar, whose powers a call must ask for by name.
    if everyday := next((agent for agent in ours if agent.role == "agent"), None):
        handle.keys.set_everyday_agent(everyday.name)
    return [agents.rotate(agent.name).name for agent in ours if agent.key_file is None]


def _swap(location: Location, staged: Location) -> Path | None:
    """The old log is kept, since it may hold writes that the backup lacks."""
    aside = None
    if location.log.exists():
        aside = location.folder.with_name(f"{location.folder.name}{_REPLACED}{os.urandom(3).hex()}")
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

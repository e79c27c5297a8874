"""Opening a backup as its operator: the first half of both a restore and a drill."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from memvouch.admin.backup_folders import turn_on
from memvouch.admin.keys import operator_from
from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.identity.keyfiles import Passphrase, holder
from memvouch.location import Location
from memvouch.log.copying import copy_log
from memvouch_protocol.checkpoints import claimed_checkpoint
from memvouch_protocol.errors import Denied, NotFound
from memvouch_protocol.events import OPERATOR
from memvouch_verifier.follower import Follower, Progress
from memvouch_verifier.sources import ExportFolder

RecoveryKey = str | Callable[[], str] | None
"""The recovery key, or a function that asks for it if the home lacks the operator's key."""


@contextmanager
def opened_copy(
    backup: Path, copy: Location, home: Home, passphrase: Passphrase, progress: Progress | None
) -> Iterator[Handle]:
    """Audit a backup into a new store, and open that. No refresh changes the backup meanwhile.

    The ledger id is taken from the backup, so it is proved only once the operator's key fits.
    """
    if not backup.is_dir():
        raise NotFound(f"There is no backup at {backup}.", "Check the path, and its disk.")
    with turn_on(backup):
        source = ExportFolder(backup)
        origin = claimed_checkpoint(source.checkpoint()).origin
        claimed = origin.removeprefix("memvouch/").partition("/")[0]
        copy_log(Follower(source, claimed), copy.log, progress)
        handle = Handle(copy, home, OPERATOR, "", passphrase, pinned=False)
        try:
            yield handle
        finally:
            handle.close(refresh=False)


def become_operator(handle: Handle, recovery_key: RecoveryKey) -> bool:
    """Tells whether it took the recovery key. Nothing is saved."""
    if not isinstance(recovery_key, str):
        if handle.keys.find(holder(OPERATOR), handle.enrolled(OPERATOR).enrolment.keys.sign):
            handle.author(OPERATOR)
            return False
        if recovery_key is None:
            raise Denied(
                "This home does not hold the operator's key for that backup.",
                "Give the recovery key that was in force when the backup was made.",
            )
        recovery_key = recovery_key()
    handle.act_as(OPERATOR, operator_from(handle, recovery_key))
    return True

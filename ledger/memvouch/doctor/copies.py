"""Checks of the ledger's other copies: its backups, and what restores left behind."""

from collections.abc import Iterator
from pathlib import Path

from memvouch.admin.backups import Backups
from memvouch.admin.restore import replaced_logs, unfinished_restores
from memvouch.doctor.case import Case, Finding, shell
from memvouch.handle import Handle
from memvouch.system import clock

_DAY_MS = 86_400_000
_OLD_DAYS = 7


def backups(case: Case, handle: Handle) -> Iterator[Finding]:
    known = Backups(handle).list()
    for backup in known:
        if backup.status != "present":
            erased = " It may hold erased text." * backup.may_hold_erased
            message = (
                f"The backup {backup.path} is {backup.status}, and cannot be refreshed.{erased}"
            )
            mend = case.memvouch("backup", "list", "--prune")
            yield Finding(f"backup-{backup.status}", "warning", message, mend)
        elif backup.may_hold_erased:
            message = f"The backup {backup.path} may still hold erased text."
            mend = case.memvouch("backup", "create", backup.path)
            yield Finding("backup-holds-erased", "warning", message, mend)
    newest = next((backup for backup in known if backup.status == "present"), None)
    if newest is None:
        folder = Path.home() / "memvouch-backups" / handle.log().seen.root.hex()[:12]
        message = "There is no backup. The best place for one is another disk."
        yield Finding("backup-none", "warning", message, case.memvouch("backup", "create", folder))
        return
    days = max(clock.now() - newest.time, 0) // _DAY_MS
    message = f"Days since the last backup: {days:,}. Entries that it lacks: {newest.behind:,}."
    if days >= _OLD_DAYS and newest.behind:
        mend = case.memvouch("backup", "create", newest.path)
        yield Finding("backup-old", "warning", message, mend, days)
    else:
        yield Finding("backups", "ok", message, value=days)


def restores(case: Case) -> Iterator[Finding]:
    for folder in unfinished_restores(case.location):
        message = f"{folder} is from a restore that did not finish. Erasure does not reach it."
        yield Finding("restore-unfinished", "warning", message, shell("rm", "-r", folder))
    for folder in replaced_logs(case.location):
        message = (
            f"{folder} holds the log that a restore replaced. Erasure does not reach it, so "
            "take what you need of it and delete it."
        )
        yield Finding("log-replaced", "warning", message, shell("rm", "-r", folder))

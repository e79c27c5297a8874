"""`backup`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

import memvouch
from memvouch.identity.home import Home
from memvouch.location import locate
from memvouch.results import Restoration
from memvouch.system import clock
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import PATH, Group, command
from memvouch_cli.lines import (
    Line,
    Piece,
    bad,
    counted,
    entries,
    fields,
    good,
    memories,
    named,
    table,
    wary,
)
from memvouch_cli.secrets import recovery_key, recovery_key_option

if TYPE_CHECKING:
    from memvouch.admin.backups import Backup, Refreshed
    from memvouch.admin.drill import Drill

backup = Group("backup", "Make, list, rehearse and restore backups.")

_LISTED = 20


@command("memvouch backup create /mnt/disk/memory", "memvouch backup create", within=backup)
@click.argument("folder", type=PATH, required=False, metavar="[DIR]")
def create(call: Call, folder: Path | None) -> Reply:
    """Write a backup, or bring one up to date.

    Without DIR, every backup that your home knows of is refreshed. Agents may write meanwhile.
    Shared text is in the clear in it, private memory is encrypted, and it holds no key.
    """
    from memvouch.admin.backups import Refreshed

    backups = call.client.backups
    with call.terminal.progress("Backing up") as progress:
        if folder is None:
            done = backups.refresh(progress=progress)
        else:
            done = Refreshed([backups.create(folder, progress=progress)], [])
    error = memvouch.Unavailable(f"{counted(len(done.failed), 'backup')} could not be refreshed.")
    return Reply(done, _refreshed(done), error if done.failed else None)


def _refreshed(done: "Refreshed") -> Iterator[Line]:
    for made in done.backups:
        yield [good("Backed up "), f"{entries(made.size or 0)} to {made.path}"]
    for failure in done.failed:
        yield [bad("Failed: "), f"{failure.cause} {failure.hint}"]


@command("memvouch backup list", within=backup)
@click.option(
    "--prune", is_flag=True, help="Forget those that cannot be refreshed. No folder goes."
)
def list_(call: Call, prune: bool) -> Reply:
    """Show the backups that your home knows of, newest first."""
    pruned = call.client.backups.prune() if prune else []
    known = call.client.backups.list()
    return Reply({"backups": known, "pruned": pruned}, _listing(known, pruned))


def _listing(known: "list[Backup]", pruned: "list[Backup]") -> Iterator[Line]:
    for gone in pruned:
        yield f"No longer kept track of: {gone.path}"
    if known:
        yield from table(["folder", "age", "behind", "state"], map(_row, known))
    else:
        yield "There is no backup. Make one with: memvouch backup create DIR"


def _row(one: "Backup") -> list[Piece]:
    faults = [one.status] * (one.status != "present") + [
        "may hold erased text"
    ] * one.may_hold_erased
    behind = "?" if one.behind is None else entries(one.behind)
    return [one.path, _age(one.time), behind, wary(", ".join(faults)) if faults else good("ok")]


def _age(moment: int) -> str:
    minutes = max(clock.now() - moment, 0) // 60_000
    for unit, length in (("day", 1440), ("hour", 60)):
        if minutes >= length:
            return counted(minutes // length, unit)
    return counted(minutes, "minute")


@command(
    "memvouch backup restore /mnt/disk/memory --replace",
    "memvouch backup restore /mnt/disk/memory --recovery-key-file key.txt",
    within=backup,
)
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--replace", is_flag=True, help="Move aside the ledger that is there.")
@recovery_key_option
@click.option("--no-passphrase", is_flag=True, help="Leave a recovered operator's key unlocked.")
def restore(
    call: Call, folder: Path, replace: bool, recovery_key_file: Path | None, no_passphrase: bool
) -> Reply:
    """Make a ledger of a backup, and begin a new era in it.

    It takes the operator's key, or on a new machine the recovery key and a new passphrase.
    Revocations and erasures that are known to have come after the backup are done again.
    """
    place: str | Path | None = call.ledger
    if replace and place is None:
        with suppress(memvouch.NotFound):  # the one that other commands use, from any subfolder
            place = locate(None, Home()).named
    given = recovery_key(call, recovery_key_file) if recovery_key_file else None
    recovering = given is not None

    def ask_for_key() -> str:
        nonlocal recovering
        recovering = True
        return recovery_key(call, None)

    def ask_for_passphrase() -> str:
        prompt = "New passphrase for the operator" if recovering else "Passphrase"
        if ask := call.terminal.passphrase_prompt(prompt, twice=recovering):
            return ask()
        raise memvouch.Denied(
            "The operator's key needs a passphrase, and there is no terminal to ask on.",
            "Set MEMVOUCH_PASSPHRASE_FILE to a file that holds it"
            + (", or pass --no-passphrase." if recovering else "."),
        )

    with call.terminal.progress("Restoring") as progress:
        restored = memvouch.restore_backup(
            folder,
            place,
            recovery_key=given or ask_for_key,
            passphrase=ask_for_passphrase,
            no_passphrase=no_passphrase,
            replace=replace,
            progress=progress,
        )
    return Reply(restored, _restored(restored))


def _restored(done: Restoration) -> Iterator[Line]:
    yield [good("Restored "), f"{entries(done.entry)} to {done.path}"]
    if done.lost:
        yield wary(f"Lost: {entries(done.lost)} that came after the backup.")
    else:
        yield "No later entry is known here. If there was any, it is lost, be it even an erasure."
    if done.repeated:
        yield f"Done again: {done.repeated:,} of the lost revocations, rotations and erasures."
    if done.new_keys:
        yield f"New keys, in place of lost ones: {', '.join(done.new_keys)}"
    if done.replaced:
        yield f"The old log is in {done.replaced}"
        yield wary("Erasure no longer reaches it. Take what you need of it, then delete it.")
    yield "Anyone who had seen a lost entry goes on after: memvouch pin accept"


@command(
    "memvouch backup drill",
    "memvouch backup drill /mnt/disk/memory --recovery-key-file key.txt",
    within=backup,
)
@click.argument("folder", type=PATH, required=False, metavar="[DIR]")
@recovery_key_option
def drill(call: Call, folder: Path | None, recovery_key_file: Path | None) -> Reply:
    """Rehearse a restore, and list what the backup lacks.

    DIR, or else the newest backup, is audited into a scratch folder, where every memory is opened
    and a few are recalled. Nothing changes. Give the recovery key to prove that it works too.
    """
    from memvouch.admin.drill import drill_backup

    given = recovery_key(call, recovery_key_file) if recovery_key_file else None
    with call.terminal.progress("Drilling") as progress:
        done = drill_backup(
            folder,
            call.ledger,
            recovery_key=given or (lambda: recovery_key(call, None)),
            passphrase=call.terminal.passphrase_prompt("Passphrase"),
            progress=progress,
        )
    error = memvouch.Conflict("The drill failed.", "Mend what it lists, and make a new backup.")
    return Reply(done, _drilled(done), None if done.ok else error)


def _drilled(done: "Drill") -> Iterator[Line]:
    if done.ok:
        yield [good("The drill passed. ", bold=True), f"{done.path} can be restored."]
    for problem in done.problems:
        yield [bad("Problem: "), problem]
    spaces = counted(done.spaces, "private space")
    yield from fields(
        {
            "audited": entries(done.size),
            "opened": f"{memories(done.memories)}, {done.private:,} of them in {spaces}",
            "recalled": counted(done.recalls, "sample"),
        }
    )
    if (lacks := done.lacks) and not lacks.entries:
        yield "It lacks nothing."
    elif lacks:
        erasures = counted(len(lacks.erasures), "erasure")
        yield f"It lacks {entries(lacks.entries)}: {memories(len(lacks.memories))}, {erasures}."
        for name in lacks.memories[:_LISTED]:
            yield ["  ", named(name)]
        if len(lacks.memories) > _LISTED:
            yield "  and more, which --json lists"
    if done.erased_yet_held:
        yield wary(f"It still holds the erased text of {entries(len(done.erased_yet_held))}.")
    if done.left_over:
        yield wary(f"An interrupted refresh left {counted(len(done.left_over), 'file')} of text.")
    if lacks and (lacks.entries or done.erased_yet_held or done.left_over):
        yield "Refresh it with: memvouch backup create"

"""`init`, `status` and `replay`: the ledger as a whole."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

import memvouch
from memvouch.identity.home import Home
from memvouch.results import Replayed, Status
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import PATH, command
from memvouch_cli.lines import Line, entries, fields, good, memories, named, strong, table, wary

if TYPE_CHECKING:
    from memvouch.create import Founded

_FILES_LISTED = 50


@command("memvouch init", "memvouch init --user --no-passphrase --agent dana")
@click.option("--no-passphrase", is_flag=True, help="Leave the operator's key unlocked.")
@click.option("--no-review", is_flag=True, help="Let no folder need review: you work alone.")
@click.option("--user", is_flag=True, help="Create your own ledger, for use outside any project.")
@click.option(
    "--recovery-file",
    type=PATH,
    metavar="FILE",
    help="Write the recovery key to this new file, and do not show it.",
)
def init(
    call: Call, no_passphrase: bool, no_review: bool, user: bool, recovery_file: Path | None
) -> Reply:
    """Create a ledger in ./.memvouch.

    It has two identities: the operator, who enrols agents and whose key a passphrase locks, and an
    everyday agent for you, called me unless --agent names it. Nothing is ever overwritten.

    In a fresh clone, the ledger is made from the Markdown files that came with it.
    """
    if user and call.ledger:
        raise click.UsageError("Give --user or --ledger, not both.")
    place = Home().own_ledger if user else call.ledger
    ask = call.terminal.passphrase_prompt("Passphrase for the operator", twice=True)
    created = memvouch.init(
        place,
        agent=call.agent or "me",
        passphrase=ask or _nobody_to_ask,
        no_passphrase=no_passphrase,
        recovery_file=recovery_file,
        review=not no_review,
    )
    return Reply(created, _welcome(created, recovery_file))


def _nobody_to_ask() -> str:
    raise memvouch.Denied(
        "The operator's key needs a passphrase, and there is no terminal to ask on.",
        "Set MEMVOUCH_PASSPHRASE_FILE to a file that holds one, or pass --no-passphrase.",
    )


def _welcome(created: "Founded", recovery_file: Path | None) -> Iterator[Line]:
    yield [good("Created "), f"a ledger in {created.path}"]
    yield from fields({"ledger id": created.ledger, "your agent": created.agent})
    yield from _files_found(created)
    yield ""
    if created.recovery_key is None:
        yield wary(f"The recovery key is in {recovery_file}. Move it off this machine.")
    else:
        yield from shown_once(created.recovery_key)
    yield ""
    yield 'Next: memvouch remember "Deploys freeze on Fridays."'


def _files_found(created: "Founded") -> Iterator[Line]:
    left = [file for file in created.files if file.cause]
    if signed := sum(len(file.edits) for file in created.files if not file.cause):
        yield ""
        yield [good("Signed "), f"{memories(signed)} from the Markdown files."]
    for file in left:
        yield [wary("Left out, and kept as it is: "), f"{file.path}. {file.cause} {file.hint}"]


def shown_once(recovery_key: str) -> Iterator[Line]:
    yield wary("This recovery key is shown only once. Keep it safe: it is the operator's key.")
    yield ["  ", strong(recovery_key)]


@command("memvouch status")
def status(call: Call) -> Reply:
    """Describe the ledger: its id, size and folders, and the files that differ from it."""
    found = call.client.status()
    return Reply(found, _description(found))


def _description(found: Status) -> Iterator[Line]:
    yield from fields(
        {
            "path": found.path + " (read-only)" * found.read_only,
            "mirror of": found.server or "",
            "ledger id": strong(found.ledger),
            "holds": f"{memories(sum(found.folders.values()))}, {entries(found.size)}",
            "root": found.root,
            "log key": found.log_key,
        }
    )
    if found.folders:
        yield ""
        counts = found.folders.items()
        yield from table(["folder", "memories"], ([named(name), f"{n:,}"] for name, n in counts))
    if found.files:
        yield ""
        listed = list(found.files.items())[:_FILES_LISTED]
        yield from table(["file", "state"], ([path, wary(state)] for path, state in listed))
        more = len(found.files) - len(listed)
        yield f"And {more:,} more. " * bool(more) + "`memvouch sync` shows what differs."


@command("memvouch replay", "memvouch replay --to 40 --out then")
@click.option("--to", metavar="N|TIME", help="With --out: as it was after entry N, or at a time.")
@click.option("--out", type=PATH, metavar="DIR", help="Only write the files, into this new folder.")
def replay(call: Call, to: str | None, out: Path | None) -> Reply:
    """Rebuild the state, indexes and Markdown files from the log.

    A file that was edited by hand is left as it is.
    """
    if out is not None:
        wrote = call.client.snapshot(out, at=to)
        then = f"{memories(wrote.memories)}, as they were after entry {wrote.entry}, to {out}"
        left = (wary(f"Left out, as it is erased or quarantined: {one}") for one in wrote.withheld)
        return Reply(wrote, [[good("Wrote "), then], *left])
    if to is not None:
        raise click.UsageError("--to needs --out. To take the ledger back, use `rollback --to`.")
    with call.terminal.progress("Replaying") as progress:
        replayed = call.client.replay(progress=progress)
    return Reply(replayed, _rebuilt(replayed))


def _rebuilt(replayed: Replayed) -> Iterator[Line]:
    yield [good("Replayed "), f"{entries(replayed.size)}. The digest is {replayed.digest}."]
    for path in replayed.edited:
        yield [wary("Edited by hand, and left as it is: "), path]

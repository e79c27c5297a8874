"""`init`, `status` and `replay`: the ledger as a whole."""

from collections.abc import Iterator
from pathlib import Path

import click

import memvouch
from memvouch.identity.home import Home
from memvouch.results import Created, Replayed, Status
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import PATH, command
from memvouch_cli.lines import Line, entries, fields, good, memories, named, strong, table, wary


@command("memvouch init", "memvouch init --user --no-passphrase --agent dana")
@click.option("--no-passphrase", is_flag=True, help="Leave the operator's key unlocked.")
@click.option("--user", is_flag=True, help="Create your own ledger, for use outside any project.")
@click.option(
    "--recovery-file",
    type=PATH,
    metavar="FILE",
    help="Write the recovery key to this new file, and do not show it.",
)
def init(call: Call, no_passphrase: bool, user: bool, recovery_file: Path | None) -> Reply:
    """Create a ledger in ./.memvouch.

    It has two identities: the operator, who enrols agents and whose key a passphrase locks, and an
    everyday agent for you, called me unless --agent names it. Nothing is ever overwritten.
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
    )
    return Reply(created, _welcome(created, recovery_file))


def _nobody_to_ask() -> str:
    raise memvouch.Denied(
        "The operator's key needs a passphrase, and there is no terminal to ask on.",
        "Set MEMVOUCH_PASSPHRASE_FILE to a file that holds one, or pass --no-passphrase.",
    )


def _welcome(created: Created, recovery_file: Path | None) -> Iterator[Line]:
    yield [good("Created "), f"a ledger in {created.path}"]
    yield from fields({"ledger id": created.ledger, "your agent": created.agent})
    yield ""
    if created.recovery_key is None:
        yield wary(f"The recovery key is in {recovery_file}. Move it off this machine.")
    else:
        yield from shown_once(created.recovery_key)
    yield ""
    yield 'Next: memvouch remember "Deploys freeze on Fridays."'


def shown_once(recovery_key: str) -> Iterator[Line]:
    yield wary("This recovery key is shown only once. Keep it safe: it is the operator's key.")
    yield ["  ", strong(recovery_key)]


@command("memvouch status")
def status(call: Call) -> Reply:
    """Describe the ledger: its id, its size and its folders."""
    found = call.client.status()
    return Reply(found, _description(found))


def _description(found: Status) -> Iterator[Line]:
    yield from fields(
        {
            "path": found.path + " (read-only)" * found.read_only,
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


@command("memvouch replay")
def replay(call: Call) -> Reply:
    """Rebuild the state, index and Markdown files from the log.

    A file that was edited by hand is left as it is.
    """
    with call.terminal.progress("Replaying") as progress:
        replayed = call.client.replay(progress=progress)
    return Reply(replayed, _rebuilt(replayed))


def _rebuilt(replayed: Replayed) -> Iterator[Line]:
    yield [good("Replayed "), f"{entries(replayed.size)}. The digest is {replayed.digest}."]
    for path in replayed.edited:
        yield [wary("Edited by hand, and left as it is: "), path]

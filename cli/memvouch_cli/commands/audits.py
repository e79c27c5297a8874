"""`export` and `audit`."""

import os
from collections.abc import Iterator
from pathlib import Path

import click
from msgspec.structs import asdict

import memvouch
from memvouch.location import is_url
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import PATH, command
from memvouch_cli.lines import Line, counted, entries, fields, good, wary
from memvouch_verifier import Audit


@command("memvouch export ../ledger-export")
@click.argument("folder", type=PATH, metavar="DIR")
def export(call: Call, folder: Path) -> Reply:
    """Write the whole log as a folder that anyone can audit.

    It holds the text of every version of every shared memory, private ones only encrypted, and no
    secret key. An earlier export in DIR is brought up to date.
    """
    with call.terminal.progress("Exporting") as progress:
        exported = call.client.export(folder, progress=progress)
    return Reply(
        exported,
        [
            [good("Exported "), f"{entries(exported.size)} to {exported.path}"],
            f"Check it with: memvouch audit DIR --trust {exported.ledger}",
        ],
    )


@command("memvouch audit", "memvouch audit ../ledger-export --trust $LEDGER_ID")
@click.argument("folder", required=False, metavar="[DIR|URL]")
@click.option(
    "--trust",
    metavar="LEDGER_ID",
    help="The ledger's id, from its operator. Without it, that of the ledger in use.",
)
def audit(call: Call, folder: str | None, trust: str | None) -> Reply:
    """Check every entry of the ledger, of an export, or of a server.

    Each must be unaltered, signed by its author, and allowed by the rules. The first that is not
    is reported. With DIR and --trust, this needs no ledger and no keys.
    """
    if folder == "":
        raise click.UsageError("The folder or URL is empty.")
    trust = call.trust = trust or call.trust
    with call.terminal.progress("Auditing") as progress:
        if folder and is_url(folder):
            agent = call.agent or os.environ.get("MEMVOUCH_AGENT")
            report = memvouch.audit(folder, trust=trust, agent=agent, progress=progress)
        elif folder is None or call.ledger is not None:
            report = call.client.audit(folder, trust=trust, progress=progress)
        elif trust is None:
            report = _vouching_client(call).audit(folder, progress=progress)
        else:
            report = memvouch.audit(folder, trust=trust, progress=progress)
    return Reply({"ok": True, **asdict(report)}, _verdict(report))


def _vouching_client(call: Call) -> "memvouch.Client":
    try:
        return call.client
    except memvouch.NotFound:
        raise memvouch.Untrusted(
            "There is no ledger here to say whose export this should be.",
            "Give --trust with the ledger's id, from its operator.",
        ) from None


def _verdict(report: Audit) -> Iterator[Line]:
    yield [
        good("The audit passed. ", bold=True),
        "Every entry is unaltered, signed by its author, and allowed by the rules.",
    ]
    checked = f"{entries(report.size)}, {counted(report.blobs, 'text')}"
    erased = f"{counted(report.erased, 'text')}, each by a signed order"
    lost = wary(f"{entries(report.lost)}, which the operator gave up in restoring a backup")
    yield from fields(
        {
            "ledger id": report.ledger,
            "origin": report.origin,
            "checked": checked,
            "erased": erased if report.erased else "",
            "lost": lost if report.lost else "",
            "root": report.root,
        }
    )
    if report.stale:
        yield wary("This copy is not the newest: you have seen a longer log of this ledger.")

"""`pin`. It opens no client, since it has to work on a ledger that the pin refuses."""

from collections.abc import Iterator

import click

import memvouch
from memvouch.results import Pinned
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import Group, command
from memvouch_cli.lines import Line, entries, fields, good, strong, wary

pin = Group("pin", "Show or move your record of how far the ledger had come.")


@command("memvouch pin show", "memvouch pin show --json > pin.json", within=pin)
def show(call: Call) -> Reply:
    """Show the newest checkpoint that you have seen here."""
    pinned = memvouch.show_pin(call.ledger)
    return Reply(pinned, _description(pinned))


@command("memvouch pin accept", "memvouch pin accept --trust $LEDGER_ID", within=pin)
@click.option(
    "--trust",
    metavar="LEDGER_ID",
    help="Accept even an older copy, a fork or another ledger, if it has this id.",
)
def accept(call: Call, trust: str | None) -> Reply:
    """Go on with a ledger that its operator has restored.

    Any other change may be tampering, and is accepted only with --trust.
    """
    pinned = memvouch.accept_pin(call.ledger, trust=trust, agent=call.agent)
    return Reply(pinned, [[good("Accepted "), "the ledger as it is now."], *_description(pinned)])


def _description(pinned: Pinned) -> Iterator[Line]:
    yield from fields(
        {
            "ledger id": strong(pinned.ledger),
            "size": entries(pinned.size),
            "root": pinned.root,
            "lost": wary(f"{entries(pinned.lost)} that you had seen") if pinned.lost else "",
        }
    )

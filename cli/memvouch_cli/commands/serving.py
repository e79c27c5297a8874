"""`serve`, `token` and `join`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import memvouch
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import PATH, Group, command, duration
from memvouch_cli.lines import Line, faint, fields, good, in_entry, moment, strong, table, wary
from memvouch_protocol.limits import MAX_REQUESTS_PER_SECOND

if TYPE_CHECKING:
    from memvouch.admin.tokens import Issued

PORT = 7463


@command(
    "memvouch serve",
    "memvouch serve --host 0.0.0.0 --allow-host memory.example --tls-cert c.pem --tls-key k.pem",
)
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen. [loopback]")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=PORT, help=f"0 takes a free one. [{PORT}]"
)
@click.option(
    "--allow-host", "names", multiple=True, metavar="NAME", help="A name that clients reach it by."
)
@click.option("--tls-cert", type=PATH, metavar="FILE", help="Its certificate, in PEM.")
@click.option("--tls-key", type=PATH, metavar="FILE", help="That certificate's key.")
@click.option(
    "--rate",
    type=click.IntRange(1),
    default=MAX_REQUESTS_PER_SECOND,
    help="Requests a second for each agent.",
)
@click.option(
    "--profile", type=click.Choice(["core", "full"]), default="core", help="The tools at /mcp."
)
def serve(call: Call, tls_cert: Path | None, tls_key: Path | None, **options: Any) -> Reply:
    """Put the ledger behind HTTP, for other machines and for MCP hosts.

    Every route but /health needs a signed request or a token. It runs until it is stopped.
    """
    if tls_key and not tls_cert:
        raise click.UsageError("--tls-key needs --tls-cert.")
    client = call.client
    from memvouch_server import serving

    def ready(url: str) -> None:
        about = {
            "ledger id": client.ledger_id,
            "MCP": f"{url}/mcp, with a token from `memvouch token new NAME`",
            "to join": f"memvouch join {url} --trust {client.ledger_id} --agent NAME",
        }
        lines: list[Line] = [[good("Serving "), strong(url)], *fields(about)]
        call.terminal.reply({"url": url, "ledger": client.ledger_id}, lines, None)

    serving.serve(client, tls_cert=tls_cert, tls_key=tls_key, ready=ready, **options)
    raise SystemExit(0)  # its one reply has been given


token = Group("token", "Manage the tokens of hosts that cannot sign.")


@command(
    "memvouch token new web-assistant", "memvouch token new monitor --role reader", within=token
)
@click.argument("name")
@click.option("--role", metavar="ROLE", help="For a new agent: agent (the default) or reader.")
@click.option("--expires", type=duration, metavar="TIME", help="For a new agent: 30m, 1h, 7d.")
def new(call: Call, name: str, **terms: Any) -> Reply:
    """Make a token for an agent, in place of any that it had.

    The operator enrols the agent with a key that the server holds, and that the token unwraps.
    """
    issued = call.client.tokens.new(name, **terms)
    return Reply(issued, _shown_once(issued))


def _shown_once(issued: "Issued") -> Iterator[Line]:
    yield [good("Made "), f"a token for {issued.agent}", in_entry(issued.entry)]
    if issued.replaced:
        yield wary("Its earlier token has ended.")
    yield wary("It is shown only once. Send it as `Authorization: Bearer TOKEN`.")
    yield ["  ", strong(issued.token)]


@command("memvouch token list", within=token)
def list_(call: Call) -> Reply:
    """List the agents that have a token."""
    found = call.client.tokens.list()
    rows = (
        [strong(a.name), a.role, a.status, moment(a.expires) if a.expires else ""] for a in found
    )
    heading = ["agent", "role", "status", "expires"]
    return Reply({"tokens": found}, table(heading, rows) if found else [faint("No tokens.")])


@command("memvouch token revoke web-assistant", within=token)
@click.argument("name")
def revoke(call: Call, name: str) -> Reply:
    """End an agent's token at once."""
    ended = call.client.tokens.revoke(name)
    return Reply(ended, [[good("Revoked "), f"the token of {ended.name}"]])


@command("memvouch join https://memory.example --trust $LEDGER_ID --agent dana")
@click.argument("url", required=False)
def join(call: Call, url: str | None) -> Reply:
    """Make this project use a server's ledger.

    It makes a key for --agent here, and prints the one command for the operator to run. In a clone
    that has the pointer file, the URL and --trust are not needed.
    """
    if call.agent is None:
        raise click.UsageError("Give your agent's name with --agent.")
    joined = memvouch.join(url, agent=call.agent, trust=call.trust, project=call.ledger)
    return Reply(
        joined,
        [
            [good("This project now uses "), joined.url, faint(f" (commit {joined.pointer})")],
            "Have the operator run:",
            f"  memvouch agent add {joined.agent} --key {joined.public_key}",
        ],
    )

"""`mcp`."""

import sys

import click

import memvouch
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import command


@command("memvouch mcp --agent claude", "memvouch mcp --profile full")
@click.option(
    "--profile",
    type=click.Choice(["core", "full"]),
    default="core",
    help="Which tools: the six of every day, or also those that look back and prove.",
)
def mcp(call: Call, profile: str) -> Reply:
    """Serve memory to an MCP host, on standard input and output.

    The host starts this command, and it ends when the host closes its input. The process is one
    run, unless --run names another. It does not act as the operator, a reviewer or a moderator.
    """
    from memvouch_server.mcp.stdio import serve

    if sys.stdin.isatty():
        call.terminal.warn("This command is for an MCP host to start. Ctrl-D ends it.")
    # Not `call.client`, which is in no run, and could ask for a passphrase on the host's terminal.
    serve(profile, lambda: memvouch.open(call.ledger, agent=call.agent, run=call.run))
    call.terminal.json = False  # standard output has carried the protocol, and gets nothing else
    return Reply()

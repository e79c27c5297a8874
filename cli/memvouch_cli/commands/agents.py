"""`whoami` and `agent`."""

import click

from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import Group, command
from memvouch_cli.lines import faint, fields, good, strong

agent = Group("agent", "Manage the agents that may use the ledger.")


@command("memvouch agent add planner", "memvouch agent add dana --role reviewer", within=agent)
@click.argument("name")
@click.option(
    "--role",
    default="agent",
    metavar="ROLE",
    help="agent (the default), reader, reviewer, moderator or registrar.",
)
@click.option(
    "--seat", metavar="SEAT", help="The person or machine behind it. Only a hash is kept."
)
def add(call: Call, name: str, role: str, seat: str | None) -> Reply:
    """Enrol an agent, and keep its new key in your home.

    The operator signs, so this asks for the passphrase if there is one. The name stays in the log
    for good.
    """
    added = call.client.agents.add(name, role=role, seat=seat)
    entry = faint(f" (entry {added.entry})")
    return Reply(
        added,
        [
            [good("Enrolled "), strong(added.name), f" as {added.role}", entry],
            f"Act as it with --agent {added.name}, or MEMVOUCH_AGENT={added.name}.",
        ],
    )


@command("memvouch whoami", "memvouch whoami --agent planner")
def whoami(call: Call) -> Reply:
    """Show which agent you act as."""
    found = call.client.whoami()
    return Reply(found, fields({"agent": strong(found.name), "role": found.role, "key": found.key}))

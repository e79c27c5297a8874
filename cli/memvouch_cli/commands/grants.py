"""`grant`, `revoke-grant` and `grants`."""

from collections.abc import Iterator, Sequence

import click

from memvouch.results import Space
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import command
from memvouch_cli.lines import Line, counted, faint, good, in_entry, strong, table
from memvouch_cli.spaces import owner_option


@command("memvouch grant planner", "memvouch grant planner --write --owner dana --agent operator")
@click.argument("grantee", metavar="AGENT")
@click.option("--write", is_flag=True, help="Let it change the memories too.")
@owner_option
def grant(call: Call, grantee: str, write: bool, owner: str | None) -> Reply:
    """Let another agent read your private space.

    It can read all of it, old memories included. Only the operator may name another --owner.
    """
    space = call.client.grants.add(grantee, write=write, owner=owner)
    return _reply(space, grantee, "may read and write in" if write else "may read")


@command("memvouch revoke-grant planner")
@click.argument("grantee", metavar="AGENT")
@owner_option
def revoke_grant(call: Call, grantee: str, owner: str | None) -> Reply:
    """Stop sharing your private space with an agent.

    The space gets a new key. What the agent could open until now, it may have kept.
    """
    return _reply(call.client.grants.revoke(grantee, owner=owner), grantee, "has no grant for")


def _reply(space: Space, grantee: str, right: str) -> Reply:
    place = f"the private space of {space.owner}"
    return Reply(space, [[strong(grantee), good(f" {right} "), place, in_entry(space.entry)]])


@command("memvouch grants")
def grants(call: Call) -> Reply:
    """List the private spaces, and who shares each.

    The operator can open all of them.
    """
    spaces = call.client.grants.list()
    return Reply({"spaces": spaces}, _listing(spaces))


def _listing(spaces: Sequence[Space]) -> Iterator[Line]:
    if spaces:
        yield from table(
            ["owner", "readers", "writers"],
            ([strong(s.owner), _names(s.readers), _names(s.writers)] for s in spaces),
        )
    yield faint(f"{counted(len(spaces), 'private space')}.")


def _names(agents: Sequence[str]) -> str:
    return ", ".join(agents) or "-"

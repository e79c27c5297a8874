"""`whoami` and `agent`."""

from collections.abc import Iterator, Sequence
from typing import Any

import click
from msgspec.structs import asdict

import memvouch
from memvouch.identity.names import agent_name
from memvouch.results import AgentInfo, Removal
from memvouch_cli.call import Call, Reply
from memvouch_cli.commands.erasing import apply_option, closing_words
from memvouch_cli.declare import Group, command, duration
from memvouch_cli.lines import Line, fields, good, in_entry, memories, moment, strong, table

agent = Group("agent", "Manage the agents that may use the ledger.")

_key = click.option("--key", metavar="PUBLIC", help="Its own public key, from `agent key`.")


@command(
    "memvouch agent add planner",
    "memvouch agent add dana --role reviewer",
    "memvouch agent add worker-1 worker-2 --expires 1h --agent dispatcher",
    within=agent,
)
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@click.option(
    "--role",
    default="agent",
    metavar="ROLE",
    help="agent (the default), reader, reviewer, moderator or registrar.",
)
@click.option(
    "--seat", metavar="SEAT", help="The person or machine behind it. Only a hash is kept."
)
@click.option("--expires", type=duration, metavar="TIME", help="How long it lasts: 30m, 1h, 7d.")
@_key
def add(call: Call, names: tuple[str, ...], **terms: Any) -> Reply:
    """Enrol agents, and keep their new keys in your home.

    The operator signs, so this asks for the passphrase if there is one. With --agent naming a
    registrar, that signs instead. A name stays in the log for good.
    """
    wanted = list(dict.fromkeys(map(agent_name, names)))
    if terms["key"] is not None and len(wanted) > 1:
        raise click.UsageError("A key serves one agent: give one name with --key.")
    added: list[AgentInfo] = []
    with call.terminal.progress("Enrolling") as progress:
        for name in wanted:
            try:
                added.append(call.client.agents.add(name, **terms))
            except memvouch.MemvouchError as refusal:
                if not added:
                    raise
                return Reply({"agents": added}, _enrolled(added), refusal)
            if progress is not None:
                progress(len(added), len(wanted))
    only = asdict(added[0]) if len(added) == 1 else {}
    return Reply({**only, "agents": added, "entry": added[-1].entry}, _enrolled(added))


def _enrolled(added: Sequence[AgentInfo]) -> Iterator[Line]:
    for one in added:
        terms = f" as {one.role}" + (f" until {moment(one.expires)}" if one.expires else "")
        yield [good("Enrolled "), strong(one.name), terms, in_entry(one.entry)]
    if len(added) == 1 and added[0].key_file:
        yield f"Act as it with --agent {added[0].name}, or MEMVOUCH_AGENT={added[0].name}."


@command("memvouch agent list", within=agent)
def list_(call: Call) -> Reply:
    """List every agent, the revoked and expired ones too."""
    found = call.client.agents.list()
    heading = ["name", "role", "status", "enrolled by", "expires"]
    return Reply(
        {"agents": found},
        table(heading, ([strong(a.name), a.role, a.status, a.sponsor, _expiry(a)] for a in found)),
    )


@command("memvouch agent show planner", within=agent)
@click.argument("name")
def show(call: Call, name: str) -> Reply:
    """Describe one agent, and say where its key is."""
    return _described(call.client.agents.show(name))


@command("memvouch whoami", "memvouch whoami --agent planner")
def whoami(call: Call) -> Reply:
    """Show which agent you act as."""
    return _described(call.client.whoami())


def _described(found: AgentInfo) -> Reply:
    described = fields(
        {
            "agent": strong(found.name),
            "role": found.role,
            "status": found.status,
            "expires": _expiry(found),
            "enrolled by": found.sponsor,
            "key": found.key,
            "key made by": found.name if found.custody == "agent" else found.sponsor,
            "key file": found.key_file or "not in this home",
        }
    )
    return Reply(found, described)


def _expiry(found: AgentInfo) -> str:
    return "" if found.expires is None else moment(found.expires)


@command("memvouch agent key builder --trust $LEDGER_ID", within=agent)
@click.argument("name")
@click.option("--trust", required=True, metavar="LEDGER_ID", help="The ledger that it is for.")
def key(call: Call, name: str, trust: str) -> Reply:
    """Make an agent's key here, and show its public part.

    This needs no ledger. The secret part stays in your home.
    """
    made = memvouch.make_key(name, trust=trust)
    return Reply(
        made,
        [
            [good("Made "), f"a key for {made.name} in {made.key_file}"],
            "Have the operator run this, or `agent rotate` if the agent is already enrolled:",
            f"  memvouch agent add {made.name} --key {made.public_key}",
        ],
    )


@command("memvouch agent rotate planner", within=agent)
@click.argument("name")
@_key
def rotate(call: Call, name: str, key: str | None) -> Reply:
    """Give an agent a new key.

    What the old key signed stays valid, and it can sign no more.
    """
    rotated = call.client.agents.rotate(name, key=key)
    done: Line = [good("Rotated "), "the key of ", strong(rotated.name), in_entry(rotated.entry)]
    kept = [f"The new one is in {rotated.key_file}"] if rotated.key_file else []
    return Reply(rotated, [done, *kept])


@command("memvouch agent revoke planner", within=agent)
@click.argument("name")
def revoke(call: Call, name: str) -> Reply:
    """Retire an agent for good.

    All that it wrote stays, its private space included.
    """
    revoked = call.client.agents.revoke(name)
    return Reply(revoked, [[good("Revoked "), strong(revoked.name), in_entry(revoked.entry)]])


@command("memvouch agent remove planner", "memvouch agent remove planner --apply", within=agent)
@click.argument("name")
@apply_option
def remove(call: Call, name: str, apply: bool) -> Reply:
    """Revoke an agent, and erase its private space.

    What it shared stays. Without --apply, this only says what would go.
    """
    removal = call.client.agents.remove(name, apply=apply)
    return Reply(removal, _removal(removal))


def _removal(removal: Removal) -> Iterator[Line]:
    name, held = strong(removal.name), f"{memories(removal.memories)} in its private space"
    if removal.entry is None:
        yield ["This would revoke ", name, f", and erase {held}."]
    else:
        yield [good("Revoked "), name, f", and erased {held}", in_entry(removal.entry)]
    yield "What it shared stays."
    yield from closing_words(applied=removal.applied)

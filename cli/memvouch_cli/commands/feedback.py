"""`feedback` and `explain`."""

from typing import TYPE_CHECKING, Any

import click

from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import command
from memvouch_cli.lines import good, in_entry, named
from memvouch_cli.scores import utility_line
from memvouch_cli.spaces import privacy, space_options

if TYPE_CHECKING:
    from memvouch.memory.feedback import Vote


@command("memvouch feedback facts/deploy-window --useful")
@click.argument("id")
@click.option("--useful", is_flag=True, help="It helped.")
@click.option("--useless", is_flag=True, help="It was wrong, stale or beside the point.")
@click.option("--undo", is_flag=True, help="Take your vote back.")
@space_options
def feedback(call: Call, id: str, useful: bool, useless: bool, undo: bool, **space: Any) -> Reply:
    """Vote a memory up or down in later recalls.

    Each agent has one vote on it, which lapses if its text is replaced.
    """
    if useful + useless + undo != 1:
        raise click.UsageError("Give one of --useful, --useless and --undo.")
    vote: Vote = "useful" if useful else "useless" if useless else None
    worth = call.client.feedback(id, vote, **space)
    done = [good(f"Found {vote}: " if vote else "Took back your vote on "), named(worth.id)]
    return Reply(worth, [[*done, privacy(worth.owner), in_entry(worth.entry)], utility_line(worth)])


@command("memvouch explain facts/deploy-window")
@click.argument("id")
@space_options
def explain(call: Call, id: str, **space: Any) -> Reply:
    """Show the part of a memory's score that no query changes.

    `recall --explain` shows the rest.
    """
    worth = call.client.explain(id, **space)
    return Reply(worth, [[named(worth.id), privacy(worth.owner)], utility_line(worth)])

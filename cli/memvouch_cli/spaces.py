"""The options that say which space a command means. Each has the name that the library gives it."""

from collections.abc import Callable

import click

from memvouch_cli.call import Reply
from memvouch_cli.lines import Piece, wary

private_option = click.option(
    "--private/--shared", default=None, help="Keep to private memory, or to shared memory."
)
owner_option = click.option("--owner", metavar="NAME", help="The private space of this agent.")


def space_options(function: Callable[..., Reply]) -> Callable[..., Reply]:
    return private_option(owner_option(function))


def privacy(owner: str | None) -> Piece:
    """What follows a memory's id."""
    return "" if owner is None else wary(f" (private to {owner})")

"""`context`."""

from typing import Any

import click

from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import command
from memvouch_cli.lines import lines_of


@command("memvouch context", 'memvouch context "release checklist" --budget 8000')
@click.argument("topic", nargs=-1, metavar="[TOPIC]")
@click.option("--budget", type=int, metavar="CHARS", help="How long it may be.")
@click.option("--peek", is_flag=True, help="Leave no record of the read in the log.")
def context(call: Call, topic: tuple[str, ...], **options: Any) -> Reply:
    """Give an agent what it should know as it starts work."""
    pack = call.client.context(" ".join(topic), **options)
    return Reply(pack, lines_of(pack.text))

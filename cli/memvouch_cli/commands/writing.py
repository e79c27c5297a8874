"""`remember`, `forget`, `restore` and `rename`."""

from typing import Any

import click

from memvouch import Malformed
from memvouch.results import Written
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import command
from memvouch_cli.lines import good, in_entry, named
from memvouch_cli.spaces import privacy, space_options
from memvouch_protocol.limits import MAX_TEXT_BYTES


@command(
    'memvouch remember "Deploys freeze on Fridays." --id facts/deploy-window --tag release',
    'memvouch remember "Dana likes short answers." --private',
    "git log -1 --format=%B | memvouch remember - --id worklog/today --append",
)
@click.argument("text")
@click.option("--id", metavar="ID", help="Its id. Without one, a readable id is made.")
@click.option("--folder", metavar="FOLDER", help="Where it goes, if not in facts.")
@click.option("--title", help="A title of one line.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="A tag. May be repeated.")
@click.option(
    "--source", "sources", multiple=True, metavar="TYPE:REF", help="A source. May be repeated."
)
@click.option("--confidence", type=float, metavar="0..1", help="How sure you are of it.")
@click.option("--weight", type=float, metavar="NUMBER", help="How much it matters; 1 is usual.")
@click.option("--metadata", metavar="JSON", help="A JSON object to keep with it.")
@click.option("--append", is_flag=True, help="Add to the memory's text instead of replacing it.")
@click.option(
    "--based-on", type=int, multiple=True, metavar="N", help="A read it rests on. May be repeated."
)
@click.option("--strict", is_flag=True, help="Refuse if what those reads returned has changed.")
@click.option(
    "--if-version", type=int, metavar="N", help="Refuse unless it is at version N; 0 is absent."
)
@space_options
def remember(
    call: Call,
    text: str,
    tags: tuple[str, ...],
    sources: tuple[str, ...],
    metadata: str | None,
    **options: Any,
) -> Reply:
    """Store a memory, replace one, or add to one.

    With - for TEXT, the text is read from standard input. Replacing a memory keeps the title, tags
    and metadata that are not given again. It is private if you say so, if its folder is, or if it
    replaces a private memory of yours.
    """
    written = call.client.remember(
        call.terminal.read_text(MAX_TEXT_BYTES) if text == "-" else text,
        tags=tags or None,
        sources=sources or None,
        metadata=None if metadata is None else _json_object(metadata),
        **options,
    )
    return _reply(written, "Remembered", "already says so")


@command("memvouch forget facts/deploy-window")
@click.argument("id")
@space_options
def forget(call: Call, id: str, **space: Any) -> Reply:
    """Take a memory out of use.

    Its history stays, and `restore` brings it back.
    """
    return _reply(call.client.forget(id, **space), "Forgot", "is already forgotten")


@command("memvouch restore facts/deploy-window", "memvouch restore facts/deploy-window --version 2")
@click.argument("id")
@click.option("--version", type=int, metavar="N", help="Go back to how it was just after entry N.")
@space_options
def restore(call: Call, id: str, **options: Any) -> Reply:
    """Bring back a forgotten memory, or an earlier version."""
    return _reply(call.client.restore(id, **options), "Restored", "is already so")


@command("memvouch rename facts/deploy-window conventions/deploy-window")
@click.argument("id")
@click.argument("new_id")
@space_options
def rename(call: Call, id: str, new_id: str, **space: Any) -> Reply:
    """Move a memory to another id.

    Its history follows it.
    """
    return _reply(call.client.rename(id, new_id, **space), "Renamed to", "already has that id")


def _reply(written: Written, done: str, needless: str) -> Reply:
    memory, entry = [named(written.id), privacy(written.owner)], in_entry(written.entry)
    if written.result == "unchanged":
        return Reply(written, [["Unchanged: ", *memory, f" {needless}", entry]])
    return Reply(written, [[good(f"{done} "), *memory, entry]])


def _json_object(typed: str) -> dict[str, Any]:
    from memvouch.pages.json_text import read_json

    try:
        value = read_json(typed)
    except Malformed as error:
        raise Malformed(f"The metadata cannot be taken: {error.message}.", error.hint) from None
    if not isinstance(value, dict):
        raise Malformed("The metadata must be a JSON object.", 'Write it as {"name": "value"}.')
    return value

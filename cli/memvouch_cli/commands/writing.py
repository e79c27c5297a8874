"""`remember`, `forget`, `restore`, `rename`, `lock`, `unlock` and `quarantine`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import asdict

from memvouch import Malformed, MemvouchError
from memvouch.results import Written
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import command
from memvouch_cli.lines import Line, good, in_entry, named, wary
from memvouch_cli.spaces import privacy, space_options
from memvouch_protocol.limits import MAX_TEXT_BYTES

if TYPE_CHECKING:
    from memvouch.memory.similar import Similar

_based_on = click.option(
    "--based-on", type=int, multiple=True, metavar="N", help="A read it rests on. May be repeated."
)


@command(
    'memvouch remember "Deploys freeze on Fridays." --id facts/deploy-window --tag release',
    'memvouch remember "Dana likes short answers." --private',
    "git log -1 --format=%B | memvouch remember - --id worklog/today --append",
)
@click.argument("text")
@click.option("--id", metavar="ID", help="Its id. Without one, a readable id is made.")
@click.option("--folder", metavar="FOLDER", help="Where it goes, if not in facts.")
@click.option("--branch", is_flag=True, help="Make it a note of the current git branch.")
@click.option("--title", help="A title of one line.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="A tag. May be repeated.")
@click.option(
    "--source", "sources", multiple=True, metavar="TYPE:REF", help="A source. May be repeated."
)
@click.option("--confidence", type=float, metavar="0..1", help="How sure you are of it.")
@click.option("--weight", type=float, metavar="NUMBER", help="How much it matters; 1 is usual.")
@click.option("--metadata", metavar="JSON", help="A JSON object to keep with it.")
@click.option("--append", is_flag=True, help="Add to the memory's text instead of replacing it.")
@_based_on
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
    text = call.terminal.read_text(MAX_TEXT_BYTES) if text == "-" else text
    written = call.client.remember(
        text,
        tags=tags or None,
        sources=sources or None,
        metadata=None if metadata is None else _json_object(metadata),
        **options,
    )
    similar = []
    if written.result != "unchanged" and not options["append"]:
        with suppress(MemvouchError):  # the write stands, whatever becomes of this advice
            similar = call.client.similar(text, but=written.id)
    lines = [*_reply(written, "Remembered", "already says so").lines, *map(_likeness, similar)]
    return Reply({**asdict(written), "similar": similar}, lines)


def _likeness(other: "Similar") -> Line:
    remark = "This may contradict " if other.differs else "This nearly repeats "
    return [wary(remark), named(other.id), privacy(other.owner)]


@command("memvouch forget facts/deploy-window")
@click.argument("id")
@_based_on
@space_options
def forget(call: Call, id: str, **options: Any) -> Reply:
    """Take a memory out of use.

    Its history stays, and `restore` brings it back.
    """
    return _reply(call.client.forget(id, **options), "Forgot", "is already forgotten")


@command("memvouch restore facts/deploy-window", "memvouch restore facts/deploy-window --version 2")
@click.argument("id")
@click.option("--version", type=int, metavar="N", help="Go back to how it was just after entry N.")
@_based_on
@space_options
def restore(call: Call, id: str, **options: Any) -> Reply:
    """Bring back a forgotten memory, or an earlier version."""
    return _reply(call.client.restore(id, **options), "Restored", "is already so")


@command("memvouch rename facts/deploy-window conventions/deploy-window")
@click.argument("id")
@click.argument("new_id")
@_based_on
@space_options
def rename(call: Call, id: str, new_id: str, **options: Any) -> Reply:
    """Move a memory to another id.

    Its history follows it.
    """
    return _reply(call.client.rename(id, new_id, **options), "Renamed to", "already has that id")


@command("memvouch lock conventions/style --agent operator")
@click.argument("id")
@_based_on
@space_options
def lock(call: Call, id: str, **options: Any) -> Reply:
    """Make every change to a memory need review.

    Locking and unlocking need it too. A locked private memory stays as it is until its owner
    unlocks it.
    """
    return _reply(call.client.lock(id, **options), "Locked", "is already locked")


@command("memvouch unlock conventions/style --agent operator")
@click.argument("id")
@_based_on
@space_options
def unlock(call: Call, id: str, **options: Any) -> Reply:
    """Lift a memory's lock."""
    return _reply(call.client.lock(id, False, **options), "Unlocked", "is not locked")


@command("memvouch quarantine facts/suspect --agent operator")
@click.argument("id")
@space_options
def quarantine(call: Call, id: str, **options: Any) -> Reply:
    """Hide a memory from all reads until it is restored.

    Only a moderator or the operator may do either.
    """
    return _reply(call.client.quarantine(id, **options), "Quarantined", "is already quarantined")


def _reply(written: Written, done: str, needless: str) -> Reply:
    memory, entry = [named(written.id), privacy(written.owner)], in_entry(written.entry)
    if written.result == "unchanged":
        return Reply(written, [["Unchanged: ", *memory, f" {needless}", entry]])
    if written.result == "proposed":
        outcome = (
            f"Nothing has changed yet. `memvouch review {written.entry}` shows what becomes of it."
        )
        return Reply(written, [[wary("Proposed "), "a change to ", *memory, entry], outcome])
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

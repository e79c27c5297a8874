"""`recall`, `get` and `list`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click
import msgspec

from memvouch import settings
from memvouch.identity.home import Home
from memvouch.results import Got, Memory, Recalled, Summary
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import at_option, command, since_option
from memvouch_cli.lines import (
    Line,
    Piece,
    by,
    faint,
    fields,
    lines_of,
    memories,
    moment,
    named,
    strong,
    table,
)
from memvouch_cli.scores import score_lines
from memvouch_cli.spaces import privacy, space_options

if TYPE_CHECKING:
    from memvouch.memory.grep import Grepped

_EXCERPT_LINES, _EXCERPT_CHARS = 8, 800

_peek = click.option("--peek", is_flag=True, help="Leave no record of the read in the log.")
_challenge = click.option(
    "--challenge", metavar="HEX", help="A checker's challenge, to sign with the read."
)


@command(
    'memvouch recall "when can we deploy?"', "memvouch recall postgres --folder decisions -k 3"
)
@click.argument("query", nargs=-1, required=True, metavar="QUERY")
@click.option("-k", type=int, metavar="COUNT", help="At most this many. [setting k, or 10]")
@click.option("--folder", metavar="FOLDER", help="Search only here.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only those with every such tag.")
@click.option("--author", metavar="AGENT", help="Only those that this agent wrote.")
@since_option
@click.option("--until", metavar="N|TIME", help="Only up to this entry or time.")
@click.option("--archived", is_flag=True, help="Archived ones too, after the others.")
@click.option("--explain", is_flag=True, help="Show the parts of each score.")
@click.option("--grep", is_flag=True, help="Give the lines that hold exactly this text.")
@click.option("--no-foreign", is_flag=True, help="Do not search your own ledger too.")
@at_option
@_peek
@_challenge
@space_options
def recall(
    call: Call, query: tuple[str, ...], k: int | None, grep: bool, no_foreign: bool, **options: Any
) -> Reply:
    """Find the memories that best match a question or some words."""
    if grep:
        if any([options.pop(name) for name in ("at", "archived", "explain")]):  # noqa: C419 (all go)
            raise click.UsageError("--grep does not go with --at, --archived or --explain.")
        options.update({} if k is None else {"k": k})
        lines = call.client.grep(" ".join(query), **options)
        return Reply(lines, _lines(lines))
    k = settings.load(Home()).k if k is None else k
    found = call.client.recall(" ".join(query), k=k, foreign=not no_foreign, **options)
    return Reply(found, _matches(found))


def _lines(found: "Grepped") -> Iterator[Line]:
    for memory in found.memories:
        for number, line in zip(memory.lines, memory.text.split("\n"), strict=True):
            yield [named(memory.id), privacy(memory.owner), faint(f":{number or 'title'}: "), line]
    more = " More match: narrow it, or raise -k." * found.cut
    yield faint(f"In {memories(len(found.memories))}.{more} {_record(found.entry)}")


def _matches(found: Recalled) -> Iterator[Line]:
    for memory in found.memories:
        title = f"  {memory.title}" if memory.title else ""
        yield [
            named(memory.id),
            privacy(memory.owner),
            strong(title),
            faint(" (from your own ledger)" * bool(memory.store)),
            faint(" (archived)" * (memory.status == "archived")),
            faint(f"  {_signature(memory)}"),
        ]
        yield from _excerpt(memory)
        yield from score_lines(memory)
        yield ""
    count = memories(len(found.memories)) if found.memories else "Nothing"
    yield faint(f"{count} found. {_record(found.entry)}")


def _excerpt(memory: Memory) -> Iterator[Line]:
    # Indented, so that a memory's text cannot pass for the heading of another.
    shown = lines_of(memory.text[:_EXCERPT_CHARS], "  ")
    yield from shown[:_EXCERPT_LINES]
    if len(shown) > _EXCERPT_LINES or memory.text[_EXCERPT_CHARS:].strip():
        yield faint("  ... `memvouch get` shows the rest.")


@command("memvouch get facts/deploy-window", "memvouch get facts/deploy-window --at 12")
@click.argument("id")
@at_option
@_peek
@_challenge
@space_options
def get(call: Call, id: str, **options: Any) -> Reply:
    """Show one memory."""
    got = call.client.get(id, **options)
    return Reply(got, _whole(got))


def _whole(got: Got) -> Iterator[Line]:
    memory = got.memory
    about = faint(f"  {_signature(memory)}. {_record(got.entry)}")
    yield [named(memory.id), privacy(memory.owner), about]
    yield from fields(
        {
            "title": memory.title and strong(memory.title),
            "locked": "yes" * memory.locked,
            "tags": ", ".join(memory.tags),
            "sources": ", ".join(memory.sources),
            "confidence": "" if memory.confidence == 1 else f"{memory.confidence:g}",
            "weight": "" if memory.weight == 1 else f"{memory.weight:g}",
            "metadata": msgspec.json.encode(memory.metadata).decode() if memory.metadata else "",
        }
    )
    yield ""
    yield from lines_of(memory.text)


def _signature(memory: Memory) -> str:
    author = by(memory.author, memory.approved_by)
    return f"{author}, {moment(memory.time)}, version {memory.version}"


def _record(entry: int | None) -> str:
    return "This read was not recorded." if entry is None else f"This read is entry {entry}."


@command("memvouch list", "memvouch list decisions")
@click.argument("folder", required=False)
@click.option("--forgotten", is_flag=True, help="List those that `restore` can bring back.")
@at_option
@space_options
def list_(call: Call, folder: str | None, **options: Any) -> Reply:
    """List the memories, without their text."""
    found = call.client.list(folder, **options)
    return Reply({"memories": found}, _listing(found))


def _listing(found: Sequence[Summary]) -> Iterator[Line]:
    if found:
        owners = any(memory.owner for memory in found)
        heading = ["id", *["private to"] * owners, "version", "author", "when", "title"]
        yield from table(heading, (_row(memory, owners) for memory in found))
    yield faint(f"{memories(len(found))}.")


def _row(memory: Summary, with_owner: bool) -> list[Piece]:
    owner = [memory.owner or "-"] * with_owner
    written = [str(memory.version), memory.author, moment(memory.time)]
    return [named(memory.id), *owner, *written, memory.title]

"""`log`, `history` and `digest`."""

from collections.abc import Iterable, Iterator
from typing import Any

import click

from memvouch.results import LogEntry, Revision
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import command
from memvouch_cli.lines import (
    Line,
    by,
    diff_lines,
    faint,
    good,
    memories,
    moment,
    named,
    strong,
    table,
)
from memvouch_cli.spaces import space_options

_IDS_SHOWN = 3


@command("memvouch log -n 20")
@click.option("-n", "--last", type=click.IntRange(1), metavar="COUNT", help="Only the newest.")
def log(call: Call, last: int | None) -> Reply:
    """Show who read and wrote what, oldest first."""
    found = list(call.client.log(last=last))
    return Reply({"entries": found}, _log_table(found))


def _log_table(found: Iterable[LogEntry]) -> Iterator[Line]:
    yield from table(
        ["entry", "when", "agent", "what"],
        ([strong(str(e.entry)), moment(e.time), e.author, _deed(e)] for e in found),
    )


def _deed(entry: LogEntry) -> str:
    words = [entry.summary, ", ".join(entry.ids[:_IDS_SHOWN])]
    if len(entry.ids) > _IDS_SHOWN:
        words.append(f"and {len(entry.ids) - _IDS_SHOWN:,} more")
    if entry.based_on:
        words.append(f"(based on {', '.join(map(str, entry.based_on))})")
    return " ".join(filter(None, words))


@command("memvouch history facts/deploy-window")
@click.argument("id")
@space_options
def history(call: Call, id: str, **space: Any) -> Reply:
    """Show every version of a memory, with what changed."""
    revisions = call.client.history(id, **space)
    return Reply({"entries": revisions}, _changes(revisions))


def _changes(revisions: Iterable[Revision]) -> Iterator[Line]:
    for number, revision in enumerate(revisions):
        if number:
            yield ""
        yield [
            strong(f"Entry {revision.entry}: "),
            named(revision.id),
            f" {revision.action} {by(revision.author, revision.approved_by)}",
            f", {moment(revision.time)}",
        ]
        if revision.erased is not None:
            yield faint(f"  Its text was erased in entry {revision.erased}.")
        yield from diff_lines(revision.diff, "  ")


@command("memvouch digest", "memvouch digest --at 12 --verify $DIGEST")
@click.option("--at", type=int, metavar="N", help="As it was just after entry N.")
@click.option("--verify", metavar="HEX", help="Fail unless the digest is this one.")
def digest(call: Call, at: int | None, verify: str | None) -> Reply:
    """Show one hash of all shared memory.

    Two ledgers that hold the same ids, titles and texts have the same digest.
    """
    found = call.client.digest(at=at, verify=verify)
    covers = faint(f"  {memories(found.memories)}, after entry {found.entry}")
    verdict = [] if verify is None else [good("It matches.")]
    return Reply(found, [[found.digest, covers], *verdict])

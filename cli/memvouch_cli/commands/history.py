"""`log`, `history`, `diff` and `digest`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import click

from memvouch.results import Differences, LogEntry, Revision
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import at_option, command, since_option
from memvouch_cli.lines import (
    Line,
    Piece,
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
from memvouch_cli.spaces import privacy, space_options

_IDS_SHOWN = 3
_BEFORE_FOLLOWING = 10


@command("memvouch log -n 20", "memvouch log --by planner --kind write --since 2h --follow")
@click.option("-n", "--last", type=click.IntRange(1), metavar="COUNT", help="Only the newest.")
@click.option("--by", metavar="AGENT", help="Only those that this agent signed.")
@click.option("--kind", metavar="KIND", help="Such as read, write or propose.")
@click.option("--folder", metavar="FOLDER", help="Only those that concern this folder.")
@click.option("--id", metavar="ID", help="Only those that concern this memory.")
@since_option
@click.option("--until", metavar="N|TIME", help="Only up to this entry or time.")
@click.option("--runs", is_flag=True, help="Show each entry's run.")
@click.option("-f", "--follow", is_flag=True, help="Go on with new entries, until Ctrl-C.")
@space_options
def log(call: Call, runs: bool, follow: bool, **options: Any) -> Reply:
    """Show who read and wrote what, oldest first.

    --run keeps to the entries of one run.
    """
    options["run"] = call.run_asked_about()
    if not follow:
        found = list(call.client.log(**options))
        heading = ["entry", "when", "agent", *["run"] * runs, "what"]
        return Reply({"entries": found}, table(heading, (_row(entry, runs) for entry in found)))
    if call.terminal.json:
        raise click.UsageError("--follow never ends, so it cannot give one JSON object.")
    if options["last"] is None and options["since"] is None:
        options["last"] = _BEFORE_FOLLOWING
    with suppress(KeyboardInterrupt, BrokenPipeError):
        for entry in call.client.log(follow=True, **options):
            call.terminal.show([piece for cell in _row(entry, runs) for piece in (cell, "  ")][:-1])
    return Reply()


def _row(entry: LogEntry, with_run: bool) -> list[Piece]:
    run = [entry.run or "-"] * with_run
    return [strong(str(entry.entry)), moment(entry.time), entry.author, *run, _deed(entry)]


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


@command("memvouch diff 12 40", "memvouch diff yesterday")
@click.argument("start", metavar="A")
@click.argument("end", metavar="[B]", required=False)
@space_options
def diff(call: Call, start: str, end: str | None, **space: Any) -> Reply:
    """Show what changed between two entries or times, or from one until now."""
    found = call.client.diff(start, end, **space)
    return Reply(found, _differences(found))


def _differences(found: Differences) -> Iterator[Line]:
    for change in found.changes:
        yield [named(change.id), privacy(change.owner), f" {change.action}"]
        if change.diff is None:
            yield faint("  Its text is erased or quarantined.")
        yield from diff_lines(change.diff or "", "  ")
    span = f"between entries {found.start} and {found.end}"
    yield faint(f"{memories(len(found.changes))} changed {span}.")


@command("memvouch digest", "memvouch digest --at 12 --verify $DIGEST")
@at_option
@click.option("--verify", metavar="HEX", help="Fail unless the digest is this one.")
def digest(call: Call, at: str | None, verify: str | None) -> Reply:
    """Show one hash of all shared memory.

    Two ledgers that hold the same ids, titles and texts have the same digest.
    """
    found = call.client.digest(at=at, verify=verify)
    covers = faint(f"  {memories(found.memories)}, after entry {found.entry}")
    verdict = [] if verify is None else [good("It matches.")]
    return Reply(found, [[found.digest, covers], *verdict])

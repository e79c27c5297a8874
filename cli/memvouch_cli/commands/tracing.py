"""`why`, `taint` and `readers`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import command, since_option
from memvouch_cli.lines import Line, Piece, by, counted, faint, moment, named, strong, table, wary
from memvouch_cli.spaces import space_options

if TYPE_CHECKING:
    from memvouch.lineage.results import Reader, Rollback, Taint, Traced, Why

INDEXING = "Indexing the log"
_VERSIONS_DRAWN = 500
_DEEPEST_DRAWN = 24
_LISTED = 3

declared_option = click.option(
    "--declared", "reach", flag_value="declared", help="Follow only the links that were declared."
)
cautious_option = click.option(
    "--cautious", "reach", flag_value="cautious", help="Assume that everyone saw it."
)
_mermaid = click.option("--mermaid", is_flag=True, help="Print a Mermaid flowchart.")


@command("memvouch why facts/release-plan", "memvouch why facts/release-plan@12 --mermaid")
@click.argument("id", metavar="ID[@N]")
@declared_option
@_mermaid
@space_options
def why(call: Call, id: str, reach: str | None, mermaid: bool, **space: Any) -> Reply:
    """Show who wrote a memory, and what they had read."""
    with call.terminal.progress(INDEXING) as progress:
        found = call.client.why(id, reach=reach or "exposed", progress=progress, **space)
    return Reply(found, found.mermaid().split("\n") if mermaid else _origins(found))


def _origins(found: "Why") -> Iterator[Line]:
    yield from tree(found)
    if not found.memories:
        yield faint("It rests on no other memory that the log knows of.")


@command("memvouch taint facts/mirror", "memvouch taint --by scraper --since 2h")
@click.argument("id", metavar="[ID[@N]]", required=False)
@click.option("--by", metavar="AGENT", help="Start from all that this agent wrote or approved.")
@since_option
@declared_option
@cautious_option
@_mermaid
@space_options
def taint(call: Call, id: str | None, reach: str | None, mermaid: bool, **options: Any) -> Reply:
    """Show everything that rests on a memory, and who read it.

    With no ID it starts from the work of an agent, or of the run that --run names.
    """
    run = call.run_asked_about() if id is None else None
    if (id is None) == (run is None and options["by"] is None):
        raise click.UsageError("Give either a memory's id, or --by or --run.")
    with call.terminal.progress(INDEXING) as progress:
        found = call.client.taint(
            id, run=run, reach=reach or "exposed", progress=progress, **options
        )
    return Reply(found, found.mermaid().split("\n") if mermaid else _spread(found))


def _spread(found: "Taint") -> Iterator[Line]:
    yield from tree(found)
    if found.readers:
        yield ""
        yield from _readers(found.readers)
    yield ""
    in_use = sum(one.current and one.status == "active" for one in found.memories)
    yield f"Resting on it: {counted(len(found.memories), 'version')}, {in_use:,} still in use."
    yield from loose_ends(found)


def loose_ends(found: "Taint | Rollback") -> Iterator[Line]:
    if found.proposals:
        yield wary(f"Open proposals that are part of it: {', '.join(map(str, found.proposals))}")
    if found.other_versions:
        numbers = ", ".join(map(str, found.other_versions))
        yield wary(f"Earlier texts of that id ({numbers}) count as clean. If one is bad, use ID@N.")


def tree(found: "Why", indent: str = "") -> Iterator[Line]:
    versions = [*found.roots, *found.memories]
    children = defaultdict(list)
    for position, one in enumerate(versions):
        children[one.parent].append(position)
    waiting = [(position, "", "") for position in reversed(children[None])]
    for _ in range(min(len(versions), _VERSIONS_DRAWN)):
        position, stem, below = waiting.pop()
        yield [faint(indent + stem), *_described(versions[position])]
        if len(below) > 3 * _DEEPEST_DRAWN:
            below = "... "
        for number, child in enumerate(reversed(children[position])):
            branch, line = ("├─ ", "│  ") if number else ("└─ ", "   ")
            waiting.append((child, below + branch, below + line))
    if len(versions) > _VERSIONS_DRAWN:
        yield faint(f"... and {len(versions) - _VERSIONS_DRAWN:,} more, which --json lists.")


def _described(one: "Traced") -> list[Piece]:
    state = [one.status] * (one.status != "active") + ["replaced since"] * (not one.current)
    through = f", read {one.read}" if one.read is not None else ""
    link = faint if one.link in ("carried", "declared") else wary
    return [
        named(f"{one.id}@{one.version}"),
        f" {by(one.author, one.approved_by)}",
        link(f" [{one.link}{through}]") if one.link else f", {moment(one.time)}",
        faint(f" ({', '.join(state)})" * bool(state)),
        faint(f" sources: {_few(one.sources)}" * bool(one.sources)),
    ]


@command("memvouch readers facts/mirror")
@click.argument("id", metavar="ID[@N]")
@space_options
def readers(call: Call, id: str, **space: Any) -> Reply:
    """Show the agents and runs that were given a memory."""
    with call.terminal.progress(INDEXING) as progress:
        found = call.client.readers(id, progress=progress, **space)
    return Reply({"readers": found}, _readers(found) if found else ["No read of it is on record."])


def _readers(found: Sequence["Reader"]) -> Iterator[Line]:
    return table(
        ["reader", "run", "reads", "last", "was given"],
        (
            [strong(r.agent), r.run or "-", f"{len(r.reads):,}", moment(r.time), _few(r.versions)]
            for r in found
        ),
    )


def _few(names: Sequence[str]) -> str:
    more = len(names) - _LISTED
    return ", ".join(names[:_LISTED]) + f" and {more:,} more" * (more > 0)

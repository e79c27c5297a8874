"""`rollback`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from memvouch_cli.call import Call, Reply
from memvouch_cli.commands.tracing import INDEXING, cautious_option, declared_option, loose_ends
from memvouch_cli.declare import command, since_option
from memvouch_cli.lines import Line, bad, diff_lines, faint, good, in_entry, memories, named, wary
from memvouch_cli.shown_plans import ShownPlan
from memvouch_cli.spaces import privacy, space_options

if TYPE_CHECKING:
    from memvouch.lineage.results import Rollback, Undo

_WITH_DIFFS = 50  # memories; a longer plan only names them


@command(
    "memvouch rollback --tainted facts/mirror",
    "memvouch rollback --by scraper --since 2h --apply --agent operator",
    "memvouch rollback --to 40",
)
@click.option("--to", metavar="N|TIME", help="Undo everything after entry N, or after a time.")
@click.option("--by", metavar="AGENT", help="Undo what this agent wrote or approved.")
@since_option
@click.option("--entry", type=int, metavar="N", help="Undo one write, such as a rollback.")
@click.option("--tainted", metavar="ID[@N]", help="Undo a memory and all that rests on it.")
@click.option("--spread", "reach", flag_value="exposed", help="Also undo what its readers wrote.")
@declared_option
@cautious_option
@click.option("--apply", is_flag=True, help="Do it, and do not just show the plan.")
@click.option("--plan", metavar="HEX", help="Refuse unless the plan is still this one.")
@space_options
def rollback(call: Call, apply: bool, plan: str | None, **target: Any) -> Reply:
    """Undo some writes, and keep the rest.

    --run undoes the work of one run. Nothing leaves history, so a rollback can be rolled back.
    After a plan has been shown, --apply is refused if it would do anything else.
    """
    others = sum(target[name] is not None for name in ("to", "entry", "tainted"))
    target["run"] = call.run_asked_about()
    if others + (target["by"] is not None or target["run"] is not None) != 1:
        raise click.UsageError("Give one of --to, --by, --run, --entry and --tainted.")
    shown = ShownPlan(call.client.ledger_id, sorted(target.items()))
    with call.terminal.progress(INDEXING) as progress:
        done = call.client.rollback(
            apply=apply, plan=plan or shown.recall(), progress=progress, **target
        )
    if apply:
        shown.drop()
    else:
        shown.note(done.plan)
    return Reply(done, _report(done))


def _report(done: "Rollback") -> Iterator[Line]:
    for change in done.changes:
        yield _heading(change)
        yield from (wary(f"  This lifts its {guard}.") for guard in change.lifts)
        if not done.applied and len(done.changes) <= _WITH_DIFFS:
            yield from diff_lines(change.diff, "    ")
        for added in change.additions:
            yield wary(f"  With it goes what {added.author} added in entry {added.version}:")
            yield from (f"    {line}" for line in added.lines)
    for word, found in ((good("keep    "), done.kept), (bad("lost    "), done.unrecoverable)):
        for left in found:
            yield [word, named(f"{left.id}@{left.version}"), f" by {left.author}. {left.reason}"]
    yield from loose_ends(done)
    if not done.changes:
        yield "There is nothing to undo."
    elif done.applied:
        yield [good("Rolled back "), memories(len(done.changes)), in_entry(done.entry)]
        yield f"To take that back: memvouch rollback --entry {done.entry}"
    else:
        yield ""
        count = memories(len(done.changes))
        yield [
            f"This would change {count}. To go ahead, add --apply.",
            faint(f" (plan {done.plan})"),
        ]


def _heading(change: "Undo") -> Line:
    back = f" to version {change.back_to}, by {change.author}" if change.back_to else ""
    owner = "" if "(private to" in change.id else privacy(change.owner)
    return [f"{change.action:<8}", named(change.id), owner, back]

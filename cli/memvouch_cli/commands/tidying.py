"""`maintain` and `promote`."""

from typing import Any

import click

from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import command
from memvouch_cli.lines import good, in_entry, named
from memvouch_cli.spaces import privacy, space_options


@command("memvouch maintain --apply")
@click.option("--apply", is_flag=True, help="Do it, and do not just show the plan.")
@click.option("--merge", nargs=2, metavar="KEEP OTHER", help="Merge just these two.")
@click.option("--private/--shared", default=None, help="Only your own memories, or only shared.")
@click.option("--capacity", is_flag=True, help="Report size and use instead.")
@click.option("--rules", is_flag=True, help="Report the pitfalls that keep coming up instead.")
def maintain(
    call: Call,
    apply: bool,
    merge: tuple[str, str] | None,
    private: bool | None,
    capacity: bool,
    rules: bool,
) -> Reply:
    """Expire, archive and merge memories, and report contradictions."""
    if capacity + rules + bool(apply or merge) > 1:
        raise click.UsageError("--capacity and --rules are reports, and each goes alone.")
    if capacity or rules:
        return (_capacity if capacity else _rules)(call, private)
    done = call.client.maintain(apply=apply, merge=merge, private=private)
    lines: list[Any] = []
    for step in done.steps:
        into = f" into {step.into}" if step.into else ""
        why = f"{into}: {step.reason}{' (needs review)' * step.needs_review}"
        lines.append([f"{step.action} ", named(step.id), privacy(step.owner), why])
    for label, pairs in (("alike", done.suggestions), ("may contradict", done.contradictions)):
        lines += ([f"{label}: {p.id} and {p.other}", privacy(p.owner)] for p in pairs)
    lines += (f"refused: {one}" for one in done.refused)
    if done.entry is not None:
        lines.append([good("Done."), f" To undo it: memvouch rollback --entry {done.entry}"])
    if done.proposal is not None:
        lines.append(f"Proposal {done.proposal} waits for review.")
    if not done.steps:
        lines.append("Nothing to change.")
    elif not apply:
        lines.append("This is only a plan. Add --apply to do it.")
    return Reply(done, lines)


def _capacity(call: Call, private: bool | None) -> Reply:
    seen = call.client.capacity(private=private)
    lines: list[Any] = [
        f"Memories: {seen.memories:,}. Characters: {seen.characters:,}.",
        f"Written or read: {seen.active_30_days:,} in 30 days, {seen.active_90_days:,} in 90.",
    ]
    lists = {
        "idle:": seen.least_recent,
        "seldom read:": seen.least_often,
        "promote?": seen.promotable,
    }
    for label, uses in lists.items():
        lines += ([f"{label} ", named(one.id), privacy(one.owner)] for one in uses)
    return Reply(seen, lines)


def _rules(call: Call, private: bool | None) -> Reply:
    rules = call.client.suggested_rules(private=private)
    lines: list[Any] = [[f"Worth a rule? {', '.join(r.ids)}", privacy(r.owner)] for r in rules]
    return Reply({"rules": rules}, lines or ["No pitfall has come up three times."])


@command("memvouch promote daily/cache-bug --to lessons")
@click.argument("id")
@click.option("--to", metavar="FOLDER", help="Where it goes. By default, facts.")
@space_options
def promote(call: Call, id: str, to: str | None, **space: Any) -> Reply:
    """Move a memory that would expire to a lasting folder."""
    written = call.client.promote(id, to=to, **space)
    done = good("Proposed " if written.result == "proposed" else "Promoted to ")
    return Reply(
        written, [[done, named(written.id), privacy(written.owner), in_entry(written.entry)]]
    )

"""`now add`, `now update`, `now done`, `now list` and `worklog`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from memvouch.results import Written
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import Group, command
from memvouch_cli.lines import Line, counted, faint, good, in_entry, moment, strong, table, wary
from memvouch_protocol.limits import MAX_TEXT_BYTES

if TYPE_CHECKING:
    from memvouch.work.now import Outcome
    from memvouch.work.results import Task

now = Group("now", "Keep one line for each task that is under way.")

_based_on = click.option(
    "--based-on", type=int, multiple=True, metavar="N", help="A read it rests on. May be repeated."
)


@command('memvouch now add "Moving the cart to Redis" --name cart', within=now)
@click.argument("text")
@click.option("--name", help="What to call it. Without one, a name is made from the text.")
@_based_on
def add(call: Call, text: str, name: str | None, based_on: tuple[int, ...]) -> Reply:
    """Add a line for a task that you are starting."""
    return _reply(call.client.now.add(text, name=name, based_on=based_on), "Added")


@command('memvouch now update cart "Cart is on Redis; load test next"', within=now)
@click.argument("name")
@click.argument("text")
@_based_on
def update(call: Call, name: str, text: str, based_on: tuple[int, ...]) -> Reply:
    """Reword a line. If it was another agent's, you take it over."""
    return _reply(call.client.now.update(name, text, based_on=based_on), "Updated")


@command(
    'memvouch now done cart "Live since noon."',
    'memvouch now done cart "Dana runs the load test." --outcome handed-over',
    within=now,
)
@click.argument("name")
@click.argument("note", required=False)
@click.option(
    "--outcome",
    type=click.Choice(["done", "aborted", "handed-over"], case_sensitive=False),
    default="done",
    help="How it ended, if it is not done.",
)
@_based_on
def done(
    call: Call, name: str, note: str | None, outcome: "Outcome", based_on: tuple[int, ...]
) -> Reply:
    """Close a line, and put its outcome in today's worklog."""
    written = call.client.now.done(name, note, outcome=outcome, based_on=based_on)
    return _reply(written, f"Closed {name} into")


@command("memvouch now list", within=now)
@click.option("--mine", is_flag=True, help="Only the lines of this agent.")
@click.option("--peek", is_flag=True, help="Do not log the read.")
def list_(call: Call, mine: bool, peek: bool) -> Reply:
    """Show who is working on what."""
    found = call.client.now.list(mine=mine, peek=peek)
    return Reply(found, _listing(found.tasks, found.entry))


def _listing(tasks: Sequence["Task"], entry: int | None) -> Iterator[Line]:
    if tasks:
        yield from table(
            ["name", "agent", "run", "updated", "task"],
            ([strong(t.name), t.agent, (t.run or "-")[:8], moment(t.time), t.text] for t in tasks),
        )
    yield [faint(f"{counted(len(tasks), 'task')} in flight"), in_entry(entry)]


@command('memvouch worklog "Rotated the staging certificates."')
@click.argument("text")
@_based_on
def worklog(call: Call, text: str, based_on: tuple[int, ...]) -> Reply:
    """Add a timed entry to today's worklog.

    No entry is ever changed: a correction is another entry. With - for TEXT, the text is read from
    standard input. `get worklog/YYYY-MM-DD` shows a day, which is reckoned in UTC.
    """
    text = call.terminal.read_text(MAX_TEXT_BYTES) if text == "-" else text
    return _reply(call.client.worklog(text, based_on=based_on), "Logged")


def _reply(written: Written, did: str) -> Reply:
    name, entry = strong(written.id), written.entry
    said: dict[str, Line] = {
        "written": [good(f"{did} "), name, in_entry(entry)],
        "unchanged": [name, " already says so", in_entry(entry)],
        "proposed": [name, wary(" waits for review"), f": `memvouch review {entry}` shows it."],
    }
    return Reply(written, [said[written.result]])

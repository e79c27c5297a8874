"""The work in flight, and the worklog."""

from typing import Annotated, Literal

from memvouch import Client
from memvouch.memory.framing import DATA_NOTICE, day, frame
from memvouch_server.mcp.tool import Reply, about, tool
from memvouch_server.mcp.writing import BasedOn, Outcome, outcome_of

Name = Annotated[str, about("The line's id, as now_add or now_list gave it.")]
Text = Annotated[str, about("The task and where it stands, in one short line.")]


class Lines(Reply, frozen=True, kw_only=True):
    lines: list[str]  # each in its frame
    entry: int | None = None

    def details(self) -> list[str]:
        return self.lines


@tool("See the work in flight")
def now_list(client: Client) -> Lines:
    """See which tasks are under way, and whose they are. Look before you start one."""
    found = client.now.list()
    lines = [
        frame(
            task.text,
            {
                "id": task.id,
                "author": task.agent,
                "run": task.run,
                "date": day(task.time),
                "private-to": task.owner,
            },
        )
        for task in found.tasks
    ]
    logged = "" if found.entry is None else f" This read is entry {found.entry}."
    note = f"{len(lines)} in flight.{logged}" + f" {DATA_NOTICE}" * bool(lines)
    return Lines(note=note, lines=lines, entry=found.entry)


@tool("Start a task", effect="writes")
def now_add(
    client: Client,
    text: Text,
    name: Annotated[str | None, about("A word to call it by. If left out, one is made.")] = None,
    based_on: BasedOn = (),
) -> Outcome:
    """Tell other agents and later sessions of a task that you are starting. Close it with
    now_done.
    """
    written = client.now.add(text, name=name, based_on=based_on)
    return outcome_of(written, "Added", "already says so")


@tool("Update a task", effect="writes")
def now_update(client: Client, name: Name, text: Text, based_on: BasedOn = ()) -> Outcome:
    """Replace the line of a task that is under way. If it was another agent's, you take it over."""
    written = client.now.update(name, text, based_on=based_on)
    return outcome_of(written, "Updated", "already says so")


@tool("Close a task", effect="writes")
def now_done(
    client: Client,
    name: Name,
    note: Annotated[str | None, about("What came of it, or who has it now.")] = None,
    outcome: Literal["done", "aborted", "handed-over"] = "done",
    based_on: BasedOn = (),
) -> Outcome:
    """Take a task off the list, and put its outcome in today's worklog."""
    written = client.now.done(name, note, outcome=outcome, based_on=based_on)
    return outcome_of(written, "Closed it into", "already says so")


@tool("Log work", effect="writes")
def worklog(
    client: Client, text: Annotated[str, about("What you did.")], based_on: BasedOn = ()
) -> Outcome:
    """Add a timed entry to today's worklog. No entry can be changed: to correct one, add one."""
    return outcome_of(client.worklog(text, based_on=based_on), "Logged", "already says so")

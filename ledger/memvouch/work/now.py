"""`now`: one short line for each task that is under way."""

from collections.abc import Iterator
from itertools import count
from typing import Literal, get_args

from msgspec.structs import replace

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory import naming, reading
from memvouch.memory.basis import Reads
from memvouch.memory.edits import Edit, is_same, keep, new_layout, put
from memvouch.memory.naming import Named
from memvouch.memory.places import (
    ANYWHERE,
    SHARED,
    Where,
    destination,
    find,
    is_active,
    is_quarantined,
    owners,
)
from memvouch.memory.plans import carry_out
from memvouch.pages.slugs import slug
from memvouch.results import Written
from memvouch.work.results import InFlight, Task
from memvouch.work.worklog import WORKLOG, given_text, logging
from memvouch_protocol.blobs import Content, Layout
from memvouch_protocol.errors import Conflict, Malformed, NotFound
from memvouch_protocol.events import Read, folder_address
from memvouch_protocol.ids import fold

NOW = "now"
Outcome = Literal["done", "aborted", "handed-over"]

_NAME_CHARS = 24  # of a name that is made from the text
_RUN_CHARS = 8
_LIST_HINT = "`memvouch now list` shows the lines."


class Now:
    """The work in flight. A line goes by its name, or by its whole id."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def add(self, text: str, *, name: str | None = None, based_on: Reads = ()) -> Written:
        """Add a line. It never replaces another, and a repeat in the same run adds nothing."""
        text = given_text(text, "The line")

        def plan(log: CheckedLog) -> tuple[Written, list[Edit]]:
            for memory_id in _ids_for(text) if name is None else [_id_of(name)]:
                named = destination(self._handle, log, naming.name(log.ledger, memory_id), ANYWHERE)
                held = log.current(named.address)
                if held is None or not (is_active(held) or is_quarantined(held)):
                    line = Content(named.id, text, tags=self._tags(), layout=new_layout(log, named))
                    return _at(named, log.size), [put(named, line, held)]
                there = _task(log, held, log.blob(held).memory) if is_active(held) else None
                if there and (there.text, there.agent, there.run) == (text, *self._holder()):
                    return _at(named, held.version), []
            raise Conflict(f"{named.id} is taken.", "Update that line, or choose another name.")

        return carry_out(self._handle, [plan], based_on)[0]

    def update(self, name: str, text: str, *, based_on: Reads = ()) -> Written:
        """Reword a line, which keeps its place. It now belongs to this agent and run."""
        text = given_text(text, "The line")

        def plan(log: CheckedLog) -> tuple[Written, list[Edit]]:
            named, held = self._open_line(log, name)
            old = log.blob(held).memory
            others = (tag for tag in old.tags if not tag.startswith(("agent:", "run:")))
            line = replace(old, text=text, tags=(*self._tags(), *others))
            edits = [put(named, line, held, [held] * (text == old.text))]
            return _at(named, held.version), [] if is_same(line, old) else edits

        return carry_out(self._handle, [plan], based_on)[0]

    def done(
        self, name: str, note: str | None = None, *, outcome: Outcome = "done", based_on: Reads = ()
    ) -> Written:
        """Close a line, and log its outcome in the same write. The result is the worklog entry."""
        if outcome not in get_args(Outcome):
            raise Malformed(
                f"There is no outcome {outcome!r:.40}.", "Use done, aborted or handed-over."
            )
        remark = "" if note in (None, "") else f" - {given_text(note, 'The note')}"

        def plan(log: CheckedLog) -> tuple[Written, list[Edit]]:
            _, held = self._open_line(log, name)
            task = _task(log, held, log.blob(held).memory)
            whose = f" for {task.agent}" * (task.agent != self._handle.agent)
            said = f"{outcome.replace('-', ' ')}{whose}: {task.text}{remark}"
            folder = log.store.state.policy().folder(NOW).closes_into or WORKLOG
            where = Where(task.owner) if task.owner else SHARED
            # The entry carries the line's words, so what taints the line taints the entry.
            written, edits = logging(self._handle, said, folder, where, [held])(log)
            return written, [keep(held, held, "forgotten"), *edits]

        return carry_out(self._handle, [plan], based_on)[0]

    def list(self, *, mine: bool = False, peek: bool = False) -> InFlight:
        """Every open line, or only this agent's. It is a read, and is logged unless it peeks."""
        log, found = self._handle.log(), []
        for owner in owners(self._handle, ANYWHERE):
            for held in filter(is_active, log.everything(folder_address(owner, NOW))):
                if blob := log.blob_if_there(held):
                    task = _task(log, held, blob.memory)
                    if not mine or task.agent == self._handle.agent:
                        found.append(((blob.memory.layout or Layout()).position, task, held))
        found.sort(key=lambda one: (one[0], one[1].id))
        read = Read(tuple(held.as_version for *_, held in found))
        entry = None if peek else reading.record(self._handle, log, read, log.size)
        return InFlight([task for _, task, _ in found], entry)

    def _open_line(self, log: CheckedLog, name: str) -> tuple[Named, Held]:
        named, held = find(self._handle, log, _id_of(name), ANYWHERE)
        if held is None:
            raise NotFound(f"There is no line {named.id}.", _LIST_HINT)
        if not is_active(held):
            raise NotFound(f"The line {named.id} was closed in entry {held.version}.", _LIST_HINT)
        return named, held

    def _holder(self) -> tuple[str, str | None]:
        return self._handle.agent, self._handle.run.hex() if self._handle.run else None

    def _tags(self) -> tuple[str, ...]:
        """For those who read the page or the context pack. `list` believes only the signature."""
        agent, run = self._holder()
        return (f"agent:{agent}", f"run:{run[:_RUN_CHARS]}") if run else (f"agent:{agent}",)


def _id_of(name: str) -> str:
    name = given_text(name, "The name")
    return name if fold(name).startswith((f"{NOW}#", f"{NOW}/")) else f"{NOW}#{name}"


def _ids_for(text: str) -> Iterator[str]:
    first = f"{NOW}#{slug(text, _NAME_CHARS)}"
    yield first
    yield from (f"{first}-{number}" for number in count(2))


def _at(named: Named, entry: int) -> Written:
    """`carry_out` says so if it is written."""
    return Written(named.id, entry, "unchanged", named.place.owner)


def _task(log: CheckedLog, held: Held, line: Content) -> Task:
    """Locking or restoring a line does not make it one's own."""
    _, deed = log.deed(log.origin(held).version)
    run = deed.event.run
    return Task(
        name=line.id.removeprefix(f"{NOW}#"),
        id=line.id,
        text=line.text.strip() or line.title,
        agent=deed.event.author,
        run=run.hex() if run else None,
        time=deed.time,
        version=held.version,
        owner=held.change.owner,
    )

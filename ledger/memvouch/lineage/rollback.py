"""`rollback`. It only appends, so nothing leaves history and it can itself be rolled back."""

from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.handle import Handle
from memvouch.lineage.choosing import from_entry, from_memory, from_work
from memvouch.lineage.graph import Forwards
from memvouch.lineage.results import Rollback
from memvouch.lineage.showing import Sight
from memvouch.lineage.tracing import open_proposals, reach_of
from memvouch.lineage.undoing import Undoing
from memvouch.log.checked import CheckedLog
from memvouch.memory.edits import Edit, statements
from memvouch.memory.lifecycle import warn_of_hand_edits
from memvouch.memory.moments import Moment, size_at
from memvouch.memory.places import Where
from memvouch.notices import notify
from memvouch_protocol.errors import Conflict, Denied, Malformed
from memvouch_protocol.events import Write
from memvouch_verifier.follower import Progress

_LOOK_AGAIN = "Nothing has changed. Run it without --apply to see the plan as it is now."


class Target(NamedTuple):
    """What to undo, as the caller said it."""

    to: Moment | None
    by: str | None
    run: str | None
    since: Moment | None
    entry: int | None
    tainted: str | None
    where: Where
    reach: str | None

    def check(self) -> None:
        work = self.by if self.run is None else self.run
        if sum(given is not None for given in (self.to, work, self.entry, self.tainted)) != 1:
            raise Malformed(
                "A rollback undoes one of these: all since a point, the work of an agent or a run, "
                "an entry, or what a memory has tainted.",
                "Give exactly one.",
            )
        if self.since is not None and work is None:
            raise Malformed("Only the work of an agent or a run is undone since some point.")
        if self.reach and self.to is not None:
            raise Malformed("A rollback to a point undoes everything, so it follows no links.")
        if self.where != Where() and self.tainted is None:
            raise Malformed("A space is given only to find a tainted id. All spaces are undone.")


def rollback(
    handle: Handle, target: Target, *, apply: bool, plan: str | None, progress: Progress | None
) -> Rollback:
    target.check()
    if apply:
        handle.author()  # a prompt may wait long, so the plan is made after it
    log, planned, edits = _plan(handle, target, progress)
    if apply and plan not in (None, planned.plan):
        raise Conflict("The ledger has changed under the plan that was shown.", _LOOK_AGAIN)
    if not (apply and edits):
        return replace(planned, applied=apply)
    try:
        entries = handle.append(log, statements(edits, kind=partial(Write, rollback=True)))
    except Conflict as error:
        raise Conflict(
            "The ledger has changed under the plan.", _LOOK_AGAIN, check=error.check
        ) from None
    except Denied as error:
        if error.check in ("E4", "E5"):
            raise
        hint = "A moderator or the operator may roll back anything: pass --agent operator."
        raise Denied(error.message, hint, check=error.check) from None
    handle.refresher.soon()
    warn_of_hand_edits(handle, (change.id for change in planned.changes if change.owner is None))
    # Refusing whenever anything was appended would let a busy swarm hold off its own clean-up.
    if entries.start > log.size and (more := len(_plan(handle, target, None)[2])):
        notify(f"Writes made meanwhile leave {more:,} more to undo. Run the rollback again.")
    return replace(planned, applied=True, entry=entries[-1])


def _plan(
    handle: Handle, target: Target, progress: Progress | None
) -> tuple[CheckedLog, Rollback, list[Edit]]:
    links = handle.links(progress) if target.to is None else None
    log = links.log if links else handle.log()
    undoing, proposals, others = Undoing(log, Sight(handle, log, target.where)), [], []
    if links is None:
        undoing.everything_since(size_at(log, target.to))
    else:
        if target.tainted is not None:
            start = from_memory(handle, log, target.tainted, target.where)
        elif target.entry is not None:
            start = from_entry(links, target.entry)
        else:
            start = from_work(links, handle, target.by, target.run, target.since)
        usual = "carried" if target.tainted is None else "exposed"
        reach = reach_of(target.reach or usual, ("carried", "declared", "exposed", "cautious"))
        walk = Forwards(links, start.versions, reach)
        undoing.versions({node for node in walk.reached if node.address}, set(start.versions))
        proposals, others = open_proposals(walk, start), start.other_versions
    planned = Rollback(
        undoing.changes,
        undoing.kept,
        undoing.unrecoverable,
        proposals,
        others,
        undoing.fingerprint(),
    )
    return log, planned, undoing.edits

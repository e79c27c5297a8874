"""`maintain`: planning the upkeep and, if asked, writing it."""

from collections.abc import Sequence

from msgspec.structs import replace

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog
from memvouch.memory.edits import Edit, commit
from memvouch.memory.places import Where, owners
from memvouch.tidying.planner import Planner
from memvouch.tidying.results import Maintained
from memvouch_protocol.errors import Malformed


def maintain(
    handle: Handle, merge: Sequence[str] | None, private: bool | None, *, apply: bool
) -> Maintained:
    if merge is not None and (isinstance(merge, str) or len(merge) != 2):
        raise Malformed("A merge takes two ids.", "Give the one to keep, then the other.")
    where = Where(None, private)

    def planned(log: CheckedLog) -> Planner:
        planner = Planner(handle, log)
        if merge is not None:
            planner.merge_by_hand(merge[0], merge[1], where)
            return planner
        for owner in owners(handle, where):
            if owner in (None, handle.person):  # a grant is no licence to tidy
                planner.survey(owner)
        return planner

    def direct(log: CheckedLog) -> tuple[Planner, list[Edit]]:
        planner = planned(log)
        return planner, planner.direct

    if not apply:
        return planned(handle.log()).report
    # Two writes, or else one step that needs review would make all the others wait with it.
    planner, entry, _ = commit(handle, direct)
    proposal = None
    if planner.for_review:
        proposal = commit(handle, lambda log: (None, planned(log).for_review)).entry
    return replace(planner.report, applied=True, entry=entry, proposal=proposal)

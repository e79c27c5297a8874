"""`promote`: moving a memory out of a folder where it would expire."""

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog
from memvouch.memory import naming
from memvouch.memory.edits import Edit
from memvouch.memory.lifecycle import renaming
from memvouch.memory.places import Where
from memvouch.memory.plans import Plan
from memvouch.results import Written
from memvouch_protocol.errors import Malformed
from memvouch_protocol.ids import folder_of


def promoting(handle: Handle, memory_id: str, to: str | None, where: Where) -> Plan:
    named, scope = naming.name(handle.ledger, memory_id), to or naming.DEFAULT_FOLDER
    folder = named.place.folder
    new_id = scope.rstrip("/") + named.id[len(folder) :]

    def plan(log: CheckedLog) -> tuple[Written, list[Edit]]:
        policy = log.store.state.policy()
        if policy.folder(folder).lifetime_days is None:
            raise Malformed(f"{named.id} does not expire.", "`memvouch rename` moves any memory.")
        if policy.folder(folder_of(naming.scope_of(scope))).lifetime_days is not None:
            raise Malformed(f"Memories expire in {scope} too.", "Choose a lasting folder.")
        return renaming(handle, memory_id, new_id, where)(log)

    return plan

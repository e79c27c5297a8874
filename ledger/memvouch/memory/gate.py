"""Deciding whether a write lands at once, waits for review, or is refused before it is signed."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from memvouch.admission import suspicions
from memvouch.log.checked import CheckedLog, Held
from memvouch.log.proposals import proposal_rows, proposed
from memvouch.notices import notify
from memvouch.system import clock
from memvouch_protocol.demands import check_demands
from memvouch_protocol.events import ProposeEvent, Role, Version
from memvouch_protocol.rules.folders import is_undoing, needs_review
from memvouch_protocol.rules.review import expiry

if TYPE_CHECKING:
    from memvouch.memory.edits import Edit


class Gate:
    def __init__(self, log: CheckedLog, author: str) -> None:
        self._log = log
        self._author = author
        self._state = log.store.state
        self._policy = self._state.policy()
        agent = self._state.agent(author)
        self._role: Role = agent.enrolment.role if agent else "agent"

    def holds(self, edits: Sequence["Edit"]) -> bool:
        """Whether these edits need review. Text that may not be stored is raised."""
        suspect = [self._is_suspect(edit) for edit in edits]  # every one, for it may raise
        return any(suspect) or any(needs_review(self._state, self._role, e.change) for e in edits)

    def _is_suspect(self, edit: "Edit") -> bool:
        if edit.opened is None or is_undoing(self._role, edit.change):
            return False
        findings = suspicions(edit.opened, self._policy)
        check_demands(self._policy, edit.opened)
        if not findings:
            return False
        found = f"The scanner suspects {findings[0].kind.replace('_', ' ')} in {edit.opened.key}"
        if self._role == "operator" or edit.change.owner is not None:
            notify(f"{found}. Nobody else can review this write, so it goes ahead.")
            return False
        notify(f"{found}, so it needs review.")
        return True

    def same_proposal(self, edits: Sequence["Edit"]) -> int | None:
        """The author's open proposal of just these changes, so that asking again adds none."""
        for start, count in self._open.get(edits[0].change.address(), ()):
            waiting = [
                h for index in range(start, start + count) for h in proposed(self._log, index)
            ]
            repeated = len(waiting) == len(edits) and all(map(self._repeats, waiting, edits))
            if repeated and not any(map(self._has_changed, _expected(self._log, start, count))):
                return start
        return None

    def _has_changed(self, version: Version) -> bool:
        row = self._state.slot(version.address())
        return version.entry != (row.version if row else None)

    def _repeats(self, held: Held, edit: "Edit") -> bool:
        if replace(held.change, content=edit.change.content) != edit.change:
            return False
        if edit.opened is None:
            return True
        blob = self._log.blob_if_there(held)
        # A new section's position depends on when it was planned.
        return blob is not None and replace(blob.memory, layout=None) == replace(
            edit.opened.memory, layout=None
        )

    @cached_property
    def _open(self) -> dict[bytes, list[tuple[int, int]]]:
        by_first_address: dict[bytes, list[tuple[int, int]]] = {}
        now = clock.now()
        for _, row in proposal_rows(self._log):
            if row.author == self._author and row.addresses and now < expiry(self._state, row):
                by_first_address.setdefault(row.addresses[0], []).append((row.start, row.count))
        return by_first_address


def _expected(log: CheckedLog, start: int, count: int) -> list[Version]:
    events = (log.entry(index).event for index in range(start, start + count))
    return [v for event in events if isinstance(event, ProposeEvent) for v in event.body.expect]

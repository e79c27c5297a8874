"""The queue of proposals, and the three things that can be done with one."""

import builtins
from functools import partial
from typing import Literal

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog
from memvouch.log.proposals import proposal_rows
from memvouch.log.signing import Statement
from memvouch.memory.basis import Reads
from memvouch.memory.edits import statements
from memvouch.memory.history import public_id
from memvouch.notices import notify
from memvouch.review.obstacles import obstacle, require_open, require_text
from memvouch.review.reasons import rejection
from memvouch.review.record import Record, load
from memvouch.review.results import Decision, Proposal
from memvouch.review.showing import shown
from memvouch_protocol.errors import Conflict, Denied, NotFound
from memvouch_protocol.events import Propose, Write

Which = int | Literal["latest"]


class Review:
    """`client.review`. "latest" is the newest open proposal that the agent could act on."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def list(self, *, mine: bool = False, closed: bool = False) -> builtins.list[Proposal]:
        """The open proposals, oldest first. With `closed`, also the decided and the expired."""
        links = self._handle.links()
        log = links.log
        starts = self._starts(log, mine=mine)
        starts |= self._starts(log, mine=mine, closed=True) if closed else set()
        records = (load(log, start) for start in sorted(starts))
        return [shown(links, one) for one in records if closed or one.status == "open"]

    def get(self, index: int) -> Proposal:
        """One proposal, and what has become of it."""
        links = self._handle.links()
        return shown(links, load(links.log, index))

    def may_decide(self) -> bool:
        """Whether the client was opened as the operator or a reviewer, by name."""
        name = self._handle.named_agent
        role = name and self._handle.enrolled(name).enrolment.role
        return role in ("operator", "reviewer")

    def unlock(self) -> None:
        """Have the key at hand for any number of decisions, or raise."""
        self._require_reviewer()
        self._handle.author()

    def approve(self, which: Which) -> Decision:
        """Let a proposal land exactly as it was made, or raise what stands in the way."""
        self._require_reviewer()
        start = self._find(self._handle.log(), which).start
        self._handle.author()  # a prompt may wait long, so the proposal is judged after it
        log, record = self._approvable(start)
        approval = [
            Statement(
                Write(body.changes, body.based_on, body.expect, body.expect_heads, start + number),
                [log.blob_and_bytes(held)[1] for held in drafts if held.change.keeps is None],
            )
            for number, (body, drafts) in enumerate(
                zip((part.body for part in record.parts), record.drafts, strict=True)
            )
        ]
        try:
            entry = self._handle.append(log, approval)[-1]
        except Conflict:
            self._approvable(start)  # another writer came first: name what it changed
            raise
        self._handle.refresher.soon()
        return Decision("approved", start, entry, _ids(log, record))

    def reject(self, which: Which, reason: str | None = None) -> Decision:
        """Close a proposal: a reviewer anyone's, an agent its own. All can read the `reason`."""
        log, record = self._closable(which)
        [entry] = self._handle.append(log, [rejection(log, record, reason)])
        is_own = record.author == self._handle.agent
        result: Literal["withdrawn", "rejected"] = "withdrawn" if is_own else "rejected"
        return Decision(result, record.start, entry, _ids(log, record))

    def rebase(self, which: Which, based_on: Reads = ()) -> Decision:
        """Propose the same on the memories as they are now, and close the old proposal.

        The new one is this agent's, and always waits for review. `based_on` adds reads to it.
        """
        from memvouch.review.rebasing import rebased, rebased_basis

        log, record = self._closable(which)
        require_text(log, record)
        edits, clashes = rebased(log, record)
        if not edits:
            closed = self.reject(record.start, "The memories already say so.")
            return Decision("unchanged", record.start, closed.entry, closed.ids)
        anew = partial(Propose, rebases=record.start)
        parts = statements(edits, rebased_basis(log, record, based_on), anew)
        entry = self._handle.append(log, parts)[0]  # first, so that a failure loses nothing
        try:
            self.reject(record.start, f"Rebased as proposal {entry}.")
        except Conflict as error:
            notify(f"{error.message} Proposal {entry} stands all the same.")
        log = self._handle.log()
        return Decision("proposed", record.start, entry, _ids(log, load(log, entry)), clashes)

    def _require_reviewer(self) -> None:
        if not self.may_decide():
            raise Denied(
                "That needs the operator or a reviewer, named explicitly.",
                "Pass --agent operator, or the name of a reviewer.",
            )

    def _starts(self, log: CheckedLog, *, mine: bool, closed: bool = False) -> set[int]:
        rows = proposal_rows(log, closed=closed)
        return {row.start for _, row in rows if not mine or row.author == self._handle.agent}

    def _find(self, log: CheckedLog, which: Which) -> Record:
        if which != "latest":
            return load(log, which)
        mine = not self.may_decide()
        if not (starts := self._starts(log, mine=mine)):
            whose = f" by {self._handle.agent}" if mine else ""
            raise NotFound(f"There is no open proposal{whose}.", "`memvouch review` lists them.")
        return load(log, max(starts))

    def _approvable(self, start: int) -> tuple[CheckedLog, Record]:
        log = self._handle.log()
        record = load(log, start)
        if error := obstacle(log, record):
            if error.check in ("W3", "W5") and self._handle.log().size > log.size:
                return self._approvable(start)  # it changed just now, and can be named
            raise error
        return log, record

    def _closable(self, which: Which) -> tuple[CheckedLog, Record]:
        record = self._find(self._handle.log(), which)
        if record.author != self._handle.agent:
            self._require_reviewer()
        self._handle.author()
        log = self._handle.log()
        require_open(record := load(log, record.start))
        return log, record


def _ids(log: CheckedLog, record: Record) -> list[str]:
    return [public_id(log, held) for held in record.changes]

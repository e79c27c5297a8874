"""What `client.review` returns."""

from typing import Literal

from msgspec import Struct

from memvouch.scanner.findings import Finding

Standing = Literal["open", "expired", "approved", "rejected", "withdrawn"]
Action = Literal["add", "change", "restore", "lock", "unlock", "forget", "archive", "quarantine"]


class ProposedChange(Struct, frozen=True):
    id: str
    action: Action
    diff: str  # against the version that it would replace
    sources: list[str]
    findings: list[Finding]
    locked: bool  # whether the memory would be locked afterwards
    erased: int | None  # the entry that erased the proposed text
    quarantined: bool  # if so, no text is shown


class Reading(Struct, frozen=True):
    """A read that came before a proposal."""

    entry: int
    how: Literal["declared", "exposed"]
    ids: list[str]
    outdated: list[str]  # those that had changed again by the time of the proposal


class Proposal(Struct, frozen=True, kw_only=True):
    entry: int  # its first, which is its number
    author: str
    time: int
    expires: int
    status: Standing
    changes: list[ProposedChange]
    reads: list[Reading]
    applies: bool  # whether an approval would land now
    obstacle: str | None  # why not, unless it is closed
    closed_in: int | None
    closed_by: str | None
    reason: str | None


class Decision(Struct, frozen=True):
    """From `rebase`, the result is "proposed", or "unchanged" if nothing was left to propose."""

    result: Literal["approved", "rejected", "withdrawn", "proposed", "unchanged"]
    proposal: int
    entry: int  # of the approval, the rejection or the new proposal
    ids: list[str]
    clashes: list[str] = []  # the ids where a rebased proposal overrides a later change

"""What `maintain` answers."""

from typing import Literal

from msgspec import Struct


class Step(Struct, frozen=True):
    action: Literal["expire", "archive", "merge"]
    id: str
    owner: str | None
    reason: str
    into: str | None = None  # the memory that a merge keeps
    needs_review: bool = False


class Pair(Struct, frozen=True):
    id: str
    other: str
    owner: str | None
    similarity: float


class Maintained(Struct, frozen=True):
    steps: list[Step]
    suggestions: list[Pair]  # alike, but left for someone to judge
    contradictions: list[Pair]  # they differ by a negation or a number
    refused: list[str]  # steps that the policy or the scanner does not allow, each with why
    applied: bool = False
    entry: int | None = None  # the write, for `rollback`
    proposal: int | None = None  # the steps that wait for review

"""Several changes in one write."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from memvouch.handle import Handle
from memvouch.memory import lifecycle
from memvouch.memory.basis import Reads
from memvouch.memory.branch_notes import branch_folder
from memvouch.memory.places import Where
from memvouch.memory.plans import Plan, carry_out
from memvouch.memory.remember import given_fields, remembering
from memvouch.results import Written


class Batch:
    """From `client.batch()`. Its changes land together or not at all, under the strictest rule.

    The methods take what the client's take. Each memory may be changed once.
    """

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self._plans: list[Plan] = []

    def remember(
        self,
        text: str,
        *,
        id: str | None = None,
        folder: str | None = None,
        branch: bool = False,
        private: bool | None = None,
        owner: str | None = None,
        title: str | None = None,
        tags: Iterable[str] | None = None,
        sources: Iterable[str] | None = None,
        confidence: float | None = None,
        weight: float | None = None,
        metadata: Mapping[str, Any] | None = None,
        append: bool = False,
        if_version: int | None = None,
    ) -> Self:
        plan = remembering(
            self._handle,
            text,
            memory_id=id,
            folder=branch_folder(folder) if branch else folder,
            where=Where(owner, private),
            fields=given_fields(title, tags, sources, confidence, weight, metadata),
            append=append,
            if_version=if_version,
        )
        self._plans.append(plan)
        return self

    def forget(self, id: str, *, owner: str | None = None, private: bool | None = None) -> Self:
        self._plans.append(lifecycle.forgetting(self._handle, id, Where(owner, private)))
        return self

    def commit(self, *, based_on: Reads = (), strict: bool = False) -> list[Written]:
        """What became of each change, in the order that they were given."""
        return carry_out(self._handle, self._plans, based_on, strict=strict)

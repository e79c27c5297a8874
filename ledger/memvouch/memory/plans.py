"""A plan says what one request would change. Any number of them can land as one write."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog
from memvouch.memory.basis import NO_BASIS, Reads, basis_of
from memvouch.memory.edits import Edit, commit
from memvouch.results import Written

Plan = Callable[[CheckedLog], tuple[Written, list[Edit]]]


def carry_out(
    handle: Handle, plans: Sequence[Plan], based_on: Reads = (), *, strict: bool = False
) -> list[Written]:
    def together(log: CheckedLog) -> tuple[list[tuple[Written, list[Edit]]], list[Edit]]:
        planned = [plan(log) for plan in plans]
        return planned, [edit for _, edits in planned for edit in edits]

    basis = (
        basis_of(handle.log(), based_on, strict=strict) if based_on != () or strict else NO_BASIS
    )
    planned, entry, proposed = commit(handle, together, basis)
    result = "proposed" if proposed else "written"
    return [
        replace(written, entry=entry, result=result) if edits else written
        for written, edits in planned
    ]

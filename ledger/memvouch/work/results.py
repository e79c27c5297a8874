"""What `now.list` returns."""

from msgspec import Struct


class Task(Struct, frozen=True):
    """One line. Its agent, run and time are those of the signed entry that last wrote it."""

    name: str
    id: str
    text: str
    agent: str
    run: str | None
    time: int
    version: int
    owner: str | None


class InFlight(Struct, frozen=True):
    tasks: list[Task]  # in the order in which they were added
    entry: int | None  # the read; None after a peek

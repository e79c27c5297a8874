"""What the library's calls return. `--json` prints the same fields."""

from typing import Any, Literal

from msgspec import Struct


class Summary(Struct, frozen=True, kw_only=True):
    """All of a memory but its text."""

    id: str
    folder: str
    title: str
    tags: list[str]
    sources: list[str]
    confidence: float
    weight: float
    metadata: dict[str, Any]
    status: str
    author: str
    version: int  # the entry that wrote it
    time: int  # of that entry, in milliseconds since 1970


class Memory(Summary, frozen=True, kw_only=True):
    text: str
    score: float | None = None  # from a recall; higher is better


class Got(Struct, frozen=True):
    memory: Memory
    entry: int | None  # the read; None after a peek


class Recalled(Struct, frozen=True):
    memories: list[Memory]
    entry: int | None  # the read; None after a peek


class Written(Struct, frozen=True):
    id: str
    entry: int  # the write, or the version that already said so
    result: Literal["written", "unchanged"]


class Refusal(Struct, frozen=True):
    path: str
    cause: str
    hint: str


class Imported(Struct, frozen=True):
    written: int  # memories
    unchanged: int
    refused: list[Refusal]
    skipped: list[str]  # files of other kinds that were met inside a folder


class Revision(Struct, frozen=True):
    """One step in a memory's history."""

    entry: int
    id: str
    action: Literal[
        "created", "changed", "renamed", "forgotten", "archived", "quarantined", "restored"
    ]
    author: str
    time: int
    diff: str  # unified, against the version before


class LogEntry(Struct, frozen=True):
    entry: int
    kind: str
    author: str
    time: int
    run: str | None
    summary: str
    ids: list[str]  # of the memories written or read
    based_on: list[int]


class Digest(Struct, frozen=True):
    digest: str
    entry: int  # the state is that just after this entry
    memories: int


class AgentInfo(Struct, frozen=True):
    name: str
    role: str
    key: str
    entry: int  # the latest about this agent


class Created(Struct, frozen=True):
    ledger: str
    path: str
    agent: str
    recovery_key: str


class Status(Struct, frozen=True):
    ledger: str
    path: str
    size: int
    root: str
    log_key: str  # a C2SP verifier key
    read_only: bool
    folders: dict[str, int]  # active memories in each


class Exported(Struct, frozen=True):
    ledger: str
    path: str
    size: int


class Replayed(Struct, frozen=True):
    size: int
    digest: str
    edited: list[str]  # Markdown files that differ from the log, and were left as they are

"""What the library's calls return. `--json` prints the same fields."""

from typing import Any, Literal

from msgspec import Struct

from memvouch.sync.results import FileState


class Summary(Struct, frozen=True, kw_only=True):
    """All of a memory but its text."""

    id: str
    owner: str | None  # of the private space that it is in
    folder: str
    title: str
    tags: list[str]
    sources: list[str]
    confidence: float
    weight: float
    metadata: dict[str, Any]
    status: str
    locked: bool
    author: str
    approved_by: str | None
    version: int  # the entry that wrote it
    time: int  # of that entry, in milliseconds since 1970


class Utility(Struct, frozen=True):
    utility: float  # from 0 to 1
    weight: float  # these two are after the votes
    confidence: float
    useful: int
    useless: int
    uses: int  # reads that returned it
    recency: float  # it halves with each half-life of the folder


class Explanation(Struct, frozen=True):
    """score = relevance * (0.65 + 0.35 * utility)"""

    relevance: float  # the words and the neighbours, times the factors, as a part of the best
    words: dict[str, float]
    neighbours: float
    factors: dict[str, float]
    utility: Utility


class Memory(Summary, frozen=True, kw_only=True):
    text: str
    score: float | None = None  # from a recall; from 0 to 1, and higher is better
    store: str | None = None  # "user" if a recall found it in the user's own ledger
    explanation: Explanation | None = None  # if the recall was asked for one


class Got(Struct, frozen=True):
    memory: Memory
    entry: int | None  # the read; None after a peek


class Recalled(Struct, frozen=True):
    memories: list[Memory]
    entry: int | None  # the read; None after a peek


DropReason = Literal["budget", "weak", "count", "expired", "request"]


class Dropped(Struct, frozen=True):
    id: str
    owner: str | None
    section: str
    chars: int  # that it would have taken
    why: DropReason


class Context(Struct, frozen=True):
    text: str  # Markdown
    entry: int | None  # the read; None after a peek
    budget: int
    over: bool  # the parts that are never cut take more than the budget
    dropped: list[Dropped] | None  # if it was asked to explain


class Missing(Struct, frozen=True):
    line: int
    text: str
    nearest: str | None  # the id of a memory that says much the same
    differs: bool  # from that one, in a negation or a number


class Unsaved(Struct, frozen=True):
    statements: int  # that were checked
    missing: list[Missing]


class Written(Struct, frozen=True):
    id: str
    entry: int  # the write, the proposal, or the version that already said so
    result: Literal["written", "unchanged", "proposed"]
    owner: str | None = None  # of the private space that it went to


class Erasure(Struct, frozen=True):
    id: str
    owner: str | None
    ids: list[str]  # every id that the memory has had
    versions: list[int]  # the entries whose text goes
    copies: list[str]  # ids that it was renamed to, where the text stays
    applied: bool
    entry: int | None  # the proof of deletion


class Refusal(Struct, frozen=True):
    path: str
    cause: str
    hint: str


class Imported(Struct, frozen=True):
    written: int  # memories
    unchanged: int
    refused: list[Refusal]
    skipped: list[str]  # files of other kinds that were met inside a folder
    proposed: int  # memories that wait for review
    proposals: list[int]


Action = Literal[
    "created",
    "changed",
    "renamed",
    "forgotten",
    "archived",
    "quarantined",
    "restored",
    "locked",
    "unlocked",
]


class Revision(Struct, frozen=True):
    """One step in a memory's history."""

    entry: int
    id: str
    action: Action
    author: str
    approved_by: str | None
    time: int
    diff: str  # unified, against the version before
    erased: int | None  # the entry that erased its text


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


class Difference(Struct, frozen=True):
    id: str
    owner: str | None
    action: str  # added, changed or removed
    diff: str | None  # None if the text is erased or quarantined


class Differences(Struct, frozen=True):
    start: int  # the state just after this entry is compared with that after `end`
    end: int
    changes: list[Difference]


class Snapshot(Struct, frozen=True):
    path: str
    entry: int
    memories: int
    withheld: list[str]  # those since erased or quarantined


class AgentInfo(Struct, frozen=True):
    name: str
    role: str
    key: str
    entry: int  # the latest about this agent
    status: Literal["active", "expired", "revoked"]
    sponsor: str  # who enrolled its key
    custody: str  # who has that key: "sponsor", "agent" or "server"
    seat: str | None
    expires: int | None
    key_file: str | None  # if this user holds the key


class MadeKey(Struct, frozen=True):
    name: str
    public_key: str
    key_file: str


class Removal(Struct, frozen=True):
    name: str
    memories: int  # the private ones that go
    applied: bool
    entry: int | None


class Space(Struct, frozen=True):
    owner: str
    readers: list[str]
    writers: list[str]
    entry: int | None  # the grant in force


class NewEra(Struct, frozen=True):
    entry: int
    log_key: str
    recovery_key: str | None  # if the operator's key is new


class Pinned(Struct, frozen=True):
    ledger: str
    size: int
    root: str
    lost: int = 0  # entries that had been seen, and that a restore dropped


class Restoration(Struct, frozen=True):
    ledger: str
    path: str
    entry: int  # the era
    lost: int  # entries known to have come after the backup
    repeated: int  # revocations and erasures among those, now done again
    new_keys: list[str]  # agents whose keys were lost
    replaced: str | None  # where the ledger that was there has gone


class Created(Struct, frozen=True):
    ledger: str
    path: str
    agent: str
    recovery_key: str | None  # unless it went to a file


class Status(Struct, frozen=True):
    ledger: str
    path: str
    size: int
    root: str
    log_key: str  # a C2SP verifier key
    server: str | None  # if the ledger at `path` is a mirror
    read_only: bool
    folders: dict[str, int]  # active memories in each
    files: dict[str, FileState]  # the Markdown files that differ from the ledger, by path


class Exported(Struct, frozen=True):
    ledger: str
    path: str
    size: int


class Replayed(Struct, frozen=True):
    size: int
    digest: str
    edited: list[str]  # Markdown files that differ from the log, and were left as they are

"""What the rule book remembers: a table of rows, every one of them derived from the log."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, cast

import msgspec

from memvouch_protocol.checkpoints import LogKey
from memvouch_protocol.events import Enrolment, Entry, Part, Status, folder_address


class _Row(msgspec.Struct, frozen=True, array_like=True, gc=False):
    pass


class LedgerRow(_Row, frozen=True, tag=0):
    id: str
    log_key: LogKey


class AgentRow(_Row, frozen=True, tag=1):
    enrolment: Enrolment
    enrolled_by: str
    entries: tuple[int, ...]  # every entry that added, rotated or revoked this agent
    revoked: bool = False


class SlotRow(_Row, frozen=True, tag=2):
    """The current version of a memory."""

    version: int
    status: Status
    content: bytes
    origin: int  # the version that brought this content
    first: int  # the first version of the slot


class PastRow(_Row, frozen=True, tag=3):
    """A version that has been replaced."""

    replaced_by: int
    content: bytes
    origin: int


class IndexRow(_Row, frozen=True, tag=4):
    """Points at the entry that last changed a folder, or that first used a key."""

    entry: int


class NonceRow(_Row, frozen=True, tag=5):
    entry: int
    time: int


class GroupRow(_Row, frozen=True, tag=6):
    """A group that has begun and not ended. No checkpoint is signed while there is one."""

    start: int
    last: Part


Row = LedgerRow | AgentRow | SlotRow | PastRow | IndexRow | NonceRow | GroupRow
Effects = dict[bytes, Row | None]
"""The rows that an entry sets, by key. None removes one."""

LEDGER_KEY = b"L"
GROUP_KEY = b"G"
AGENT_PREFIX = b"a"
NONCE_PREFIX = b"n"
SLOT_PREFIX = b"s"


def agent_key(name: str) -> bytes:
    return AGENT_PREFIX + name.encode()


def public_key_key(key: bytes) -> bytes:
    return b"k" + key


def head_key(owner: str | None, folder: str) -> bytes:
    return b"h" + folder_address(owner, folder)


def nonce_key(author: str, nonce: bytes) -> bytes:
    return NONCE_PREFIX + nonce + author.encode()


def slot_key(address: bytes) -> bytes:
    return SLOT_PREFIX + address


def past_key(address: bytes, version: int) -> bytes:
    return b"p" + address + version.to_bytes(8)


class State:
    """Typed access to the rows, wherever they are kept."""

    def __init__(self, row: Callable[[bytes], Row | None]) -> None:
        self.row = row

    def ledger(self) -> LedgerRow | None:
        return cast("LedgerRow | None", self.row(LEDGER_KEY))

    def group(self) -> GroupRow | None:
        return cast("GroupRow | None", self.row(GROUP_KEY))

    def agent(self, name: str) -> AgentRow | None:
        return cast("AgentRow | None", self.row(agent_key(name)))

    def head(self, owner: str | None, folder: str) -> int | None:
        row = cast("IndexRow | None", self.row(head_key(owner, folder)))
        return None if row is None else row.entry

    def nonce(self, author: str, nonce: bytes) -> NonceRow | None:
        return cast("NonceRow | None", self.row(nonce_key(author, nonce)))

    def slot(self, address: bytes) -> SlotRow | None:
        return cast("SlotRow | None", self.row(slot_key(address)))

    def past(self, address: bytes, version: int) -> PastRow | None:
        return cast("PastRow | None", self.row(past_key(address, version)))

    def version(self, address: bytes, version: int) -> SlotRow | PastRow | None:
        """That version of a memory, be it current or replaced."""
        current = self.slot(address)
        if current is not None and current.version == version:
            return current
        return self.past(address, version)


class Mark(NamedTuple):
    """The little that the rules ask about an earlier entry."""

    time: int
    kind: str
    continues_group: bool

    @classmethod
    def of(cls, entry: Entry) -> "Mark":
        part = entry.event.part
        return cls(entry.time, entry.event.kind, part is not None and part.number > 0)


class Log(Protocol):
    """The log before the entry that is being judged."""

    state: State
    size: int
    last: Entry | None

    def root(self, size: int) -> bytes: ...

    def mark(self, index: int) -> Mark: ...

"""What the rule book remembers: a table of rows, every one of them derived from the log."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, cast

import msgspec

from memvouch_protocol.checkpoints import LogKey
from memvouch_protocol.events import (
    Enrolment,
    Entry,
    Grant,
    Head,
    Part,
    Place,
    Status,
    Version,
    folder_address,
)
from memvouch_protocol.policy import Policy


class _Row(msgspec.Struct, frozen=True, array_like=True, gc=False):
    pass


class LedgerRow(_Row, frozen=True, tag=0):
    id: str
    log_key: LogKey
    era: int = 0  # the entry that began the present era


class AgentRow(_Row, frozen=True, tag=1):
    enrolment: Enrolment
    enrolled_by: str
    entries: tuple[int, ...]  # every entry that gave this agent a key, or revoked it
    revoked: bool = False


class SlotRow(_Row, frozen=True, tag=2):
    """The current version of a memory."""

    version: int
    status: Status
    content: bytes
    origin: int  # the version that brought this content
    first: int  # the first version of the slot
    size: int
    locked: bool


class PastRow(_Row, frozen=True, tag=3):
    """A version that has been replaced."""

    replaced_by: int
    content: bytes
    origin: int
    size: int


class IndexRow(_Row, frozen=True, tag=4):
    """Points at an entry: the one that first used a key, for instance."""

    entry: int


class NonceRow(_Row, frozen=True, tag=5):
    entry: int
    time: int


class GroupRow(_Row, frozen=True, tag=6):
    """A group that has begun and not ended. No checkpoint is signed while there is one."""

    start: int
    last: Part


class PolicyRow(_Row, frozen=True, tag=7):
    policy: Policy
    entry: int


class SpaceRow(_Row, frozen=True, tag=8):
    grant: Grant
    entry: int  # of the grant
    seen: int  # how much of the log its author knew, and so which keys it was wrapped to
    erased_in: int = 0  # the latest entry that erased anything of this space
    gone: bool = False  # that entry erased all of it


class ErasedRow(_Row, frozen=True, tag=9):
    through: int  # no blob is left that this version of the memory, or an earlier one, brought
    entry: int  # nor any that was proposed for it before this erasure


class FolderRow(_Row, frozen=True, tag=10):
    head: int  # the entry that last changed it
    used: int  # the total size of its active memories


class ProposalRow(_Row, frozen=True, tag=11):
    """One entry of a proposal. Most proposals have only one."""

    author: str
    time: int
    start: int
    count: int
    fingerprint: bytes
    addresses: tuple[bytes, ...]
    closed_in: int | None = None


class GroundRow(_Row, frozen=True, tag=12):
    """What a read saw of grounded folders."""

    author: str
    time: int
    versions: tuple[Version, ...]
    heads: tuple[Head, ...]
    spent_in: int | None = None  # the first entry of the write


Row = (
    LedgerRow
    | AgentRow
    | SlotRow
    | PastRow
    | IndexRow
    | NonceRow
    | GroupRow
    | PolicyRow
    | SpaceRow
    | ErasedRow
    | FolderRow
    | ProposalRow
    | GroundRow
)
Effects = dict[bytes, Row | None]
"""The rows that an entry sets, by key. None removes one."""

LEDGER_KEY = b"L"
GROUP_KEY = b"G"
POLICY_KEY = b"P"
LAST_ERASURE_KEY = b"E"
AGENT_PREFIX = b"a"
SPACE_PREFIX = b"o"
OPEN_PREFIX = b"q"
CLOSED_PREFIX = b"c"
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


def space_key(owner: str) -> bytes:
    return SPACE_PREFIX + owner.encode()


def member_key(member: str, owner: str = "") -> bytes:
    """With no owner, the prefix of the keys of all the spaces that an agent may read."""
    return f"m{member}/{owner}".encode()


def erased_key(address: bytes) -> bytes:
    return b"e" + address


def proposal_key(index: int, *, closed: bool = False) -> bytes:
    return (CLOSED_PREFIX if closed else OPEN_PREFIX) + index.to_bytes(8)


def ground_key(index: int) -> bytes:
    return b"g" + index.to_bytes(8)


class State:
    """Typed access to the rows, wherever they are kept."""

    def __init__(self, row: Callable[[bytes], Row | None]) -> None:
        self.row = row

    def ledger(self) -> LedgerRow | None:
        return cast("LedgerRow | None", self.row(LEDGER_KEY))

    def group(self) -> GroupRow | None:
        return cast("GroupRow | None", self.row(GROUP_KEY))

    def policy(self) -> Policy:
        row = cast("PolicyRow | None", self.row(POLICY_KEY))
        return Policy() if row is None else row.policy

    def space(self, owner: str) -> SpaceRow | None:
        return cast("SpaceRow | None", self.row(space_key(owner)))

    def last_erasure(self) -> int:
        """The latest entry that did away with any blob, or 0."""
        row = cast("IndexRow | None", self.row(LAST_ERASURE_KEY))
        return 0 if row is None else row.entry

    def erased(self, address: bytes) -> ErasedRow | None:
        return cast("ErasedRow | None", self.row(erased_key(address)))

    def erasure(self, place: Place, origin: int) -> int | None:
        """An entry that has erased the blob that this version or proposal brought, if any has."""
        row = self.erased(place.address())
        if row and (origin <= row.through or (origin < row.entry and self.proposal(origin))):
            return row.entry
        space = None if place.owner is None else self.space(place.owner)
        return space.erased_in if space is not None and space.gone else None

    def agent(self, name: str) -> AgentRow | None:
        return cast("AgentRow | None", self.row(agent_key(name)))

    def folder(self, owner: str | None, folder: str) -> FolderRow | None:
        return cast("FolderRow | None", self.row(head_key(owner, folder)))

    def head(self, owner: str | None, folder: str) -> int | None:
        row = self.folder(owner, folder)
        return None if row is None else row.head

    def proposal(self, index: int) -> ProposalRow | None:
        row = self.row(proposal_key(index)) or self.row(proposal_key(index, closed=True))
        return cast("ProposalRow | None", row)

    def ground(self, index: int) -> GroundRow | None:
        return cast("GroundRow | None", self.row(ground_key(index)))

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

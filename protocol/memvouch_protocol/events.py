"""Events, which agents sign, and entries, which are events as the log holds them."""

from hashlib import sha256
from typing import Annotated, Literal, get_args

import msgspec

from memvouch_protocol import canonical
from memvouch_protocol.canonical import Bytes16, Bytes32, Bytes64, Count, Record
from memvouch_protocol.errors import Malformed, UpgradeNeeded
from memvouch_protocol.ids import AgentName, FolderName
from memvouch_protocol.keys import Identity, PublicKeys
from memvouch_protocol.limits import MAX_ENTRY_BYTES, MAX_GRANTEES, MAX_GROUP_PARTS
from memvouch_protocol.policy import Policy

VERSION = 1
OPERATOR = "operator"
SIGNING_PREFIX = b"memvouch/event/v1\n"

LedgerId = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Role = Literal["operator", "reviewer", "moderator", "registrar", "agent", "reader"]
Custody = Literal["sponsor", "agent", "server"]
Status = Literal["active", "archived", "quarantined", "forgotten"]


class Seen(Record, frozen=True):
    """The latest checkpoint that the author verified."""

    size: Count
    root: Bytes32


class Part(Record, frozen=True, array_like=True):
    """Marks one event of a group, which lands whole or not at all."""

    group: Bytes16
    number: Count
    count: Annotated[int, msgspec.Meta(ge=2, le=MAX_GROUP_PARTS)]


class Place(Record, frozen=True):
    """Where a memory lives. With no owner, that is in the shared space."""

    folder: FolderName
    slot: Bytes32
    owner: AgentName | None = None

    def address(self) -> bytes:
        """The place as one value. No name holds a slash, so no two places share an address."""
        return folder_address(self.owner, self.folder) + self.slot

    def at(self, entry: int | None) -> "Version":
        return Version(self.folder, self.slot, self.owner, entry)


class Version(Place, frozen=True):
    """A memory as one entry wrote it. With no entry: the slot has never been written."""

    entry: Count | None = None


class Head(Record, frozen=True):
    """The last entry that changed a folder. With no entry: nothing ever has."""

    folder: FolderName
    owner: AgentName | None = None
    entry: Count | None = None


class Sealed(Record, frozen=True, array_like=True):
    """How a private blob is stored."""

    epoch: Count
    hash: Bytes32  # SHA-256 of the ciphertext, which anyone can check


class Change(Place, frozen=True, kw_only=True):
    content: Bytes32  # SHA-256 of the blob
    size: Count  # what it takes of its folder's capacity
    locked: bool = False
    prev: Count | None = None  # the version that this one replaces
    status: Status = "active"
    keeps: Count | None = None  # the version that brought this blob; if none, this change does
    carries: tuple[Version, ...] = ()  # versions whose text goes into this one
    sealed: Sealed | None = None  # exactly if the change brings a blob into a private space


class Genesis(Record, frozen=True):
    log_key: Bytes32
    operator: PublicKeys
    policy: Policy
    random: Bytes32

    def ledger_id(self) -> str:
        return sha256(canonical.encode(self)).hexdigest()


class Era(Record, frozen=True):
    """A fresh start for the log's keys, after a restore or a leak."""

    log_key: Bytes32
    operator: PublicKeys
    accepted: Bytes64  # by the new operator key, so that nobody is made operator unawares
    left: Seen  # the furthest that the log was known to reach; a restore may have lost part of it


class Enrolment(Record, frozen=True):
    """What an agent is, from this entry on."""

    role: Role
    keys: PublicKeys
    seat: Bytes16 | None = None
    expires: Count | None = None
    custody: Custody = "sponsor"  # "agent" if it alone has its key, "server" if a token unwraps it


class Agent(Record, frozen=True):
    action: Literal["add", "rotate", "revoke"]
    name: AgentName
    enrolment: Enrolment | None = None  # absent from a revocation, and only from that


class _Changes(Record, frozen=True):
    changes: tuple[Change, ...] = ()  # only a part of a group may have none
    based_on: tuple[Count, ...] = ()
    expect: tuple[Version, ...] = ()
    expect_heads: tuple[Head, ...] = ()

    def fingerprint(self) -> bytes:
        """What an approval must have in common with its proposal."""
        shared = self.changes, self.based_on, self.expect, self.expect_heads
        return sha256(canonical.encode(shared)).digest()


class Write(_Changes, frozen=True):
    approves: Count | None = None  # the proposal that this repeats
    rollback: bool = False  # its author's word that it undoes earlier writes


class Propose(_Changes, frozen=True):
    rebases: Count | None = None  # the proposal that this one is made from


class Reject(Record, frozen=True):
    proposal: Count
    reason: Bytes32 | None = None  # SHA-256 of a blob


class Foreign(Record, frozen=True):
    """A result from another store. No rule checks it."""

    store: Bytes32  # for a ledger, its id
    at: Seen  # its checkpoint
    content: Bytes32


class Read(Record, frozen=True):
    versions: tuple[Version, ...] = ()
    heads: tuple[Head, ...] = ()  # of the grounded folders that were searched
    at: Count | None = None  # the size of the log that was read, if less than `seen.size`
    query: Bytes32 | None = None
    challenge: Bytes16 | None = None  # a checker's nonce, which the read cannot be older than
    foreign: tuple[Foreign, ...] = ()


class Feedback(Record, frozen=True):
    version: Version
    vote: Literal["useful", "useless"] | None = None  # none takes the author's vote back


class Grant(Record, frozen=True):
    """Opens a private space or changes who shares it. Each one starts an epoch, with a new key."""

    owner: AgentName
    epoch: Count
    key: Bytes32  # a commitment to that key, so that every member is given the same
    wraps: Bytes32  # SHA-256 of the blob that holds it, wrapped to each member
    readers: Annotated[tuple[AgentName, ...], msgspec.Meta(max_length=MAX_GRANTEES)] = ()
    writers: Annotated[tuple[AgentName, ...], msgspec.Meta(max_length=MAX_GRANTEES)] = ()

    def members(self) -> tuple[str, ...]:
        """All who may read, but for the operator, who always may."""
        return self.owner, *self.readers, *self.writers


class Erase(Record, frozen=True):
    versions: tuple[Version, ...] = ()  # each with all the versions before it
    spaces: tuple[AgentName, ...] = ()


class _Event(Record, frozen=True, kw_only=True, tag_field="kind"):
    v: Literal[1]
    ledger: LedgerId
    author: AgentName
    nonce: Bytes16
    seen: Seen
    run: Bytes16 | None = None
    part: Part | None = None

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class GenesisEvent(_Event, frozen=True, tag="genesis"):
    body: Genesis


class AgentEvent(_Event, frozen=True, tag="agent"):
    body: Agent


class WriteEvent(_Event, frozen=True, tag="write"):
    body: Write


class ProposeEvent(_Event, frozen=True, tag="propose"):
    body: Propose


class RejectEvent(_Event, frozen=True, tag="reject"):
    body: Reject


class ReadEvent(_Event, frozen=True, tag="read"):
    body: Read


class FeedbackEvent(_Event, frozen=True, tag="feedback"):
    body: Feedback


class EraEvent(_Event, frozen=True, tag="era"):
    body: Era


class PolicyEvent(_Event, frozen=True, tag="policy"):
    body: Policy


class GrantEvent(_Event, frozen=True, tag="grant"):
    body: Grant


class EraseEvent(_Event, frozen=True, tag="erase"):
    body: Erase


Body = Genesis | Era | Agent | Policy | Write | Propose | Reject | Read | Feedback | Grant | Erase
Event = (
    GenesisEvent
    | EraEvent
    | AgentEvent
    | PolicyEvent
    | WriteEvent
    | ProposeEvent
    | RejectEvent
    | ReadEvent
    | FeedbackEvent
    | GrantEvent
    | EraseEvent
)

EVENT_OF_BODY = {event.__annotations__["body"]: event for event in get_args(Event)}
KINDS = tuple(event.__struct_config__.tag for event in get_args(Event))


class Entry(Record, frozen=True):
    event: Event
    sig: Bytes64
    time: Count  # the sequencer's clock, in milliseconds since 1970


class _AnyEvent(msgspec.Struct):
    """The two fields that every version of the format keeps."""

    v: Count
    kind: str


class _AnyEntry(msgspec.Struct):
    event: _AnyEvent


_EVENT: "msgspec.json.Decoder[Event]" = msgspec.json.Decoder(Event)
_ENTRY = msgspec.json.Decoder(Entry)
_ANY_EVENT = msgspec.json.Decoder(_AnyEvent)
_ANY_ENTRY = msgspec.json.Decoder(_AnyEntry)


def folder_address(owner: str | None, folder: str) -> bytes:
    return f"{owner or ''}/{folder}/".encode()


def sign_event(event: Event, signer: Identity) -> tuple[bytes, bytes]:
    """The event's canonical bytes, and their signature."""
    data = canonical.encode(event)
    return data, signer.sign(SIGNING_PREFIX + data)


def signed_message(entry: Entry) -> bytes:
    return SIGNING_PREFIX + canonical.encode(entry.event)


def decode_event(data: bytes) -> Event:
    _check_size(data)
    try:
        return canonical.decode(_EVENT, data, "The event", "E1")
    except Malformed:
        _refuse_newer(canonical.parse(_ANY_EVENT, data, "The event", "E1"))
        raise


def encode_entry(entry: Entry) -> bytes:
    data = canonical.encode(entry)
    _check_size(data)
    return data


def decode_entry(data: bytes) -> Entry:
    _check_size(data)
    try:
        return canonical.decode(_ENTRY, data, "The entry", "E1")
    except Malformed:
        _refuse_newer(canonical.parse(_ANY_ENTRY, data, "The entry", "E1").event)
        raise


def _check_size(data: bytes) -> None:
    if len(data) > MAX_ENTRY_BYTES:
        raise Malformed(f"An entry may hold at most {MAX_ENTRY_BYTES} bytes.", check="E1")


def _refuse_newer(event: _AnyEvent) -> None:
    if event.v > VERSION:
        raise UpgradeNeeded(f"The event is in format {event.v}, which is newer.", check="E2")
    if event.v == VERSION and event.kind not in KINDS:
        raise UpgradeNeeded(f"The event is of a newer kind, {event.kind[:40]!r}.", check="E2")

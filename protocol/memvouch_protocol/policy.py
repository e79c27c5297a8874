"""The policy: one row for each kind of memory. It is part of the genesis, and changed by events."""

from typing import Annotated, Literal

import msgspec

from memvouch_protocol.canonical import Record
from memvouch_protocol.ids import AgentName, FolderName
from memvouch_protocol.limits import MAX_INTEGER, MAX_POLICY_FOLDERS

Word = Annotated[str, msgspec.Meta(pattern=r"\A[a-z][a-z0-9_+.-]{0,63}\Z")]
Positive = Annotated[int, msgspec.Meta(gt=0, le=MAX_INTEGER)]
PersonalData = Literal["allow", "review", "refuse"]


class Folder(Record, frozen=True):
    # Enforced by the rule book.
    private: bool = False  # no memory in it may be shared
    review: Literal["none", "changes", "all"] = "none"  # with `changes`, adding is direct
    writers: tuple[AgentName, ...] = ()  # if there are none, anyone
    append_only: bool = False
    grounded: bool = False  # a write must spend a fresh read of what it changes
    closes_into: FolderName | None = None  # a memory leaves only together with a new one there
    capacity: Positive | None = None  # the total `size` of its active memories, in each space

    # Checked by whoever holds the text.
    max_chars: Positive | None = None
    one_line: bool = False
    sources: tuple[Word, ...] = ()  # a memory needs a source of one of these types
    fields: tuple[Word, ...] = ()  # and every one of these

    # For clients. No audit looks at these.
    half_life_days: Positive | None = None
    lifetime_days: Positive | None = None
    context: Literal["relevance", "always", "request"] = "relevance"
    git: bool = True  # whether its files may be committed
    personal_data: PersonalData | None = None  # if not as the policy's


_UNNAMED = Folder()


class Policy(Record, frozen=True):
    folders: Annotated[dict[FolderName, Folder], msgspec.Meta(max_length=MAX_POLICY_FOLDERS)] = {}  # noqa: RUF012
    refuse_unnamed: bool = False  # whether those are the only folders
    proposal_days: Positive = 7
    grounding_minutes: Positive = 15  # for how long a read is fresh
    personal_data: PersonalData = "allow"

    def folder(self, name: str) -> Folder:
        return self.folders.get(name, _UNNAMED)

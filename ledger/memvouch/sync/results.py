"""What `status` and `sync` say of the Markdown files."""

from typing import Literal

from msgspec import Struct

Action = Literal["created", "changed", "reverted", "moved", "forgotten"]
FileState = Literal["edited", "new", "missing", "conflicting", "waiting", "refused"]


class MemoryEdit(Struct, frozen=True):
    id: str
    action: Action
    diff: str  # unified, against what the ledger holds


class SyncedFile(Struct, frozen=True):
    path: str  # within the folder of Markdown files
    state: FileState
    edits: list[MemoryEdit] = []  # of a conflicting file, those that conflict
    review: bool = False  # whether they need it
    entry: int | None = None  # the write or, for a file that is waiting, the proposal
    cause: str = ""  # why it was left alone
    hint: str = ""


class Synced(Struct, frozen=True):
    path: str  # the folder of Markdown files: in a worktree, the main checkout's
    applied: bool
    files: list[SyncedFile]  # all that differed from the ledger

    @property
    def refused(self) -> list[SyncedFile]:
        return [file for file in self.files if file.state in ("conflicting", "refused")]

"""The policy: one row for each kind of memory. It is part of the genesis, and changed by events."""

from typing import Annotated

import msgspec

from memvouch_protocol.canonical import Record
from memvouch_protocol.ids import FolderName
from memvouch_protocol.limits import MAX_POLICY_FOLDERS


class Folder(Record, frozen=True):
    private: bool = False  # no memory in it may be shared


_UNNAMED = Folder()


class Policy(Record, frozen=True):
    folders: Annotated[dict[FolderName, Folder], msgspec.Meta(max_length=MAX_POLICY_FOLDERS)] = {}  # noqa: RUF012

    def folder(self, name: str) -> Folder:
        return self.folders.get(name, _UNNAMED)

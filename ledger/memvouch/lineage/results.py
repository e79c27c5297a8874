"""What `why`, `taint`, `readers` and `rollback` return."""

import re
from typing import ClassVar, Literal

from msgspec import Struct

How = Literal["declared", "exposed"]
Link = Literal["carried", "declared", "exposed", "assumed"]


class Traced(Struct, frozen=True, kw_only=True):
    """A version in a trace. A root has no parent, and so no `how` or `link`."""

    id: str
    owner: str | None
    version: int
    status: str
    current: bool  # whether the memory is still at this version
    author: str
    approved_by: str | None
    run: str | None
    time: int
    sources: list[str]
    how: How | None  # declared if every link of its path is declared or carried
    link: Link | None  # to its parent
    read: int | None  # the entry that made that link
    parent: int | None  # a position among the roots followed by the memories
    path: list[str]  # ID@N from a root to here; a long one has "..." for its middle


class Reader(Struct, frozen=True):
    """One agent in one run."""

    agent: str
    run: str | None
    reads: list[int]
    versions: list[str]  # ID@N
    time: int  # of the last of those reads


class Why(Struct, frozen=True):
    roots: list[Traced]
    memories: list[Traced]  # each comes after its parent

    _FLOWS_OUTWARDS: ClassVar[bool] = False

    def mermaid(self) -> str:
        """A flowchart whose arrows go from what was read to what was written."""
        lines = ["flowchart TD"]
        for number, one in enumerate([*self.roots, *self.memories]):
            label = f"{_plain(one.id)}#64;{one.version}<br/>{_plain(one.author)}"
            lines.append(f'    n{number}["{label}"]')
            if one.parent is not None:
                cause, effect = sorted([one.parent, number], reverse=not self._FLOWS_OUTWARDS)
                arrow = "-->" if one.link in ("carried", "declared") else "-.->"
                lines.append(f"    n{cause} {arrow}|{one.link}| n{effect}")
        return "\n".join(lines)


def _plain(text: str) -> str:
    return re.sub(r"[^\w /.-]", lambda found: f"#{ord(found[0])};", text)


class Taint(Why, frozen=True):
    readers: list[Reader]  # of the roots, or of anything that rests on them
    proposals: list[int]  # open ones that rest on any of it
    other_versions: list[int]  # the latest few texts of that id which are not traced

    _FLOWS_OUTWARDS: ClassVar[bool] = True


class Addition(Struct, frozen=True):
    """Lines that someone added to bad text, and that go with it."""

    version: int
    author: str
    lines: list[str]


class Undo(Struct, frozen=True):
    id: str
    owner: str | None
    action: Literal["restore", "forget"]
    version: int  # the one that is replaced
    back_to: int | None  # the one that it will be like again
    author: str | None  # of the text that comes back
    lifts: list[str]  # "quarantine", "lock"
    diff: str
    additions: list[Addition]


class Left(Struct, frozen=True):
    """A version that a rollback keeps, or cannot bring back."""

    id: str
    owner: str | None
    version: int
    author: str
    reason: str


class Rollback(Struct, frozen=True):
    changes: list[Undo]
    kept: list[Left]  # clean writes that came after a bad one
    unrecoverable: list[Left]
    proposals: list[int]  # open ones that are part of it: reject them
    other_versions: list[int]  # as in a taint
    plan: str  # names exactly these changes
    applied: bool = False
    entry: int | None = None

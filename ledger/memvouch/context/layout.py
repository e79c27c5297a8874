"""Fitting sections of whole memories into a budget, and the one read that covers them."""

from collections.abc import Iterable
from typing import NamedTuple

from memvouch.context.shelves import Item
from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog
from memvouch.memory import reading
from memvouch.memory.framing import framed
from memvouch.results import Context, Dropped, DropReason, Memory
from memvouch_protocol.errors import Malformed
from memvouch_protocol.events import Read, Version

_GAP = "\n\n"


class Section(NamedTuple):
    title: str
    items: list[Item]  # the most wanted first
    share: float | None = None  # of the room, which no other can take from it; None if it is fixed
    in_time_order: bool = False  # shown oldest first
    leads: bool = False  # its first memory comes before any share


class Layout:
    """No memory is in two of its sections."""

    def __init__(self, opening: str, closing: str, budget: int) -> None:
        if type(budget) is not int or budget < 1:
            raise Malformed("The budget is a number of characters, from 1.")
        self._opening, self._closing, self._budget = opening, closing, budget
        self._sections: list[Section] = []
        self._frames: dict[Version, str] = {}
        self._given: set[Version] = set()
        self._dropped: dict[tuple[str, str | None], Dropped] = {}

    def add(self, section: Section) -> None:
        self._sections.append(section)
        for held, memory in section.items:
            self._frames[held.as_version] = framed(memory)
            if section.share is None:
                self._given.add(held.as_version)

    def drop(self, memory: Memory, title: str, why: DropReason) -> None:
        dropped = Dropped(memory.id, memory.owner, title, len(framed(memory)), why)
        self._dropped.setdefault((memory.id, memory.owner), dropped)

    def finish(
        self, handle: Handle, log: CheckedLog, query: str | None, *, peek: bool, explain: bool
    ) -> Context:
        fixed = len(self._text())
        self._fill(self._budget - fixed)
        text = self._text()
        if over := fixed > self._budget:
            text += (
                f"\nThis pack is over its budget of {self._budget:,} characters: its fixed parts "
                f"take {fixed:,}, and all else is left out.\n"
            )
        read = Read(tuple(item.held.as_version for s in self._sections for item in self._shown(s)))
        entry = None if peek else reading.record(handle, log, read, log.size, query)
        return Context(text, entry, self._budget, over, self._left_out() if explain else None)

    def _fill(self, room: int) -> None:
        """Each section has its share first. What is left goes to those with the largest."""
        optional = [section for section in self._sections if section.share is not None]
        optional.sort(key=lambda section: -(section.share or 0))
        for section in optional:
            room -= self._take(section, section.items[: section.leads], room)
        shared_out = room
        for section in optional:
            room -= self._take(section, section.items, int(shared_out * (section.share or 0)))
        for section in optional:
            room -= self._take(section, section.items, room)

    def _take(self, section: Section, items: Iterable[Item], room: int) -> int:
        """One that is too long is passed over, and does not keep out those after it."""
        used, heading = 0, 0 if self._shown(section) else len(_heading(section) + _GAP)
        for version in (item.held.as_version for item in items):
            cost = heading + len(self._frames[version] + _GAP)
            if version not in self._given and used + cost <= room:
                self._given.add(version)
                used, heading = used + cost, 0
        return used

    def _shown(self, section: Section) -> list[Item]:
        shown = [item for item in section.items if item.held.as_version in self._given]
        if section.in_time_order:
            shown.reverse()  # for those that one entry wrote
            shown.sort(key=lambda item: item.held.version)
        return shown

    def _text(self) -> str:
        parts = [self._opening]
        for section in self._sections:
            frames = [self._frames[item.held.as_version] for item in self._shown(section)]
            parts += [_heading(section), *frames] if frames else ()
        return _GAP.join(filter(None, [*parts, self._closing])) + "\n"

    def _left_out(self) -> list[Dropped]:
        """One section may have given what another turned down."""
        for section in self._sections:
            for held, memory in section.items:
                self._dropped.pop((memory.id, memory.owner), None)
                if held.as_version not in self._given:
                    self.drop(memory, section.title, "budget")
        return [*self._dropped.values()]


def _heading(section: Section) -> str:
    return f"## {section.title}"

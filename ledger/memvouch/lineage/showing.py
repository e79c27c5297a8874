"""What a trace or a plan may show of a memory. It opens no space unless it is asked to."""

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory.history import content_of, public_id, shown_id
from memvouch.memory.places import Where, is_hidden
from memvouch_protocol.blobs import Content


class Sight:
    def __init__(self, handle: Handle, log: CheckedLog, where: Where) -> None:
        self._handle, self._log = handle, log
        # The operator could open every space, and is a member of none but its own.
        self._spaces = {None, where.named_owner(), *handle.spaces.readable()}
        self._ids: dict[bytes, str] = {}

    def id(self, held: Held) -> str:
        if (address := held.change.address()) not in self._ids:
            name = shown_id if held.change.owner in self._spaces else public_id
            self._ids[address] = name(self._log, self._log.current(address) or held)
        return self._ids[address]

    def label(self, held: Held) -> str:
        return f"{self.id(held)}@{held.version}"

    def content(self, held: Held) -> Content | None:
        is_barred = is_hidden(self._log, held) and not self._handle.moderates()
        if is_barred or held.change.owner not in self._spaces:
            return None
        return content_of(self._log, held)

"""A pin: the ledger id and the newest checkpoint that this user has seen at one location.

It is overwritten in place, under a lock, within one disk sector, and never synced. After a power
cut it may be older than it was, which is safe: it only ever names entries that were durable.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

import msgspec

from memvouch.identity.home import Home
from memvouch.notices import notify
from memvouch.system.files import PRIVATE_FOLDER, make_folder, reporting
from memvouch.system.locks import locked
from memvouch_protocol.errors import Tampered
from memvouch_protocol.events import LedgerId, Seen

_PIN_BYTES = 512
_CHECKSUM_BYTES = 8


class Pin(msgspec.Struct, frozen=True):
    ledger: LedgerId
    seen: Seen


_PIN = msgspec.json.Decoder(Pin)


class PinFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._folder = path.parent
        self.hint = f"Put the right ledger back. If this one is right, delete its pin, {path}."

    def load(self) -> Pin | None:
        with reporting("read the ledger's pin"):
            try:
                with locked(self.path, os.O_RDONLY) as descriptor:
                    return self._read(descriptor)
            except FileNotFoundError:
                return None

    def advance(self, pin: Pin) -> None:
        """Move the pin, but only forwards."""
        try:
            self._write(pin, only_forwards=True)
        except OSError as error:
            notify(f"The pin {self.path} could not be saved: {error.strerror}.")

    def reset(self, pin: Pin) -> None:
        with reporting("save the ledger's pin"):
            self._write(pin, only_forwards=False)

    def _write(self, pin: Pin, *, only_forwards: bool) -> None:
        make_folder(self._folder, PRIVATE_FOLDER)
        with locked(self.path) as descriptor:
            old = self._read(descriptor) if only_forwards else None
            if old is None or (old.ledger == pin.ledger and old.seen.size < pin.seen.size):
                body = msgspec.json.encode(pin).ljust(_PIN_BYTES - _CHECKSUM_BYTES)
                os.lseek(descriptor, 0, os.SEEK_SET)
                os.write(descriptor, body + _checksum(body))

    def _read(self, descriptor: int) -> Pin | None:
        data = os.read(descriptor, _PIN_BYTES)
        if not data:  # created, and then the process or the machine stopped
            return None
        body = data[:-_CHECKSUM_BYTES]
        try:
            if data[-_CHECKSUM_BYTES:] == _checksum(body):
                return _PIN.decode(body)
        except msgspec.DecodeError:
            pass
        raise Tampered(f"The pin {self.path} is damaged.", self.hint)


def _checksum(body: bytes) -> bytes:
    return b"%08x" % crc32(body)


def pins_of(home: Home, ledger: str) -> Iterator[Seen]:
    """What this user has seen of a ledger, at any location."""
    for path in home.pins.glob("*"):
        try:
            pin = PinFile(path).load()
        except Tampered:  # it is reported to whoever opens the ledger that it belongs to
            continue
        if pin is not None and pin.ledger == ledger:
            yield pin.seen

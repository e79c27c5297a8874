"""A pin: the ledger id and the newest checkpoint that this user has seen at one location.

It is overwritten in place, under a lock, within one disk sector, and never synced. After a power
cut it may be older than it was, which is safe: it only ever names entries that were durable.
"""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated
from zlib import crc32

import msgspec

from memvouch.identity.home import Home
from memvouch.notices import notify
from memvouch.system.files import PRIVATE_FOLDER, make_folder, reporting
from memvouch.system.locks import locked
from memvouch_protocol.errors import Malformed, Tampered
from memvouch_protocol.events import LedgerId, Seen
from memvouch_protocol.limits import MAX_SMALL_FILE_BYTES
from memvouch_verifier.files import read_bounded

REFUSED_HINT = (
    "Put the right ledger back, or restore a backup. If you are sure that this one is right, run "
    "`memvouch pin accept --trust LEDGER_ID`."
)
_PIN_BYTES = 512
_CHECKSUM_BYTES = 8
_ERAS_KEPT = 16  # as many as fit


class Pin(msgspec.Struct, frozen=True):
    ledger: LedgerId
    seen: Seen
    eras: tuple[str, ...] = ()  # the tags of the latest eras, which tell a new one from an old


class MountedPin(msgspec.Struct, frozen=True):
    """What `memvouch pin show --json` prints, kept where the ledger's user cannot change it."""

    ledger: LedgerId
    size: Annotated[int, msgspec.Meta(ge=1)]
    root: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]


def era_tags(origins: Sequence[str]) -> tuple[str, ...]:
    return tuple(origin[-12:] for origin in origins[1:][-_ERAS_KEPT:])


_PIN = msgspec.json.Decoder(Pin)


def mounted_pin(home: Home) -> Pin | None:
    path = home.secrets and home.secrets / "pin.json"
    if path is None or not path.exists():
        return None
    data = read_bounded(path, MAX_SMALL_FILE_BYTES).removeprefix(BOM_UTF8)
    try:
        pin = msgspec.json.decode(data, type=MountedPin)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        hint = "Make it with: memvouch pin show --json"
        raise Malformed(f"{path} is not a pin: {error}.", hint) from None
    return Pin(pin.ledger, Seen(pin.size, bytes.fromhex(pin.root)))


class NoPin:
    """For a copy that is being looked at, and is not yet anyone's ledger."""

    def load(self) -> Pin | None:
        return None

    def advance(self, pin: Pin) -> None:
        pass


class PinFile(NoPin):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._folder = path.parent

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
            if old is None or _is_behind(old, pin):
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
        raise Tampered(f"The pin {self.path} is damaged.", REFUSED_HINT)


def _is_behind(old: Pin, new: Pin) -> bool:
    same_line = old.ledger == new.ledger and (not old.eras or old.eras[-1] in new.eras)
    return same_line and old.seen.size < new.seen.size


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

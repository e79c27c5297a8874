"""Challenges: nonces that a checker issues, to learn that a read was made after that moment.

The store is a folder. A challenge is a file that holds its expiry, and spending it creates a
second file, which only one process can do. Whatever is missing or unreadable counts as refused.
"""

import os
import re
from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from msgspec import Struct

from memvouch.identity.home import Home
from memvouch.system import clock
from memvouch.system.files import PRIVATE_FILE, PRIVATE_FOLDER, create_file, make_folder, reporting
from memvouch_protocol.errors import Conflict, Malformed, NotFound, Untrusted

if TYPE_CHECKING:
    from memvouch_verifier.receipts import Proved

_SPENT = ".spent"
_HEX = "[0-9a-f]{32}"


class Challenge(Struct, frozen=True):
    challenge: str
    expires: int  # in milliseconds since 1970


def parse_challenge(typed: str) -> bytes:
    if not re.fullmatch(_HEX, typed.strip().lower()):
        hint = "`memvouch challenge new` makes one."
        raise Malformed("A challenge is 32 hexadecimal digits.", hint)
    return bytes.fromhex(typed)


class Challenges:
    """A checker's own store. It needs no ledger."""

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self._folder = Home(home).challenges

    def new(self, expires: timedelta = timedelta(minutes=10)) -> Challenge:
        if expires <= timedelta():
            raise Malformed("A challenge must expire in the future.", "Give a length of time.")
        issued = Challenge(os.urandom(16).hex(), clock.now() + expires // timedelta(milliseconds=1))
        with reporting("store the challenge"):
            make_folder(self._folder, PRIVATE_FOLDER)
            self._sweep()
            create_file(self._folder / issued.challenge, b"%d" % issued.expires, PRIVATE_FILE)
        return issued

    def spend(self, challenge: str, proved: "Proved") -> None:
        """Accept what `memvouch.verify` proved as the answer to this challenge, once only."""
        name = parse_challenge(challenge).hex()
        if any(entry.challenge != name for entry in proved.entries):
            raise Untrusted(
                "The receipt is sound, but it is not of a read that carries this challenge.",
                "Have the agent read again with --challenge, and send a receipt for that entry.",
            )
        with reporting("spend the challenge"):
            self._require_live(name)
            try:
                create_file(self._folder / f"{name}{_SPENT}", b"", PRIVATE_FILE)
            except FileExistsError:
                raise Conflict(
                    "That challenge has been answered before.", "Issue another."
                ) from None
            self._require_live(name)  # a sweep may just have removed an earlier answer's mark

    def _require_live(self, name: str) -> None:
        if not self._is_live(name):
            raise NotFound("That challenge has expired, or was not issued here.", "Issue another.")

    def _is_live(self, name: str) -> bool:
        with suppress(FileNotFoundError, ValueError):
            return clock.now() < int((self._folder / name).read_bytes())
        return False

    def _sweep(self) -> None:
        for name in {path.name.removesuffix(_SPENT) for path in self._folder.iterdir()}:
            if re.fullmatch(_HEX, name) and not self._is_live(name):
                (self._folder / name).unlink(
                    missing_ok=True
                )  # first, so that it never looks unspent
                (self._folder / f"{name}{_SPENT}").unlink(missing_ok=True)

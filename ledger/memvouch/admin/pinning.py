"""Showing a pin, and moving it by hand. Both work on a ledger that the pin refuses."""

import os
from contextlib import closing

from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.identity.pins import PinFile
from memvouch.location import locate
from memvouch.log.checker import Restored
from memvouch.results import Pinned
from memvouch_protocol.errors import NotFound, Tampered, Untrusted
from memvouch_verifier.trust import parse_ledger_id, trusted_genesis

StrPath = str | os.PathLike[str]


def show_pin(ledger: StrPath | None = None, *, home: StrPath | None = None) -> Pinned:
    """The newest checkpoint that this user has seen at a ledger's location."""
    own_home = Home(home)
    pin = PinFile(own_home.pin(locate(ledger, own_home).named)).load()
    if pin is None:
        raise NotFound("This ledger has no pin yet.", "Any read makes one: try `memvouch status`.")
    return Pinned(pin.ledger, pin.seen.size, pin.seen.root.hex())


def accept_pin(
    ledger: StrPath | None = None, *, trust: str | None = None, home: StrPath | None = None
) -> Pinned:
    """Go on with a ledger that its operator has restored.

    A change that no era accounts for is accepted only with the ledger's id as `trust`.
    """
    own_home = Home(home)
    location = locate(ledger, own_home)
    pin_file, lost = PinFile(own_home.pin(location.named)), 0
    with closing(Handle(location, own_home, None, "", None, pinned=False)) as handle:
        if trust is not None:
            trusted_genesis(handle.log().entry(0), parse_ledger_id(trust))
        try:
            pin, log = pin_file.load(), handle.log()
            if pin is not None:
                handle.checker.check_pin(pin, log, log.keyring)
        except Restored as restored:
            lost = (pin.seen.size if pin else 0) - (restored.entry or 0)
        except (Tampered, Untrusted):
            if trust is None:
                raise
        log = handle.log()
        pin_file.reset(handle.checker.pin_of(log))
    return Pinned(log.ledger, log.size, log.seen.root.hex(), lost)

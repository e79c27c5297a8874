"""Showing a pin, and moving it by hand. Both work on a ledger that the pin refuses."""

import os
from contextlib import closing

from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.identity.pins import Pin, PinFile
from memvouch.location import Location, locate
from memvouch.log.checker import Restored
from memvouch.results import Pinned
from memvouch.system.files import reporting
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
    ledger: StrPath | None = None,
    *,
    trust: str | None = None,
    agent: str | None = None,
    home: StrPath | None = None,
) -> Pinned:
    """Go on with a ledger that its operator has restored.

    A change that no era accounts for is accepted only with the ledger's id as `trust`.
    """
    own_home = Home(home)
    location = locate(ledger, own_home, trust)
    pin_file = PinFile(own_home.pin(location.named))
    if location.server is None:
        pin, lost = _judged(location, own_home, pin_file, trust)
    else:
        from memvouch.remote.mirror import Mirror

        mirror = Mirror(location, location.server, own_home, agent, None)
        with closing(mirror.connection), mirror.fetched_anew() as staged:
            pin, lost = _judged(Location(staged.parent), own_home, pin_file, trust)
            with reporting("replace the mirror"):
                if location.log.exists():  # it is the evidence of what the server had said
                    location.log.rename(location.folder / f"mirror-replaced-{os.urandom(3).hex()}")
                staged.rename(location.log)
    pin_file.reset(pin)
    return Pinned(pin.ledger, pin.seen.size, pin.seen.root.hex(), lost)


def _judged(
    location: Location, home: Home, pin_file: PinFile, trust: str | None
) -> tuple[Pin, int]:
    """The pin of the ledger as it is, and how many pinned entries it has lost."""
    lost = 0
    with closing(Handle(location, home, None, "", None, pinned=False)) as handle:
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
        return handle.checker.pin_of(handle.log()), lost

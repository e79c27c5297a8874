"""Turning what an agent wants to say into signed events."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from memvouch.log.sequencer import Group, Signed
from memvouch.system import clock
from memvouch_protocol.events import EVENT_OF_BODY, VERSION, Body, Part, Seen, sign_event
from memvouch_protocol.keys import Identity


class Statement(NamedTuple):
    body: Body
    blobs: Sequence[bytes] = ()


class Author(NamedTuple):
    ledger: str
    name: str
    identity: Identity
    run: bytes | None = None

    def sign(self, seen: Seen, statements: Sequence[Statement]) -> Group:
        """One event, or a group if there are several statements."""
        count = len(statements)
        group = os.urandom(16) if count > 1 else None
        signed = []
        for number, (body, blobs) in enumerate(statements):
            event = EVENT_OF_BODY[type(body)](
                body,
                v=VERSION,
                ledger=self.ledger,
                author=self.name,
                nonce=_nonce(),
                seen=seen,
                run=self.run,
                part=Part(group, number, count) if group else None,
            )
            signed.append(Signed(*sign_event(event, self.identity), blobs))
        return signed


def _nonce() -> bytes:
    """It begins with the time, so that the table of nonces grows at one end."""
    return clock.now().to_bytes(7) + os.urandom(9)

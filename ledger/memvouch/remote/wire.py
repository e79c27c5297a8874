"""What a client and a server send each other. `specs/http.md` describes it."""

import os
import re
from hashlib import sha256
from typing import Annotated, NamedTuple, Self

from msgspec import Meta, Struct

from memvouch.log.sequencer import Outcome
from memvouch.system import clock
from memvouch_protocol.canonical import Count
from memvouch_protocol.errors import MemvouchError, Unavailable
from memvouch_protocol.events import LedgerId
from memvouch_protocol.ids import AGENT
from memvouch_protocol.keys import Identity, is_signed
from memvouch_protocol.limits import MAX_REQUEST_GROUPS

_FAMILIES = {family.code: family for family in MemvouchError.__subclasses__()}
_CLAIM = re.compile(
    rf"Memvouch ({AGENT}) ([!-~]{{1,253}}) ([0-9]{{1,16}}) ([0-9a-f]{{32}}) ([0-9a-f]{{64}}) "
    r"([0-9a-f]{128})"
)


class Health(Struct, frozen=True):
    ok: bool
    ledger: LedgerId


class Problem(Struct, frozen=True, omit_defaults=True):
    code: str
    message: str
    hint: str
    check: str | None = None
    entry: int | None = None

    @classmethod
    def of(cls, error: MemvouchError) -> Self:
        message, hint = (
            text.encode(errors="replace").decode() for text in (error.message, error.hint)
        )
        return cls(error.code, message, hint, error.check, error.entry)

    def error(self) -> MemvouchError:
        family = _FAMILIES.get(self.code, Unavailable)
        return family(self.message[:2000], self.hint[:2000], check=self.check, entry=self.entry)


class Failure(Struct, frozen=True):
    error: Problem


class SignedEvent(Struct, frozen=True, omit_defaults=True):
    event: bytes
    sig: bytes
    blobs: list[bytes] = []


class Submission(Struct, frozen=True):
    """Each group is one event, or all the parts of one write or read."""

    groups: Annotated[list[list[SignedEvent]], Meta(max_length=MAX_REQUEST_GROUPS)]


class Placed(Struct, frozen=True, omit_defaults=True):
    """Either the index of the group's first entry, or why it was refused."""

    start: Count | None = None
    error: Problem | None = None

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        return cls(outcome.start) if isinstance(outcome, range) else cls(error=Problem.of(outcome))


class Outcomes(Struct, frozen=True):
    outcomes: list[Placed]


class Claim(NamedTuple):
    """A signed request's Authorization header. It can be judged before the body is read."""

    agent: str
    host: str  # that it was meant for, so that no other server can pass it on
    time: str
    nonce: str
    body: str
    sig: str

    @classmethod
    def parse(cls, header: str) -> Self | None:
        found = _CLAIM.fullmatch(header)
        return found and cls(*found.groups())

    def is_by(self, key: bytes, ledger: str, request: str) -> bool:
        return is_signed(key, self._message(ledger, request), bytes.fromhex(self.sig))

    def _message(self, ledger: str, request: str) -> bytes:
        return f"memvouch/request/v1\n{ledger}\n{request}\n{' '.join(self[:-1])}".encode()


def sign_request(
    ledger: str, agent: str, identity: Identity, host: str, request: str, body: bytes
) -> str:
    """`request` is the method and the target, as in "GET /v1/log?start=0"."""
    claim = Claim(agent, host, str(clock.now()), os.urandom(16).hex(), sha256(body).hexdigest(), "")
    signature = identity.sign(claim._message(ledger, request))
    return f"Memvouch {' '.join(claim._replace(sig=signature.hex()))}"

"""A ledger as its server holds it: who a caller is, and what it may hand in or be given."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memvouch.admin.tokens import TOKEN_ROLES
from memvouch.client import Client
from memvouch.handle import Handle
from memvouch.identity.keyfiles import LOG
from memvouch.identity.retractions import note_retraction
from memvouch.identity.tokens import TokenBoxes
from memvouch.log.paging import Page, export_file, page_of
from memvouch.log.sequencer import Outcome, Signed
from memvouch.log.source import despite_erasures
from memvouch.remote.connection import Unauthorised
from memvouch.remote.wire import Claim, SignedEvent
from memvouch.system import clock
from memvouch_protocol.events import Enrolment
from memvouch_protocol.keys import Identity
from memvouch_protocol.limits import MAX_INTEGER, REQUEST_WINDOW_MS

_RETRACTING = (b'"kind":"erase"', b'"kind":"grant"', b'"action":"revoke"', b'"action":"rotate"')


class Caller(NamedTuple):
    agent: str
    key: bytes
    token: str | None = None
    identity: Identity | None = None  # that the token unwrapped


class Host:
    def __init__(self, client: Client) -> None:
        handle = self.handle = client._handle
        handle.require_local("Serving a ledger")
        if not handle.read_only:  # better said now than at the first write
            handle.keys.require(LOG, handle.log().keyring.log_key.key)
        self.ledger = handle.ledger
        self._boxes = TokenBoxes(handle.keys)
        self._nonces: OrderedDict[tuple[str, str], int] = OrderedDict()
        self._held: dict[str, Handle] = {}
        self._lock = threading.Lock()

    def by_signature(self, claim: Claim, request: str) -> Caller:
        """Whoever asks must still check the claim's host, and the body against its hash."""
        enrolment, now = self._active(claim.agent), clock.now()
        if enrolment is None or not claim.is_by(enrolment.keys.sign, self.ledger, request):
            self.handle.store.environment.follow_path()  # a restore may have replaced the log
            raise Unauthorised(
                f"The server knows no active agent {claim.agent} with that key.",
                "If you have just joined, the operator has yet to run `memvouch agent add`.",
            )
        if abs(now - int(claim.time)) > REQUEST_WINDOW_MS:
            raise Unauthorised("The request's time is far from the server's.", "Set both clocks.")
        with self._lock:
            while self._nonces and now - next(iter(self._nonces.values())) > 2 * REQUEST_WINDOW_MS:
                self._nonces.popitem(last=False)
            if (claim.agent, claim.nonce) in self._nonces:
                raise Unauthorised("That request has been made before.", "Sign it again.")
            self._nonces[claim.agent, claim.nonce] = now
        return Caller(claim.agent, enrolment.keys.sign)

    def by_token(self, token: str) -> Caller:
        if opened := self._boxes.open(token):
            agent, identity = opened
            self.handle.store.environment.follow_path()
            enrolment = self._active(agent)
            if (
                enrolment
                and enrolment.keys.sign == identity.sign_key
                and enrolment.role in TOKEN_ROLES
            ):
                return Caller(agent, identity.sign_key, token, identity)
        raise Unauthorised(
            "The token is not valid.", "The operator makes one with `memvouch token new`."
        )

    def still_admits(self, caller: Caller) -> bool:
        """For a reply that goes on and on."""
        enrolment = self._active(caller.agent)
        has_token = caller.token is None or self._boxes.open(caller.token) is not None
        return has_token and enrolment is not None and enrolment.keys.sign == caller.key

    def _active(self, agent: str) -> Enrolment | None:
        row = self.handle.store.state.agent(agent)
        if row is None or row.revoked or clock.now() >= (row.enrolment.expires or MAX_INTEGER):
            return None
        return row.enrolment

    def client_of(self, agent: str, identity: Identity) -> Client:
        """The ledger as a token's agent, in no run."""
        with self._lock:
            if agent not in self._held:
                own = self.handle
                self._held[agent] = Handle(own.location, own.home, agent, "", None)
                self._held[agent].sequencer = own.sequencer  # so that all share their commits
            self._held[agent].act_as(agent, identity)
            return Client(self._held[agent])

    def submit(self, groups: Sequence[Sequence[SignedEvent]]) -> list[Outcome]:
        signed = [[Signed(one.event, one.sig, one.blobs) for one in group] for group in groups]
        outcomes = self.handle.submit(signed)
        for group, outcome in zip(groups, outcomes, strict=True):
            if isinstance(outcome, range) and any(mark in group[0].event for mark in _RETRACTING):
                note_retraction(self.handle, outcome.start)  # a restore happens in this home
        return outcomes

    def page(self, start: int) -> Page:
        return despite_erasures(self.handle.log, lambda log: page_of(log, start))

    def file(self, path: str) -> Iterable[bytes]:
        return export_file(self.handle.log(), path)

    def close(self) -> None:
        while self._held:
            self._held.popitem()[1].close()

"""Which ledger a URL may be taken for, and what this user can show its server."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TypeVar

from memvouch.identity.home import Home
from memvouch.identity.keyfiles import KeyFolder, Passphrase, holder, read_key_file, unlock
from memvouch.identity.names import agent_name
from memvouch.identity.pins import pins_of
from memvouch.remote.connection import Authorise, Connection, Unauthorised
from memvouch.remote.wire import Health, sign_request
from memvouch_protocol.errors import Denied, Malformed, NotFound, Untrusted
from memvouch_protocol.events import OPERATOR
from memvouch_protocol.keys import Identity

T = TypeVar("T")


def claimed_ledger(connection: Connection) -> str:
    try:
        return connection.json(Health, "/health", None).ledger
    except Unauthorised:
        hint = "Give the server's root, with no /mcp or other route."
        raise Malformed(f"{connection.url} is not the root of a server.", hint) from None


def known_ledger(connection: Connection, home: Home) -> str:
    """The ledger that the server claims, provided that this home has dealt with it before."""
    ledger = claimed_ledger(connection)
    if not (home.keys(ledger).is_dir() or any(pins_of(home, ledger))):
        raise Untrusted(
            f"You have never used the ledger at {connection.url}.",
            "Give --trust with its id, which you get from its operator and not from the server.",
        )
    return ledger


class Access:
    """Any agent's key opens the log, so one that needs no passphrase is tried first."""

    def __init__(
        self,
        connection: Connection,
        home: Home,
        ledger: str,
        agent: str | None,
        passphrase: Passphrase,
        token: str | None,
    ) -> None:
        self.connection, self.ledger = connection, ledger
        self._keys, self._agent, self._passphrase = KeyFolder(home, ledger), agent, passphrase
        self._token = (token or "").strip()
        if not re.fullmatch("[!-~]*", self._token):
            raise Malformed("The token holds characters that no token has.", "Copy it again.")
        self._accepted: Authorise | None = None
        self.signers: dict[str, Identity] = {}  # keys that are at hand, having signed an event

    def call(self, request: Callable[[Authorise], T]) -> T:
        refusal = Denied(
            f"You have no key or token for {self.connection.url}.",
            "Use an agent whose key you hold, `memvouch join`, or a URL with MEMVOUCH_TOKEN.",
        )
        for authorise in self._credentials():
            try:
                result = request(authorise)
            except Unauthorised as error:
                refusal = Denied(error.message, error.hint)
            else:
                self._accepted = authorise
                return result
        if (claimed := claimed_ledger(self.connection)) != self.ledger:
            raise Untrusted(
                f"{self.connection.url} serves the ledger {claimed}, and not {self.ledger}.",
                "Check the URL. If that is as it should be, run `memvouch pin accept --trust ID`.",
            )
        raise refusal

    def _credentials(self) -> Iterator[Authorise]:
        if self._accepted is not None:
            yield self._accepted
        if self._token:
            yield lambda *_: f"Bearer {self._token}"
        yield from [partial(sign_request, self.ledger, *one) for one in self.signers.items()]
        names = [self._agent] if self._agent else []
        with suppress(NotFound):
            names.append(agent_name(self._keys.everyday_agent()))
        # The log says which of an agent's keys counts, but the log is what is being asked for.
        files = [
            (n, path)
            for n in dict.fromkeys([*names, OPERATOR])
            for path in self._keys.every(holder(n))
        ]
        for name, path in sorted(files, key=lambda one: read_key_file(one[1]).wrapped is not None):
            yield partial(sign_request, self.ledger, name, unlock(path, self._passphrase)[0])

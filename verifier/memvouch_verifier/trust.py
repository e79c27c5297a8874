"""From the ledger id, the one thing known beforehand, to every agent's key."""

import re
from collections.abc import Callable, Iterable

from memvouch_protocol.errors import Malformed, MemvouchError, Tampered, Untrusted
from memvouch_protocol.events import (
    OPERATOR,
    AgentEvent,
    Enrolment,
    Entry,
    EraEvent,
    GenesisEvent,
    signed_message,
)
from memvouch_protocol.keys import is_signed
from memvouch_protocol.rules.agents import check_authority
from memvouch_protocol.rules.operator import check_era, check_genesis

LatestAbout = Callable[[str, int], tuple[int, Entry] | None]
"""Gives the last entry about an agent before an index. It is already known to be in the log."""


def parse_ledger_id(typed: str) -> str:
    ledger = typed.strip().lower()
    if not re.fullmatch("[0-9a-f]{64}", ledger):
        raise Malformed(
            "A ledger id is 64 hexadecimal digits.",
            "Ask the ledger's operator for it: `memvouch status` shows it.",
        )
    return ledger


def trusted_genesis(entry: Entry, ledger: str) -> GenesisEvent:
    event = entry.event
    if not isinstance(event, GenesisEvent):
        raise Tampered("Entry 0 is not a genesis.", check="G1", entry=0)
    if event.body.ledger_id() != ledger:
        raise Untrusted(
            f"This is not from the trusted ledger {ledger}.",
            "Check the id with the ledger's operator. Never take it from the data being checked.",
            check="G3",
        )
    return event


class Keyring:
    """Checks who signed an entry, from a few other entries rather than from the whole log.

    Only a full audit can show that no revocation or rotation has been left out of those.
    """

    def __init__(
        self,
        ledger: str,
        genesis: Entry,
        eras: Iterable[tuple[int, Entry]],
        latest_about: LatestAbout,
    ) -> None:
        event = trusted_genesis(genesis, ledger)
        self.ledger = ledger
        self.log_key = check_genesis(genesis, event)
        self.origins = [self.log_key.origin]
        self.eras: list[int] = []
        self._operators = [(0, Enrolment("operator", event.body.operator))]
        self._latest_about = latest_about
        self._authorised: set[int] = set()
        for index, entry in eras:
            self._begin_era(index, entry)

    def _begin_era(self, index: int, entry: Entry) -> None:
        """Each operator key vouches for the next."""
        event = entry.event
        if not isinstance(event, EraEvent) or index <= self._operators[-1][0]:
            raise Tampered(f"Entry {index} does not begin an era.", check="P5", entry=index)
        try:
            self.log_key = check_era(event)
        except MemvouchError as error:
            raise Tampered(error.message, check="P5", entry=index) from None
        self.authenticate(index, entry)
        self.origins.append(self.log_key.origin)
        self.eras.append(index)
        self._operators.append((index, Enrolment("operator", event.body.operator)))

    def authenticate(self, index: int, entry: Entry) -> Enrolment:
        """What the entry's author was at the time, provided that it signed the entry."""
        event = entry.event
        enrolment = self.enrolment(event.author, index)
        if (
            event.ledger != self.ledger
            or (enrolment.expires is not None and entry.time >= enrolment.expires)
            or not is_signed(enrolment.keys.sign, signed_message(entry), entry.sig)
        ):
            raise Tampered(
                f"Entry {index} is not signed by a valid key of {event.author}.",
                check="P5",
                entry=index,
            )
        return enrolment

    def enrolment(self, name: str, before: int) -> Enrolment:
        """What an agent was just before that entry."""
        if name == OPERATOR:
            return next(keys for at, keys in reversed(self._operators) if at < before or at == 0)
        index, entry, event = self._latest(name, before)
        if index not in self._authorised:
            # Only the operator enrols a registrar, so an honest chain has at most two links.
            author = event.author
            if self.sponsor(author, index) != OPERATOR:
                raise Tampered(f"{author} had no right to enrol {name}.", check="P5", entry=index)
            try:
                check_authority(event, self.authenticate(index, entry))
            except MemvouchError as error:
                raise Tampered(error.message, check="P5", entry=index) from None
            self._authorised.add(index)
        if event.body.enrolment is None:
            raise Tampered(f"{name} was revoked before entry {before}.", check="P5", entry=before)
        return event.body.enrolment

    def sponsor(self, name: str, before: int) -> str:
        """Who vouched for the key that an agent had just before that entry."""
        return OPERATOR if name == OPERATOR else self._latest(name, before)[2].author

    def _latest(self, name: str, before: int) -> tuple[int, Entry, AgentEvent]:
        if found := self._latest_about(name, before):
            index, entry = found
            event = entry.event
            if index < before and isinstance(event, AgentEvent) and event.body.name == name:
                return index, entry, event
        raise Tampered(f"Nothing shows that {name} was ever enrolled.", check="P5", entry=before)

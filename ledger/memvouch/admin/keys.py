"""Passphrases, and replacing the keys that the whole ledger rests on."""

from memvouch.handle import Handle
from memvouch.identity.keyfiles import LOG, holder, new_identity
from memvouch.identity.recovery import read_recovery_key, spell_recovery_key
from memvouch.identity.sealing import Unreadable
from memvouch.log.signing import Author, Statement
from memvouch.notices import notify
from memvouch.results import NewEra
from memvouch_protocol.errors import Denied, MemvouchError
from memvouch_protocol.events import OPERATOR, Era, Seen
from memvouch_protocol.keys import Identity
from memvouch_protocol.rules.operator import acceptance
from memvouch_protocol.state import SPACE_PREFIX


class Keys:
    """`client.keys`."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def change_passphrase(self, new: str | None) -> str:
        """Lock the operator's key anew, or the key of the agent that the client was opened as.

        With None it is left unlocked. Returns the path of the key file.
        """
        author = self._handle.author(self._handle.named_agent or OPERATOR)
        return self._lock(author.name, author.identity, new)

    def reset_passphrase(self, recovery_key: str, new: str | None) -> str:
        """The same for the operator, when its passphrase or its key file is lost."""
        return self._lock(OPERATOR, operator_from(self._handle, recovery_key), new)

    def _lock(self, name: str, identity: Identity, passphrase: str | None) -> str:
        path = self._handle.keys.relock(holder(name), identity, passphrase)
        self._handle.unlocked_with[name] = passphrase
        return str(path)

    def replace_log_key(self) -> NewEra:
        """Begin an era under a new log key. Every home that writes then needs its file."""
        handle = self._handle
        handle.require_local("Replacing the log key")
        operator = handle.author(OPERATOR)
        log_key = new_identity()
        handle.keys.save(LOG, log_key)
        entry = begin_era(handle, log_key.sign_key, operator.identity)
        refresh_spaces(handle, operator)
        return NewEra(entry, handle.checker.keyring.log_key.verifier_key(), None)

    def replace_operator_key(self) -> NewEra:
        """Begin an era under a new operator key, and so a new recovery key."""
        handle = self._handle
        old, new = handle.author(OPERATOR).identity, new_identity()
        handle.keys.save(holder(OPERATOR), new, handle.unlocked_with.get(OPERATOR))
        entry = begin_era(handle, handle.log().keyring.log_key.key, new)
        handle.act_as(OPERATOR, new)
        try:
            refresh_spaces(handle, handle.author(OPERATOR))
            handle.keys.discard(holder(OPERATOR), old.sign_key)  # the spaces were opened with it
        except MemvouchError as error:  # the new key is in force, so it must still be shown
            notify(f"{error.message} When that is mended, run `memvouch keys refresh`.")
        log_key = handle.checker.keyring.log_key.verifier_key()
        return NewEra(entry, log_key, spell_recovery_key(new))

    def refresh(self) -> list[str]:
        """Give a new epoch to each private space whose key was wrapped to one since retired.

        The operator does so for all spaces, and any other agent for its own. Returns their owners.
        """
        handle = self._handle
        return refresh_spaces(handle, handle.author(handle.named_agent or OPERATOR))


def operator_from(handle: Handle, recovery_key: str) -> Identity:
    identity, log = read_recovery_key(recovery_key), handle.log()
    if identity.public() != log.keyring.enrolment(OPERATOR, log.size).keys:
        raise Denied(
            "That recovery key is well formed, but it is not this ledger's.",
            "It is for another ledger, or for this one under another operator key.",
        )
    return identity


def begin_era(handle: Handle, log_key: bytes, operator: Identity, left: Seen | None = None) -> int:
    keys = operator.public()
    while True:
        log = handle.log()
        accepted = operator.sign(acceptance(handle.ledger, log.seen, log_key, keys))
        statement = Statement(Era(log_key, keys, accepted, left or log.seen))
        [outcome] = handle.append_each(log, [[statement]], handle.author(OPERATOR))
        if isinstance(outcome, range):
            return outcome[0]
        if outcome.check not in ("O3", "E8"):  # else another writer came first
            raise outcome


def refresh_spaces(handle: Handle, author: Author) -> list[str]:
    refreshed = []
    for key, _ in list(handle.store.rows(SPACE_PREFIX)):
        owner = key.removeprefix(SPACE_PREFIX).decode()
        try:
            if author.name in (owner, OPERATOR) and handle.spaces.refresh(owner, author):
                refreshed.append(owner)
        except (Denied, Unreadable) as error:  # one owner's spoilt grant must not stop the rest
            notify(error.message)
    return refreshed

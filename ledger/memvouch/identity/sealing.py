"""The cryptography of private spaces, as `specs/private-spaces.md` describes it."""

import hmac
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Self

import msgspec
from nacl import bindings
from nacl.exceptions import CryptoError

from memvouch_protocol import canonical
from memvouch_protocol.blobs import commitment
from memvouch_protocol.canonical import Record
from memvouch_protocol.errors import Denied, Tampered
from memvouch_protocol.events import Grant, Place, Sealed
from memvouch_protocol.keys import Identity

_KEY_BYTES = 32
_NONCE_BYTES = 12
_PADDED_TO = 64  # so that the length of a short answer does not give it away


class Unreadable(Tampered):
    """What a member of a private space signed does not open. Only a member can tell."""


class _Wraps(Record, frozen=True):
    """A grant's blob. It opens every epoch so far, so no earlier grant's blob is needed."""

    members: dict[str, bytes]  # the epoch's key, in a sealed box to each
    earlier: bytes  # under that key: the naming key, then the key of each earlier epoch


_WRAPS = msgspec.json.Decoder(_Wraps)


class SpaceKeys:
    def __init__(self, ledger: str, owner: str, naming: bytes, epochs: tuple[bytes, ...]) -> None:
        self.owner = owner
        self.naming = naming  # it never changes, since slots derive from it
        self.epoch = len(epochs) - 1
        self._ledger = ledger
        self._epochs = epochs

    @classmethod
    def new(cls, ledger: str, owner: str) -> Self:
        return cls(ledger, owner, os.urandom(_KEY_BYTES), (os.urandom(_KEY_BYTES),))

    def next_epoch(self) -> "SpaceKeys":
        epochs = (*self._epochs, os.urandom(_KEY_BYTES))
        return SpaceKeys(self._ledger, self.owner, self.naming, epochs)

    def wrap(self, box_keys: Mapping[str, bytes]) -> tuple[bytes, bytes]:
        """A commitment to this epoch's key, and the blob that hands it to these agents."""
        key = self._epochs[-1]
        members = {}
        for name, box in box_keys.items():
            with suppress(CryptoError):  # a key that is no point on the curve shuts only itself out
                members[name] = bindings.crypto_box_seal(key, box)
        earlier = b"".join([self.naming, *self._epochs[:-1]])
        sealed = _encrypt(_derive(key, self._ledger, self.owner, "earlier"), earlier, b"")
        return _derive(key, self._ledger, self.owner, "commitment"), canonical.encode(
            _Wraps(members, sealed)
        )

    @classmethod
    def unwrap(cls, ledger: str, grant: Grant, blob: bytes, name: str, identity: Identity) -> Self:
        owner = grant.owner
        try:
            wraps = _WRAPS.decode(blob)
            box = identity.public().box, identity.secret("box")
            key = bindings.crypto_box_seal_open(wraps.members[name], *box)
        except (msgspec.DecodeError, UnicodeError, KeyError, CryptoError):
            raise Denied(
                f"The key of {name} does not open the private space of {owner}.",
                "As the operator, run: memvouch keys refresh",
            ) from None
        earlier = _decrypt(_derive(key, ledger, owner, "earlier"), wraps.earlier, b"")
        if (
            _derive(key, ledger, owner, "commitment") != grant.key
            or earlier is None
            or len(earlier) != (grant.epoch + 1) * _KEY_BYTES
        ):
            raise Unreadable(f"The grant for the private space of {owner} holds the wrong keys.")
        naming, *epochs = (
            earlier[at : at + _KEY_BYTES] for at in range(0, len(earlier), _KEY_BYTES)
        )
        return cls(ledger, owner, naming, (*epochs, key))

    def pad(self, blob: bytes) -> bytes:
        return blob + b" " * (-len(blob) % _PADDED_TO)

    def seal(self, place: Place, blob: bytes) -> tuple[Sealed, bytes]:
        data = _encrypt(self._key(self.epoch, "memory"), blob, place.address())
        return Sealed(self.epoch, commitment(data)), data

    def unseal(self, place: Place, sealed: Sealed, data: bytes) -> bytes:
        key = self._key(min(sealed.epoch, self.epoch), "memory")
        blob = _decrypt(key, data, place.address())
        if blob is None:
            raise Unreadable(
                "A private memory does not decrypt: it was sealed for another slot or owner.",
                "Forget it, then write it again.",
            )
        return blob

    def seal_view(self, data: bytes) -> bytes:
        return _encrypt(self._key(self.epoch, "view"), data, b"")

    def unseal_view(self, data: bytes) -> bytes | None:
        return _decrypt(self._key(self.epoch, "view"), data, b"")

    def _key(self, epoch: int, purpose: str) -> bytes:
        return _derive(self._epochs[epoch], self._ledger, self.owner, purpose)


def _derive(epoch_key: bytes, ledger: str, owner: str, purpose: str) -> bytes:
    label = f"memvouch/space/v1\n{ledger}\n{owner}\n{purpose}"
    return hmac.digest(epoch_key, label.encode(), "sha256")


def _encrypt(key: bytes, plaintext: bytes, bound_to: bytes) -> bytes:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    nonce = os.urandom(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, plaintext, bound_to)


def _decrypt(key: bytes, data: bytes, bound_to: bytes) -> bytes | None:
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    try:
        return AESGCM(key).decrypt(data[:_NONCE_BYTES], memoryview(data)[_NONCE_BYTES:], bound_to)
    except (InvalidTag, ValueError):
        return None

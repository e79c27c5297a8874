"""Identities and Ed25519 signatures. libsodium decides what a valid signature is."""

import hmac

from nacl import bindings, exceptions

from memvouch_protocol.canonical import Bytes32, Record


class PublicKeys(Record, frozen=True):
    sign: Bytes32  # Ed25519
    box: Bytes32  # X25519


class Identity:
    """A 32-byte seed and the keys that derive from it."""

    def __init__(self, seed: bytes) -> None:
        self.seed = seed
        self.sign_key, self._signing = bindings.crypto_sign_seed_keypair(self.secret("sign"))

    def secret(self, purpose: str) -> bytes:
        """An independent 32-byte secret for each purpose."""
        return hmac.digest(self.seed, f"memvouch/key/v1\n{purpose}".encode(), "sha256")

    def public(self) -> PublicKeys:
        return PublicKeys(self.sign_key, bindings.crypto_scalarmult_base(self.secret("box")))

    def sign(self, message: bytes) -> bytes:
        return bindings.crypto_sign(message, self._signing)[: bindings.crypto_sign_BYTES]


def is_signed(key: bytes, message: bytes, signature: bytes) -> bool:
    if len(key) != bindings.crypto_sign_PUBLICKEYBYTES:
        return False
    if len(signature) != bindings.crypto_sign_BYTES:
        return False
    try:
        bindings.crypto_sign_open(signature + message, key)
    except exceptions.BadSignatureError:
        return False
    return True

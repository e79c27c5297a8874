"""The recovery key: the operator's seed, spelled so that a person can copy it."""

from base64 import b32encode
from hashlib import sha256

_CHECKSUM_BYTES = 3
_GROUP = 4


def spell_recovery_key(seed: bytes) -> str:
    letters = b32encode(seed + sha256(seed).digest()[:_CHECKSUM_BYTES]).decode()
    return "-".join(letters[at : at + _GROUP] for at in range(0, len(letters), _GROUP))

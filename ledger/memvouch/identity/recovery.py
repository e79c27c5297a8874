"""Keys spelled so that a person can copy them: in base32, with a checksum."""

import re
from base64 import b32decode, b32encode
from hashlib import sha256

from memvouch_protocol.errors import Malformed
from memvouch_protocol.keys import Identity, PublicKeys

_GROUP = 4
_PUBLIC_PREFIX = "memvouch-key-"
_LOOKALIKES = str.maketrans("018", "OIB")  # base32 has none of these digits


def spell_recovery_key(operator: Identity) -> str:
    """The recovery key is the operator's seed."""
    letters = _spell(operator.seed, 3)
    return "-".join(letters[at : at + _GROUP] for at in range(0, len(letters), _GROUP))


def read_recovery_key(typed: str) -> Identity:
    return Identity(_read(typed, 32, 3, "recovery key"))


def spell_public_key(keys: PublicKeys) -> str:
    return _PUBLIC_PREFIX + _spell(keys.sign + keys.box, 6).lower()


def read_public_key(typed: str) -> PublicKeys:
    data = _read(typed.strip().lower().removeprefix(_PUBLIC_PREFIX), 64, 6, "public key")
    return PublicKeys(data[:32], data[32:])


def _spell(data: bytes, checksum_bytes: int) -> str:
    return b32encode(data + sha256(data).digest()[:checksum_bytes]).decode()


def _read(typed: str, length: int, checksum_bytes: int, what: str) -> bytes:
    """Letter case, spaces and dashes of any kind do not matter. No message repeats the key."""
    letters = re.sub(r"[\W_]", "", typed).upper().translate(_LOOKALIKES)
    expected = (length + checksum_bytes) * 8 // 5
    if len(letters) != expected:
        raise Malformed(
            f"A {what} has {expected} letters and digits, and this has {len(letters)}.",
            "Give the whole key and nothing else.",
        )
    data = b32decode(letters)[:length] if re.fullmatch("[A-Z2-7]+", letters) else b""
    if _spell(data, checksum_bytes) != letters:
        raise Malformed(f"The {what} is mistyped: its checksum is wrong.", "Check each character.")
    return data

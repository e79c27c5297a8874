"""Memory ids, the keys they compare by, and the slots that stand for them in the log."""

import hmac
import re
import unicodedata
from hashlib import sha256
from typing import Annotated

import msgspec

from memvouch_protocol.errors import Malformed
from memvouch_protocol.limits import MAX_KEY_BYTES

FOLDER = r"[a-z0-9_-]{1,64}"
AGENT = r"[a-z0-9][a-z0-9_.-]{0,63}"

AgentName = Annotated[str, msgspec.Meta(pattern=rf"\A{AGENT}\Z")]
FolderName = Annotated[str, msgspec.Meta(pattern=rf"\A{FOLDER}\Z")]

# The grammar names code points only, so no verifier depends on a Unicode version.
_NAME = r"[^/#\\\x00-\x1f\x7f-\x9f\ud800-\udfff]+"
_KEY = re.compile(rf"({FOLDER})(?:/(?!\.\.?(?:[/#]|\Z)){_NAME})*(?:#{_NAME})?")


def fold(memory_id: str) -> str:
    """The key of an id: two ids name one memory when their keys are equal."""
    composed = unicodedata.normalize("NFC", memory_id.strip())
    return unicodedata.normalize("NFC", composed.casefold())


def folder_of(key: str) -> str:
    """The folder of a well-formed key; any other key is refused."""
    match = _KEY.fullmatch(key)
    if match is None:
        raise Malformed(
            f"{key[:80]!r} is not a memory id.",
            "Write it as folder/name or folder/name#section. The folder takes a-z, 0-9, _ and -; "
            "a name cannot be empty, '.' or '..', or hold a backslash or a control character.",
            check="B3",
        )
    if len(key.encode()) > MAX_KEY_BYTES:
        raise Malformed(
            f"The id is longer than {MAX_KEY_BYTES} bytes.", "Use a shorter id.", check="B3"
        )
    return match[1]


def shared_slot(ledger: str, key: str) -> bytes:
    """What the log holds in place of a shared memory's key."""
    return sha256(f"memvouch/slot/v1\n{ledger}\n{key}".encode()).digest()


def private_slot(naming_key: bytes, key: str) -> bytes:
    """The same for a private memory. Without its space's key, no guess at it can be confirmed."""
    return hmac.digest(naming_key, f"memvouch/slot/v1\n{key}".encode(), "sha256")


def label_hash(ledger: str, purpose: str, label: str) -> bytes:
    """What the log holds in place of a run's or a seat's label."""
    text = f"memvouch/{purpose}/v1\n{ledger}\n{label}"
    return sha256(text.encode(errors="surrogatepass")).digest()[:16]

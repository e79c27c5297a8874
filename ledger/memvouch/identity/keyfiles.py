"""The seeds that this user holds for one ledger, a file each."""

import os
from collections.abc import Callable
from pathlib import Path

import msgspec

from memvouch.identity.home import Home
from memvouch.system.files import PRIVATE_FILE, PRIVATE_FOLDER, create_file, make_folder, reporting
from memvouch_protocol.canonical import Bytes16, Bytes32, Record
from memvouch_protocol.errors import Denied, Malformed, NotFound
from memvouch_protocol.keys import Identity
from memvouch_protocol.limits import KIB, MAX_SMALL_FILE_BYTES, MIB
from memvouch_verifier.files import read_bounded

Passphrase = str | Callable[[], str] | None
"""The passphrase, or a function that asks for it. With None, MEMVOUCH_PASSPHRASE_FILE has it."""

# Argon2id as RFC 9106 recommends where memory is limited. Each file records its own cost.
_PASSES, _MEMORY_KIB = 3, 64 * KIB
_MAX_PASSES, _MAX_MEMORY_KIB = 64, 4 * MIB


class Wrapped(Record, frozen=True):
    """A seed in a libsodium secret box, under a key that Argon2id makes from a passphrase."""

    salt: Bytes16
    passes: int
    memory_kib: int
    box: bytes


class KeyFile(Record, frozen=True):
    memvouch_key: int
    seed: Bytes32 | None = None
    wrapped: Wrapped | None = None


def new_identity() -> Identity:
    return Identity(os.urandom(32))


class KeyFolder:
    def __init__(self, home: Home, ledger: str) -> None:
        self.folder = home.keys(ledger)
        self.log_key = self.folder / "log.key"
        self._everyday = self.folder / "everyday-agent"

    def agent_key(self, name: str) -> Path:
        return self.folder / f"agent-{name}.key"  # the prefix makes any name safe on Windows

    def everyday_agent(self) -> str:
        try:
            data = read_bounded(self._everyday, MAX_SMALL_FILE_BYTES)
        except NotFound:
            raise NotFound(
                f"You have no everyday agent for this ledger: there is no {self._everyday}.",
                "Name an agent with --agent, check MEMVOUCH_HOME, or read with --peek.",
            ) from None
        return data.decode("utf-8-sig", "replace").strip()

    def set_everyday_agent(self, name: str) -> None:
        self._create(self._everyday, f"{name}\n".encode())

    def save(self, path: Path, identity: Identity, passphrase: str | None = None) -> None:
        """A key file is never overwritten."""
        if passphrase is None:
            key_file = KeyFile(1, seed=identity.seed)
        else:
            key_file = KeyFile(1, wrapped=_wrap(identity.seed, passphrase))
        self._create(path, msgspec.json.encode(key_file) + b"\n")

    def _create(self, path: Path, data: bytes) -> None:
        with reporting("save a key"):
            make_folder(self.folder, PRIVATE_FOLDER)
            create_file(path, data, PRIVATE_FILE)

    def load(self, path: Path, passphrase: Passphrase = None) -> Identity:
        try:
            key_file = msgspec.json.decode(read_bounded(path, MAX_SMALL_FILE_BYTES), type=KeyFile)
        except NotFound:
            raise NotFound(
                f"The key file {path} is missing.",
                "Put it back, or check MEMVOUCH_HOME. A new key is never made in its place.",
            ) from None
        except (msgspec.DecodeError, UnicodeError):
            key_file = KeyFile(1)
        if key_file.seed is not None:
            return Identity(key_file.seed)
        wrapped = key_file.wrapped
        if (
            wrapped
            and 0 < wrapped.passes <= _MAX_PASSES
            and 8 <= wrapped.memory_kib <= _MAX_MEMORY_KIB
        ):
            return Identity(_unwrap(wrapped, resolve_passphrase(passphrase)))
        raise Malformed(f"The key file {path} is damaged.", "Put back a copy of it.")


def resolve_passphrase(passphrase: Passphrase) -> str:
    if isinstance(passphrase, str):
        return passphrase
    if path := os.environ.get("MEMVOUCH_PASSPHRASE_FILE"):
        data = read_bounded(Path(path).expanduser(), MAX_SMALL_FILE_BYTES)
        try:
            return data.decode("utf-8-sig").strip("\r\n")
        except UnicodeError:
            raise Malformed(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
    if passphrase is None:
        raise Denied(
            "This needs a passphrase, and there is no terminal to ask on.",
            "Set MEMVOUCH_PASSPHRASE_FILE to a file that holds it.",
        )
    return passphrase()


def _wrap(seed: bytes, passphrase: str) -> Wrapped:
    from nacl.secret import SecretBox

    if not passphrase:
        raise Malformed("The passphrase is empty.", "Choose one, or pass --no-passphrase.")
    cost = Wrapped(os.urandom(16), _PASSES, _MEMORY_KIB, b"")
    box = SecretBox(_stretch(passphrase, cost)).encrypt(seed)
    return msgspec.structs.replace(cost, box=bytes(box))


def _unwrap(wrapped: Wrapped, passphrase: str) -> bytes:
    from nacl.exceptions import CryptoError
    from nacl.secret import SecretBox

    try:
        return SecretBox(_stretch(passphrase, wrapped)).decrypt(wrapped.box)
    except CryptoError:
        raise Denied("The passphrase is wrong.", "Try again.") from None


def _stretch(passphrase: str, cost: Wrapped) -> bytes:
    from unicodedata import normalize

    from nacl.pwhash import argon2id

    typed = normalize("NFC", passphrase).encode(errors="surrogatepass")
    return argon2id.kdf(32, typed, cost.salt, cost.passes, cost.memory_kib * KIB)

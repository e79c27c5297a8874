"""The seeds that this user holds for one ledger, a file each."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from memvouch.identity.home import Home
from memvouch.identity.names import agent_name
from memvouch.system.files import (
    PRIVATE_FILE,
    PRIVATE_FOLDER,
    create_file,
    expand,
    make_folder,
    replace_file,
    reporting,
)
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
    memvouch_key: Literal[1]
    public: Bytes32  # the signing key, so that the right file is found without unlocking any
    seed: Bytes32 | None = None
    wrapped: Wrapped | None = None


def new_identity() -> Identity:
    return Identity(os.urandom(32))


LOG = "log"


def holder(agent: str) -> str:
    return f"agent-{agent}"  # the prefix makes any name safe on Windows


class KeyFolder:
    """A holder, which is the log or an agent, may have had several keys. The log says which counts.

    So a new key is saved beside the old before the entry that names it, and a crash loses neither.
    """

    def __init__(self, home: Home, ledger: str) -> None:
        self.folder = home.keys(ledger)
        self._searched = [*filter(None, [home.secrets]), self.folder]
        self._everyday = self.folder / "everyday-agent"

    def paths(self, holder: str, key: bytes) -> list[Path]:
        names = f"{holder}+{key.hex()[:16]}.key", f"{holder}.key"
        return [folder / name for folder in self._searched for name in names]

    def every(self, holder: str) -> list[Path]:
        patterns = f"{holder}+*.key", f"{holder}.key"
        return [path for folder in self._searched for one in patterns for path in folder.glob(one)]

    def find(self, holder: str, key: bytes) -> Path | None:
        present = (path for path in self.paths(holder, key) if path.exists())
        return next((path for path in present if read_key_file(path).public == key), None)

    def require(self, holder: str, key: bytes) -> Path:
        if found := self.find(holder, key):
            return found
        first = self.paths(holder, key)[-1]
        if outdated := next((path for path in self.paths(holder, key) if path.exists()), None):
            raise Denied(
                f"The key in {outdated} is not the one that the ledger now expects.",
                "It has been replaced: fetch the new key file. `memvouch doctor` says more.",
            )
        raise NotFound(
            f"The key file {first} is missing.",
            "Put it back, or check MEMVOUCH_HOME. A new key is never made in its place; "
            "`memvouch doctor` says how the operator can replace it.",
        )

    def save(self, holder: str, identity: Identity, passphrase: str | None = None) -> Path:
        """No key file is overwritten."""
        *_, later, first = self.paths(holder, identity.sign_key)
        path = later if first.exists() else first
        self._create(path, _encode(identity, passphrase))
        return path

    def relock(self, holder: str, identity: Identity, passphrase: str | None) -> Path:
        """Save the key under another passphrase, in place of any file that holds it."""
        *_, later, first = self.paths(holder, identity.sign_key)
        try:
            path = self.find(holder, identity.sign_key)
        except Malformed:  # a damaged file, which this one is to replace
            path = later if later.exists() else first
        if path is None:
            return self.save(holder, identity, passphrase)
        if path.parent != self.folder:
            raise Denied(
                f"The key file {path} is a mounted secret, which is never written.",
                "Change the passphrase where the key was made, then mount that file.",
            )
        with reporting("save a key"):
            replace_file(path, [_encode(identity, passphrase)], PRIVATE_FILE)
        return path

    def discard(self, holder: str, key: bytes) -> None:
        """Delete a retired key from the home. A mounted one is not ours to delete."""
        with reporting("delete a retired key"), suppress(Malformed):
            for path in self.paths(holder, key)[-2:]:
                if path.exists() and read_key_file(path).public == key:
                    path.unlink()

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
        if not self._everyday.exists():
            self._create(self._everyday, f"{name}\n".encode())

    def person_of(self, agent: str) -> str | None:
        """Kept here, not inferred from grants: anyone could grant a space to catch its secrets."""
        return self._noted(agent, "person")

    def set_person(self, agent: str, person: str) -> None:
        self._note(agent, "person", person)

    def meant_by(self, name: str) -> str:
        """Committed configuration says `claude` for everyone, and each home has its own."""
        return self._noted(name, "alias") or name

    def set_alias(self, name: str, agent: str) -> None:
        self._note(name, "alias", agent)

    def _noted(self, agent: str, what: str) -> str | None:
        try:
            data = read_bounded(self.folder / f"{holder(agent)}.{what}", MAX_SMALL_FILE_BYTES)
        except NotFound:
            return None
        return agent_name(data.decode("utf-8-sig", "replace"))

    def _note(self, agent: str, what: str, name: str) -> None:
        with reporting("save a setting"):
            make_folder(self.folder, PRIVATE_FOLDER)
            replace_file(self.folder / f"{holder(agent)}.{what}", [f"{name}\n".encode()])

    def _create(self, path: Path, data: bytes) -> None:
        with reporting("save a key"):
            make_folder(self.folder, PRIVATE_FOLDER)
            create_file(path, data, PRIVATE_FILE)


def _encode(identity: Identity, passphrase: str | None) -> bytes:
    if passphrase is None:
        key_file = KeyFile(1, identity.sign_key, seed=identity.seed)
    else:
        key_file = KeyFile(1, identity.sign_key, wrapped=_wrap(identity.seed, passphrase))
    return msgspec.json.encode(key_file) + b"\n"


def read_key_file(path: Path) -> KeyFile:
    data = read_bounded(path, MAX_SMALL_FILE_BYTES).removeprefix(BOM_UTF8)
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        key_file = msgspec.json.decode(data, type=KeyFile)
        cost = key_file.wrapped
        if cost is None:
            if key_file.seed is not None:
                return key_file
        elif 0 < cost.passes <= _MAX_PASSES and 8 <= cost.memory_kib <= _MAX_MEMORY_KIB:
            return key_file
    raise _damaged(path)


def unlock(path: Path, passphrase: Passphrase = None) -> tuple[Identity, str | None]:
    """The key in a file, and the passphrase that it took, if it took one."""
    key_file = read_key_file(path)
    seed, typed = key_file.seed, None
    if key_file.wrapped is not None:
        typed = resolve_passphrase(passphrase)
        seed = _unwrap(key_file.wrapped, typed)
    identity = Identity(seed or b"")
    if identity.sign_key != key_file.public:
        raise _damaged(path)
    return identity, typed


def _damaged(path: Path) -> Malformed:
    return Malformed(f"The key file {path} is damaged.", "Put back a copy of it.")


def resolve_passphrase(passphrase: Passphrase) -> str:
    if isinstance(passphrase, str):
        return passphrase
    if path := os.environ.get("MEMVOUCH_PASSPHRASE_FILE"):
        return read_secret(expand(path))
    if passphrase is None:
        raise Denied(
            "This needs a passphrase, and there is no terminal to ask on.",
            "Set MEMVOUCH_PASSPHRASE_FILE to a file that holds it.",
        )
    return passphrase()


def read_secret(path: Path) -> str:
    """The one line in a file that holds a passphrase or a recovery key."""
    try:
        return read_bounded(path, MAX_SMALL_FILE_BYTES).decode("utf-8-sig").strip("\r\n")
    except UnicodeError:
        raise Malformed(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None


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
        raise Denied(
            "The passphrase is wrong.",
            "Spaces count, in a file too. If it is lost, run `memvouch passphrase reset`.",
        ) from None


def _stretch(passphrase: str, cost: Wrapped) -> bytes:
    from unicodedata import normalize

    from nacl.pwhash import argon2id

    typed = normalize("NFC", passphrase).encode(errors="surrogatepass")
    return argon2id.kdf(32, typed, cost.salt, cost.passes, cost.memory_kib * KIB)

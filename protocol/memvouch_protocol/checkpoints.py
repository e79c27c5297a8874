"""Signed checkpoints: C2SP signed-note and tlog-checkpoint."""

import re
from base64 import b64decode, b64encode
from hashlib import sha256

from memvouch_protocol.canonical import Record
from memvouch_protocol.errors import Malformed, Tampered
from memvouch_protocol.keys import Identity, is_signed
from memvouch_protocol.limits import MAX_INTEGER, MAX_NOTE_BYTES, MAX_NOTE_SIGNATURES
from memvouch_protocol.merkle import HASH_BYTES

_ED25519 = b"\x01"
_LINE = r"[^\x00-\x1f]+"
_TEXT = re.compile(rf"({_LINE})\n(0|[1-9][0-9]{{0,15}})\n({_LINE})\n(?:{_LINE}\n)*")
_SIGNATURE = re.compile(rf"— ([^\s+\x00-\x1f]+) ({_LINE})")


class Checkpoint(Record, frozen=True):
    origin: str
    size: int
    root: bytes


class LogKey(Record, frozen=True):
    """The public key that signs a log's checkpoints. Its name is the log's origin."""

    origin: str
    key: bytes

    def key_id(self) -> bytes:
        return sha256(self.origin.encode() + b"\n" + _ED25519 + self.key).digest()[:4]

    def verifier_key(self) -> str:
        return f"{self.origin}+{self.key_id().hex()}+{b64encode(_ED25519 + self.key).decode()}"


def sign_checkpoint(checkpoint: Checkpoint, signer: Identity) -> bytes:
    origin = checkpoint.origin
    text = f"{origin}\n{checkpoint.size}\n{b64encode(checkpoint.root).decode()}\n".encode()
    signature = LogKey(origin, signer.sign_key).key_id() + signer.sign(text)
    return text + f"\n— {origin} {b64encode(signature).decode()}\n".encode()


def claimed_checkpoint(note: bytes) -> Checkpoint:
    """What a note says, with no signature checked."""
    return _parse(note)[0]


def open_checkpoint(note: bytes, log_key: LogKey) -> Checkpoint:
    """What a note says, provided that the log signed it. Other keys' signatures are ignored."""
    checkpoint, text, signatures = _parse(note)
    if checkpoint.origin != log_key.origin:
        raise Tampered("The checkpoint names another log.", check="C2")
    known = (log_key.origin, log_key.key_id())
    ours = [signature[4:] for name, signature in signatures if (name, signature[:4]) == known]
    if not ours or not all(is_signed(log_key.key, text, signature) for signature in ours):
        raise Tampered("The checkpoint is not signed by the ledger's log key.", check="C3")
    return checkpoint


def _parse(note: bytes) -> tuple[Checkpoint, bytes, list[tuple[str, bytes]]]:
    try:
        if len(note) > MAX_NOTE_BYTES:
            raise ValueError(f"it is longer than {MAX_NOTE_BYTES} bytes")
        head, _, tail = note.decode().rpartition("\n\n")
        text = _TEXT.fullmatch(head + "\n")
        if text is None:
            raise ValueError("it does not begin with an origin, a size and a root")
        checkpoint = Checkpoint(text[1], int(text[2]), _base64(text[3]))
        if checkpoint.size > MAX_INTEGER or len(checkpoint.root) != HASH_BYTES:
            raise ValueError("its size or root is out of range")
        *lines, rest = tail.split("\n")
        if rest or not 0 < len(lines) <= MAX_NOTE_SIGNATURES:
            raise ValueError(f"it does not end with 1 to {MAX_NOTE_SIGNATURES} signature lines")
        return checkpoint, text[0].encode(), [_signature(line) for line in lines]
    except ValueError as error:
        raise Malformed(f"The checkpoint is not well formed: {error}.", check="C1") from None


def _signature(line: str) -> tuple[str, bytes]:
    match = _SIGNATURE.fullmatch(line)
    if match is None or len(signature := _base64(match[2])) <= 4:
        raise ValueError("a signature line is damaged")
    return match[1], signature


def _base64(text: str) -> bytes:
    data = b64decode(text, validate=True)
    if b64encode(data).decode() != text:
        raise ValueError("its base64 is not canonical")
    return data

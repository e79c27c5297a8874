"""The digest: one hash of what shared memory says, whoever wrote it and whenever."""

from collections.abc import Iterable

from memvouch_protocol import canonical
from memvouch_protocol.blobs import Blob
from memvouch_protocol.merkle import leaf_hash, root_of


def plain_text(text: str) -> str:
    """Text without what editors change unasked: the kind of line end, and space at either end."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip(" \t\n")


def digest_of(blobs: Iterable[Blob]) -> bytes:
    leaves = sorted((blob.key.encode(), _leaf(blob)) for blob in blobs)
    return root_of(leaf for _, leaf in leaves)


def _leaf(blob: Blob) -> bytes:
    memory = blob.memory
    return leaf_hash(canonical.encode([blob.key, memory.title, plain_text(memory.text)]))

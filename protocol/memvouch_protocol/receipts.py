"""The receipt file: some entries of a log, with all that is needed to check them offline."""

from codecs import BOM_UTF8
from typing import Annotated

import msgspec

from memvouch_protocol import canonical
from memvouch_protocol.canonical import Bytes32, Count, Record
from memvouch_protocol.errors import Malformed, UpgradeNeeded
from memvouch_protocol.limits import MAX_RECEIPT_BYTES, MIB

RECEIPT_VERSION = 1


class Disclosure(Record, frozen=True):
    change: Count  # which of the entry's changes commits to this blob
    blob: str


class Query(Record, frozen=True):
    salt: Bytes32
    text: str


class ReceiptEntry(Record, frozen=True):
    index: Count
    entry: str  # a string, so that reformatting the receipt cannot change the signed bytes
    proof: Annotated[tuple[Bytes32, ...], msgspec.Meta(max_length=53)]
    blobs: tuple[Disclosure, ...] = ()
    query: Query | None = None


class Receipt(Record, frozen=True):
    memvouch_receipt: int
    subjects: Annotated[tuple[Count, ...], msgspec.Meta(min_length=1)]
    checkpoint: str
    entries: tuple[ReceiptEntry, ...]

    def __bytes__(self) -> bytes:
        """The receipt as a file."""
        return msgspec.json.encode(self) + b"\n"


class _AnyReceipt(msgspec.Struct):
    memvouch_receipt: Count


_RECEIPT = msgspec.json.Decoder(Receipt)
_ANY_RECEIPT = msgspec.json.Decoder(_AnyReceipt)


def decode_receipt(data: bytes) -> Receipt:
    if len(data) > MAX_RECEIPT_BYTES:
        raise Malformed(f"A receipt may hold at most {MAX_RECEIPT_BYTES // MIB} MiB.", check="P1")
    data = data.removeprefix(BOM_UTF8)
    version = canonical.parse(_ANY_RECEIPT, data, "The receipt", "P1").memvouch_receipt
    if version > RECEIPT_VERSION:
        raise UpgradeNeeded(f"The receipt is in format {version}, which is newer.", check="P1")
    if version < RECEIPT_VERSION:
        raise Malformed(f"There is no receipt format {version}.", check="P1")
    return canonical.parse(_RECEIPT, data, "The receipt", "P1")

"""RFC 8785 canonical JSON.

Signed data holds no floats, no integers past 2^53 - 1 and only ASCII keys. On that subset
msgspec's sorted output is canonical, and thirty times faster than the general algorithm.
"""

from typing import Annotated, Any, TypeVar

import msgspec

from memvouch_protocol.errors import Malformed
from memvouch_protocol.limits import MAX_INTEGER

T = TypeVar("T")

Count = Annotated[int, msgspec.Meta(ge=0, le=MAX_INTEGER)]
Bytes16 = Annotated[bytes, msgspec.Meta(min_length=16, max_length=16)]
Bytes32 = Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]
Bytes64 = Annotated[bytes, msgspec.Meta(min_length=64, max_length=64)]


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Data in a format: immutable, with defaults left out and unknown fields refused."""


encode = msgspec.json.Encoder(order="sorted").encode


def parse(decoder: "msgspec.json.Decoder[T]", data: bytes, what: str, check: str) -> T:
    """Decode JSON in any spelling."""
    try:
        return decoder.decode(data)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Malformed(f"{what} is not well formed: {str(error)[:200]}.", check=check) from None
    except RecursionError:
        raise Malformed(f"{what} is nested too deeply.", check=check) from None


def decode(decoder: "msgspec.json.Decoder[T]", data: bytes, what: str, check: str) -> T:
    """Decode signed JSON, which has exactly one valid spelling."""
    value = parse(decoder, data, what, check)
    if encode(value) != data:
        raise Malformed(f"{what} is not in canonical form.", check=check)
    return value


def canonicalize(value: Any) -> bytes:
    """The canonical form of any JSON value, floats and keys in any script included."""
    import rfc8785

    try:
        return rfc8785.dumps(value)
    except (rfc8785.CanonicalizationError, UnicodeError) as error:
        raise Malformed(f"The value has no canonical form: {error}.") from None

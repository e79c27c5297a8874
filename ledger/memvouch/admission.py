"""What is let in, beyond what the format demands.

These checks run before a memory is signed, and again in a sequencer that others send to. An audit
never runs them, so they can be improved without making old history invalid.
"""

import math
import re
from typing import TYPE_CHECKING, Any

import msgspec

from memvouch_protocol import limits
from memvouch_protocol.blobs import Blob, Content, check_nesting
from memvouch_protocol.errors import Malformed, Unsafe
from memvouch_protocol.events import OPERATOR, Event, WriteEvent
from memvouch_protocol.ids import fold, folder_of
from memvouch_protocol.policy import Policy

if TYPE_CHECKING:
    from memvouch.scanner.findings import Finding

_SOURCE = re.compile(r"[a-z][a-z0-9_+.-]*:.+")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")

# Libraries hand out subclasses of `str`, which are text like any other.
encode_json = msgspec.json.Encoder(enc_hook=str.__str__).encode


def admit_blob(blob: Blob, event: Event, policy: Policy) -> None:
    """For a sequencer: all that an honest client would have seen to."""
    if fold(blob.memory.id) != blob.key:
        raise Malformed("The memory's id does not fold to its key.")
    admit(blob.memory)
    is_direct = isinstance(event, WriteEvent) and event.body.approves is None
    if suspicions(blob, policy) and is_direct and event.author != OPERATOR:
        raise Unsafe("The scanner suspects this text, so it needs review.", "Propose it.")


def suspicions(blob: Blob, policy: Policy) -> "list[Finding]":
    """What calls for review. What must not be stored at all is raised."""
    from memvouch.scanner.verdict import screen

    folder = policy.folder(folder_of(blob.key))
    return screen(blob.memory, folder.personal_data or policy.personal_data)


def admit(memory: Content) -> None:
    _check_text("The id", memory.id, limits.MAX_KEY_BYTES * 4)
    _check_text("The text", memory.text, limits.MAX_TEXT_BYTES)
    _check_line("The title", memory.title, limits.MAX_TITLE_CHARS)
    for what, labels in (("tag", memory.tags), ("source", memory.sources)):
        if len(labels) > limits.MAX_LABELS:
            raise Malformed(f"A memory may have at most {limits.MAX_LABELS} {what}s.", "Drop some.")
        for label in labels:
            _check_line(f"A {what}", label, limits.MAX_LABEL_CHARS)
    for source in memory.sources:
        if not _SOURCE.fullmatch(source):
            raise Malformed(
                f"The source {source[:80]!r} has no type.",
                "Write it as type:ref, such as file:src/app.py or url:https://example.org.",
            )
    if not (_is_number(memory.confidence) and 0 <= memory.confidence <= 1):
        raise Malformed("Confidence must be a number from 0 to 1.")
    if not (_is_number(memory.weight) and 0 <= memory.weight <= limits.MAX_WEIGHT):
        raise Malformed(f"Weight must be a number from 0 to {limits.MAX_WEIGHT}.")
    if memory.metadata:
        _check_metadata(memory.metadata)
    if memory.layout is not None:
        for spacing in (memory.layout.head, memory.layout.tail):
            _check_text("The space around the text", spacing or "", limits.MAX_TEXT_BYTES)


def _is_number(value: object) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _check_text(what: str, text: object, limit: int) -> None:
    if not isinstance(text, str):
        raise Malformed(f"{what} must be a string, not {type(text).__name__}.")
    try:
        size = len(text) if text.isascii() else len(text.encode())
    except UnicodeEncodeError:
        raise Malformed(
            f"{what} holds a lone surrogate, which is not Unicode text.", "Give it as UTF-8."
        ) from None
    if size > limit:
        raise Malformed(f"{what} is {size:,} bytes long; the limit is {limit:,}.", "Shorten it.")


def _check_line(what: str, text: str, limit: int) -> None:
    _check_text(what, text, 4 * limit)
    if len(text) > limit:
        raise Malformed(f"{what} is longer than {limit:,} characters.", "Shorten it.")
    if _CONTROL.search(text.replace("\t", " ")):
        raise Malformed(
            f"{what} holds a line break or a control character.", "Keep it to one line."
        )


def _check_metadata(metadata: dict[str, Any]) -> None:
    """Whatever JSON would not give back exactly is refused, never changed."""
    check_nesting(metadata)
    too_large = Malformed(
        f"The metadata is larger than {limits.MAX_METADATA_BYTES:,} bytes.", "Move it to the text."
    )
    waiting: list[object] = [metadata]
    for count, value in enumerate(waiting):  # which grows as it is walked
        if count > limits.MAX_METADATA_BYTES or len(waiting) > limits.MAX_METADATA_BYTES:
            raise too_large
        if isinstance(value, dict):
            for name in value:
                _check_text("A name in the metadata", name, limits.MAX_METADATA_BYTES)
            waiting.extend(value.values())
        elif isinstance(value, list | tuple):
            waiting.extend(value)
        elif isinstance(value, str):
            _check_text("A string in the metadata", value, limits.MAX_METADATA_BYTES)
        elif type(value) is int and value.bit_length() > limits.MAX_METADATA_INTEGER_BITS:
            raise Malformed("The metadata holds an integer that is too long.", "Use a string.")
        elif not (value is None or isinstance(value, bool) or _is_number(value)):
            shown = "NaN or infinity" if type(value) is float else f"a {type(value).__name__}"
            raise Malformed(f"The metadata holds {shown}, which JSON cannot.", "Use a string.")
    if len(encode_json(metadata)) > limits.MAX_METADATA_BYTES:
        raise too_large

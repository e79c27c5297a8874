"""The reason for a rejection. It is a blob, so that erasing the proposal's memory erases it too."""

import os

from memvouch.admission import admit, encode_json
from memvouch.log.checked import CheckedLog, Erased
from memvouch.log.signing import Statement
from memvouch.review.record import Record
from memvouch.scanner.verdict import screen
from memvouch_protocol.blobs import Content, Note, commitment, open_note
from memvouch_protocol.errors import Conflict, Malformed, Unsafe
from memvouch_protocol.events import Reject, RejectEvent
from memvouch_protocol.limits import MAX_REASON_CHARS


def rejection(log: CheckedLog, record: Record, reason: str | None) -> Statement:
    if reason is not None:
        admit(Content("", reason))
    if not (reason := (reason or "").strip()):
        return Statement(Reject(record.start))
    _check(log, record, reason)
    note = encode_json(Note(os.urandom(32), reason))
    return Statement(Reject(record.start, commitment(note)), [note])


def _check(log: CheckedLog, record: Record, reason: str) -> None:
    if len(reason) > MAX_REASON_CHARS:
        raise Malformed(
            f"A reason may have at most {MAX_REASON_CHARS:,} characters.", "Shorten it."
        )
    if all(map(log.erasure, record.changes)):
        raise Conflict(
            f"Proposal {record.start} has been erased, so a reason could not be erased with it.",
            "Reject it without one.",
        )
    policy = log.store.state.policy()
    own = {policy.folder(held.change.folder).personal_data for held in record.changes}
    for personal_data in own:
        # Agents read it, and nobody reviews it: what would wait for review is refused.
        if found := screen(Content("", reason), personal_data or policy.personal_data):
            raise Unsafe(
                f"The scanner suspects {found[0].kind.replace('_', ' ')} in the reason.",
                "Describe the text instead of quoting it.",
            )


def reason_for(log: CheckedLog, record: Record) -> str | None:
    event = record.closing and record.closing.event
    if record.closed_in is None or not isinstance(event, RejectEvent) or not event.body.reason:
        return None
    try:
        return open_note(event.body.reason, log.stored_blob(record.closed_in, 0, event.body))
    except Erased:
        return None

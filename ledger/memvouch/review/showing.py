"""A proposal as a reviewer needs to see it."""

import json

from memvouch.lineage.index import Links
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory.history import content_of, diff, public_id
from memvouch.memory.places import is_active, is_quarantined
from memvouch.review.obstacles import obstacle
from memvouch.review.reads import reads_before
from memvouch.review.reasons import reason_for
from memvouch.review.record import Record
from memvouch.review.results import Action, Proposal, ProposedChange
from memvouch.scanner.scan import scan_memory
from memvouch_protocol.blobs import Content

_LEAVING: dict[str, Action] = {
    "forgotten": "forget",
    "archived": "archive",
    "quarantined": "quarantine",
}


def shown(links: Links, record: Record) -> Proposal:
    log = links.log
    in_the_way = obstacle(log, record)
    return Proposal(
        entry=record.start,
        author=record.author,
        time=record.time,
        expires=record.expires,
        status=record.status,
        changes=[_change(log, held) for held in record.changes],
        reads=reads_before(links, record),
        applies=in_the_way is None,
        obstacle=in_the_way.message if in_the_way and not record.closing else None,
        closed_in=record.closed_in,
        closed_by=record.closing.event.author if record.closing else None,
        reason=reason_for(log, record),
    )


def touches_quarantine(log: CheckedLog, draft: Held) -> bool:
    """Whether its memory is quarantined now, or one whose text it carries."""
    latest = (log.current(place.address()) for place in (draft.change, *draft.change.carries))
    return any(held is not None and is_quarantined(held) for held in latest)


def _change(log: CheckedLog, draft: Held) -> ProposedChange:
    before, erased, hidden = (
        log.previous(draft),
        log.erasure(draft),
        touches_quarantine(log, draft),
    )
    old = new = None
    if not (erased or hidden):
        old = content_of(log, before) if before and is_active(before) else None
        new = content_of(log, draft) if is_active(draft) else None
    return ProposedChange(
        id=public_id(log, draft),
        action=_action(before, draft),
        diff="\n".join(filter(None, [diff(old, new), _heading(old, new)])),
        sources=list(new.sources) if new else [],
        findings=scan_memory(new) if new else [],
        locked=draft.change.locked,
        erased=erased,
        quarantined=hidden,
    )


def _action(before: Held | None, draft: Held) -> Action:
    change = draft.change
    if before is not None and change.locked != before.change.locked:
        same = (change.content, change.status) == (before.change.content, before.change.status)
        if same:
            return "lock" if change.locked else "unlock"
    if not is_active(draft):
        return _LEAVING[change.status]
    if change.keeps is not None:
        return "restore"
    return "change" if is_active(before) else "add"


def _heading(old: Content | None, new: Content | None) -> str:
    """Words in the layout go into the Markdown file, and a diff of the fields leaves them out."""
    words = _words_in_layout(new)
    if new is None or words == _words_in_layout(old) or words.lstrip("# ") in ("", new.title):
        return ""
    return f"+heading: {json.dumps(words, ensure_ascii=False)}"


def _words_in_layout(memory: Content | None) -> str:
    layout = memory and memory.layout
    return f"{layout.head or ''}{layout.tail or ''}".strip() if layout else ""

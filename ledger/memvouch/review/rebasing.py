"""Carrying a proposal's changes over to the present versions of its memories.

Where both have changed the same thing, the proposal's side stands. That loses nothing unseen: the
result is only a proposal, and its diff shows what it would replace.
"""

from typing import Any

from msgspec.structs import replace

from memvouch.admission import encode_json
from memvouch.git.merge import merge_pages
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory import naming
from memvouch.memory.basis import Basis, Reads, basis_of, strictly
from memvouch.memory.edits import Edit, is_same, keep, put
from memvouch.memory.history import public_id
from memvouch.memory.places import is_active
from memvouch.review.record import Record
from memvouch.review.showing import touches_quarantine
from memvouch_protocol.blobs import Content
from memvouch_protocol.errors import Conflict


def rebased(log: CheckedLog, record: Record) -> tuple[list[Edit], list[str]]:
    """The edits that are still needed, and the ids where they override a later change."""
    edits, clashes = [], []
    for draft in record.changes:
        _require_movable(log, record, draft)
        before, now = log.previous(draft), log.current(draft.change.address())
        if draft.change.keeps is not None and before and now:
            edit, clashed = _kept(draft, before, now)
        else:
            edit, clashed = _written(log, draft, before, now)
        if edit is not None:
            edits.append(edit)
            clashes += [public_id(log, draft)] * clashed
    return edits, clashes


def rebased_basis(log: CheckedLog, record: Record, based_on: Reads) -> Basis:
    """The old reads stay on record, but what must hold is their memories' present versions."""
    new = strictly(log, basis_of(log, based_on, strict=False))
    old = [*(v for part in record.parts for v in part.body.expect), *record.read_set(log)]
    latest = ((version, log.current(version.address())) for version in old)
    expect = [version.at(held and held.version) for version, held in latest]
    reads = basis_of(log, [*record.based_on, *new.based_on], strict=False).based_on
    return Basis(reads, tuple(dict.fromkeys([*expect, *new.expect])))


def _require_movable(log: CheckedLog, record: Record, draft: Held) -> None:
    hint = f"Close it with `memvouch reject {record.start}`, and make the change again."
    if touches_quarantine(log, draft):
        raise Conflict(f"{public_id(log, draft)} is quarantined, or made from what is.", hint)
    for source in draft.change.carries:
        now = log.current(source.address())
        if source.address() != draft.change.address() and now and now.version != source.entry:
            raise Conflict(
                f"The proposal moves the text of {public_id(log, now)}, which has changed.", hint
            )


def _kept(draft: Held, before: Held, now: Held) -> tuple[Edit | None, bool]:
    """A change that brings no text: it forgets, restores or locks."""
    ours, base, theirs = draft.change, before.change, now.change
    source = now if ours.content == base.content else draft
    status = theirs.status if ours.status == base.status else ours.status
    locked = theirs.locked if ours.locked == base.locked else ours.locked
    if (source.change.content, status, locked) == (theirs.content, theirs.status, theirs.locked):
        return None, False
    overrides = source is draft or status != theirs.status
    return keep(source, now, status, locked), overrides and theirs.content != base.content


def _written(
    log: CheckedLog, draft: Held, before: Held | None, now: Held | None
) -> tuple[Edit | None, bool]:
    memory, change = log.blob(draft).memory, draft.change
    clashed = (now and now.version) != change.prev
    present = log.blob(now).memory if now and is_active(now) else None
    if clashed and present and before and is_active(before):
        appends = change.at(change.prev) in change.carries
        memory, clashed = _merged(log.blob(before).memory, memory, present, appends)
    if present and is_same(replace(memory, layout=present.layout), present):
        return None, False
    edit = put(naming.name(log.ledger, memory.id), memory, now)
    # It now holds what it was merged with, and still whatever it took from elsewhere.
    merged = [change.at(now.version)] if now and present and now.version != change.prev else []
    carries = (*(v for v in change.carries if not merged or v.slot != change.slot), *merged)
    locks = change.locked != (before is not None and before.change.locked)
    locked = change.locked if locks else edit.change.locked
    final = replace(edit.change, status=change.status, locked=locked, carries=carries)
    return edit._replace(change=final), clashed


def _merged(base: Content, ours: Content, theirs: Content, appends: bool) -> tuple[Content, bool]:
    text, clashed = _merged_text(base.text, ours.text, theirs.text, appends)
    fields: dict[str, Any] = {"text": text}
    for name in ("tags", "sources"):
        was, wanted, present = (getattr(memory, name) for memory in (base, ours, theirs))
        kept = [label for label in present if label in wanted or label not in was]
        fields[name] = tuple(dict.fromkeys([*kept, *(one for one in wanted if one not in was)]))
    if clashed:  # their sources vouch for a text that is not kept
        fields["sources"] = ours.sources
    for name in ("id", "title", "confidence", "weight", "metadata", "layout"):
        was, wanted, present = (encode_json(getattr(one, name)) for one in (base, ours, theirs))
        fields[name] = getattr(theirs if wanted == was else ours, name)
        clashed |= len({was, wanted, present}) == 3 and name != "layout"
    return replace(ours, **fields), clashed


def _merged_text(base: str, ours: str, theirs: str, appends: bool) -> tuple[str, bool]:
    if ours == base or theirs in (base, ours):
        return theirs if ours == base else ours, False
    stem = base.rstrip("\n") + "\n"
    if appends and ours.startswith(stem):  # two additions at one end do not clash
        return theirs.rstrip("\n") + "\n" + ours.removeprefix(stem), False
    merged = merge_pages(base.encode(), ours.encode(), theirs.encode())
    return (ours, True) if merged.clashes else (merged.page.decode(), False)

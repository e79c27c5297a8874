"""What someone changed in a file: a merge, memory by memory, of the file with the ledger.

Each memory has three sides: as typed in the file, as the file showed it, and as it is now.
"""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.admission import encode_json
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory import naming
from memvouch.memory.naming import Named
from memvouch.pages.mishaps import refuse_mishaps
from memvouch.pages.parse import decode_page, parse_page
from memvouch.pages.positions import keep_positions
from memvouch.pages.render import render_page
from memvouch.sync.results import Action
from memvouch_protocol.blobs import Content, Layout
from memvouch_protocol.errors import Malformed
from memvouch_protocol.limits import MAX_MARKDOWN_FILE_BYTES
from memvouch_verifier.files import read_bounded

_VERSIONS_COMPARED = 64  # a text that is older still is taken for a new one


class Side(NamedTuple):
    """A memory at one time. It has no content unless it was active, and is not erased."""

    held: Held | None = None
    memory: Content | None = None


class HandEdit(NamedTuple):
    action: Action
    named: Named
    typed: Content | None
    shown: Side
    now: Side


class Merge(NamedTuple):
    edits: list[HandEdit]
    conflicts: list[HandEdit]


def read_file(file: os.PathLike[str]) -> bytes:
    return read_bounded(file, MAX_MARKDOWN_FILE_BYTES)


def merge(
    log: CheckedLog,
    size: int,
    data: bytes,
    page_id: str,
    version: int | None,
    members: Iterable[bytes],
) -> Merge:
    """Merge with the log as it was at `size`, when the page's active memories were `members`.

    `version` is the entry as of which the file showed the page, if that is known.
    """
    text = decode_page(data)
    if text is None:
        raise Malformed("The file is not UTF-8 text.", "Save it as UTF-8.")
    names, typed = _typed(log, text, page_id)
    addresses = {named.address for named in names.values()}
    for address in members:
        if address not in addresses and (memory := _side(log, address, size).memory):
            named = naming.name(log.ledger, memory.id)
            names[named.key] = named
    then = 0 if version is None or not 0 <= version < size else version + 1
    shown = {key: _side(log, named.address, then) for key, named in names.items()}
    now = {key: _side(log, named.address, size) for key, named in names.items()}
    known = filter(None, (shown[key].memory or now[key].memory for key in names))
    refuse_mishaps(text, (memory.text for memory in known), names.keys() - typed.keys())

    placed = _placed(typed, _positions(shown), _positions(now))
    merged = Merge([], [])
    for key, named in names.items():
        edit = HandEdit("changed", named, placed.get(key), shown[key], now[key])
        if _is_untouched(log, edit):
            if move := _move(edit):
                merged.edits.append(move)
        else:
            (merged.conflicts if _clashes(edit) else merged.edits).append(_labelled(log, edit))
    return merged


def _typed(log: CheckedLog, text: str, page_id: str) -> tuple[dict[str, Named], dict[str, Content]]:
    names, typed = {}, {}
    for memory in parse_page(text, page_id):
        named = naming.name(log.ledger, memory.id)
        if named.key in names or named.id.partition("#")[0] != page_id:
            raise Malformed(
                f"{memory.id[:80]!r} cannot be an id in this file.",
                "Take out the spaces at the end of its name.",
            )
        names[named.key], typed[named.key] = named, replace(memory, id=named.id)
    if not typed:
        raise Malformed(
            "The file is empty, which is not taken as forgetting its memories.",
            "Use `memvouch forget` for that. Delete the file to have it written again.",
        )
    return names, typed


def _side(log: CheckedLog, address: bytes, size: int) -> Side:
    held = log.current(address, size) if size else None
    blob = log.blob_if_there(held) if held and held.change.status == "active" else None
    return Side(held, blob.memory if blob else None)


def _is_untouched(log: CheckedLog, edit: HandEdit) -> bool:
    """Whether the file says nothing of this memory that the ledger has not had since."""
    if _says(edit.typed, edit.shown.memory) or _says(edit.typed, edit.now.memory):
        return True
    if edit.typed is None or (edit.shown.held is None and edit.now.memory is None):
        return False  # with nothing shown, a file for a forgotten memory asks to have it back
    shown = edit.shown.held if edit.shown.memory else None
    after = edit.shown.held.version if edit.shown.held else -1
    # An edit that has been signed carries what the file showed. Any other likeness is chance.
    return any(
        _says(edit.typed, memory)
        for held, memory in _earlier(log, edit.now.held, after)
        if shown is None or shown.as_version in held.change.carries
    )


def _clashes(edit: HandEdit) -> bool:
    held = edit.now.held
    if held is not None and held.change.status not in ("active", "forgotten"):
        return True  # a file must not be a way out of quarantine
    if edit.shown.memory is None or edit.now.memory is None:
        return edit.shown.memory is not edit.now.memory
    return _meaning(edit.shown.memory) != _meaning(edit.now.memory)


def _labelled(log: CheckedLog, edit: HandEdit) -> HandEdit:
    if edit.typed is None:
        return edit._replace(action="forgotten")
    if edit.now.memory is not None:  # the first spelling stays
        edit = edit._replace(typed=replace(edit.typed, id=edit.now.memory.id))
    if any(_says(edit.typed, memory) for _, memory in _earlier(log, edit.now.held, -1)):
        return edit._replace(action="reverted")
    return edit if edit.now.memory or edit.shown.memory else edit._replace(action="created")


def _move(edit: HandEdit) -> HandEdit | None:
    """Only its place was changed by hand, so its text stays as the ledger has it."""
    typed, memory = edit.typed, edit.now.memory
    if typed is None or memory is None or _position(typed) == _position(memory):
        return None
    layout = replace(memory.layout or Layout(), position=_position(typed))
    return edit._replace(action="moved", typed=replace(memory, layout=layout), shown=edit.now)


def _earlier(log: CheckedLog, latest: Held | None, after: int) -> Iterator[tuple[Held, Content]]:
    """What a memory has said, newest first, in versions later than `after`."""

    later = takewhile(lambda held: held.version > after, log.versions(latest))
    for held in islice(later, _VERSIONS_COMPARED):
        if held.change.status == "active" and (blob := log.blob_if_there(held)):
            yield held, blob.memory


def _says(typed: Content | None, stored: Content | None) -> bool:
    if typed is None or stored is None:
        return typed is stored
    if (meaning := _meaning(typed)) == _meaning(stored):
        return True
    # A file cannot show everything, such as the blank lines around a text or its kind of line end.
    read_back = parse_page(render_page([stored]), stored.id.partition("#")[0])
    return [meaning] == [_meaning(memory) for memory in read_back]


def _meaning(memory: Content) -> tuple[Content, str, str]:
    """Without its spacing, and without what Obsidian changes: the order of keys, and 2.0 to 2."""
    metadata = json.loads(encode_json(memory.metadata), parse_float=_number)
    heading = ((memory.layout or Layout()).head or "").split()
    level = heading[0] if heading else "##"
    plain = replace(memory, id="", metadata={}, layout=None)
    return plain, json.dumps(metadata, sort_keys=True), level


def _number(typed: str) -> float:
    value = float(typed)
    return int(value) if value.is_integer() else value


def _position(memory: Content) -> float:
    return (memory.layout or Layout()).position


def _positions(sides: Mapping[str, Side]) -> dict[str, float]:
    return {key: _position(s.memory) for key, s in sides.items() if s.memory and "#" in key}


def _placed(
    typed: dict[str, Content], shown: Mapping[str, float], now: Mapping[str, float]
) -> dict[str, Content]:
    """In the file's order, unless it is only the ledger that has changed the order."""

    def in_order(positions: Mapping[str, float]) -> bool:
        return all(a < b for a, b in pairwise((positions[k], k) for k in typed if k in positions))

    placed = dict(zip(typed, keep_positions([*typed.values()], now), strict=True))
    if in_order(shown) and not in_order(now):
        for key in placed.keys() & now.keys():
            layout = replace(placed[key].layout or Layout(), position=now[key])
            placed[key] = replace(placed[key], layout=layout)
    return placed

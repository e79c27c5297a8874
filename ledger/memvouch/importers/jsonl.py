"""JSON lines: one memory on each line. A bad line is refused, and the rest go on."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import msgspec

from memvouch.importers.foreign import Reshaper
from memvouch.importers.found import NOT_A_NOTE, Found, Refused, empty, not_utf8
from memvouch.pages.frontmatter import split_labels
from memvouch.pages.json_text import SURROGATE, read_json
from memvouch_protocol.blobs import Content, Layout, check_nesting
from memvouch_protocol.errors import Malformed
from memvouch_protocol.limits import MAX_JSON_LINE_CHARS
from memvouch_verifier.files import open_regular, read_bounded

POSITION = "section_position"
_FIELDS = frozenset(Content.__struct_fields__) - {"layout"}
_GRAPH = re.compile(r'\s*\{\s*"type"\s*:\s*"(entity|relation)"')
_SHAPE = 'Write one object on each line, such as {"id": "facts/name", "text": "..."}.'


def read_jsonl(path: Path, origin: str, into: str | None) -> Iterator[Found | Refused]:
    # Bytes that are not UTF-8 become surrogates, so that they spoil their own line only.
    with io.TextIOWrapper(open_regular(path), "utf-8-sig", "surrogateescape") as file:
        blank, reshaper = True, Reshaper()
        for number, line in enumerate(_lines(file), 1):
            if line is None:
                cause = f"the line is longer than {MAX_JSON_LINE_CHARS:,} characters"
                yield Refused(f"{origin}:{number}", cause, _SHAPE)
            elif line.isspace():
                continue
            elif blank and "\0" in line:  # UTF-16 or binary: its lines mean nothing
                yield not_utf8(origin)
                return
            else:
                yield _read_line(line, f"{origin}:{number}", into, reshaper)
            blank = False
        if blank:
            yield empty(origin)


def read_document(path: Path, origin: str, into: str | None) -> Iterator[Found | Refused]:
    """A .json file: a mem0 export, or a graph under the name that older servers gave it."""
    text = read_bounded(path, MAX_JSON_LINE_CHARS).decode("utf-8-sig", "surrogateescape")
    if _GRAPH.match(text):
        yield from read_jsonl(path, origin, into)
    elif '"memory"' not in text:
        yield Refused(origin, NOT_A_NOTE)
    elif SURROGATE.search(text):
        yield not_utf8(origin)
    elif records := _exported(read_json(text)):
        for number, record in enumerate(records, 1):
            yield _read_line(json.dumps(record), f"{origin}:{number}", into, Reshaper())
    else:
        yield Refused(origin, NOT_A_NOTE)


def _exported(document: Any) -> list[Any]:
    if isinstance(document, dict):
        document = document.get("results") or document.get("memories")
    records = document if isinstance(document, list) else []
    return records if any(isinstance(one, dict) and "memory" in one for one in records) else []


def _lines(file: TextIO) -> Iterator[str | None]:
    """Each line, or None for one that is too long to hold."""
    while line := file.readline(MAX_JSON_LINE_CHARS + 1):
        if len(line) <= MAX_JSON_LINE_CHARS or line.endswith("\n"):
            yield line
            continue
        yield None
        while line and not line.endswith("\n"):
            line = file.readline(MAX_JSON_LINE_CHARS)


def _read_line(line: str, origin: str, into: str | None, reshaper: Reshaper) -> Found | Refused:
    if not line.isascii() and SURROGATE.search(line):
        return not_utf8(origin)
    try:
        # Files that were joined end to end have a BOM wherever one of them began.
        record = read_json(line.removeprefix("\ufeff").removesuffix("\n"))
        return Found(origin, [_memory(reshaper.reshape(record), into)], whole_page=False)
    except Malformed as error:
        return Refused(origin, error.message, error.hint)
    except msgspec.ValidationError as error:
        return Refused(origin, f"a field does not fit: {error}", "Correct it, or leave it out.")


def _memory(record: Any, into: str | None) -> Content:
    if not isinstance(record, dict):
        raise Malformed("not a JSON object", _SHAPE)
    fields: dict[str, Any] = {"id": ""}
    unknown = {}
    for key, value in record.items():
        if key == POSITION:
            fields["layout"] = Layout(msgspec.convert(value, float))
        elif key not in _FIELDS:
            unknown[key] = value
        elif value is not None:
            fields[key] = value
    if "text" not in fields:
        raise Malformed('the object has no "text"', _SHAPE)
    if type(fields["id"]) is int:
        fields["id"] = str(fields["id"])
    for labels in ("tags", "sources"):
        if isinstance(fields.get(labels), str):
            fields[labels] = split_labels(labels, fields[labels])
    layout = fields.pop("layout", None)
    memory = msgspec.convert(fields, Content)
    if layout and "#" in memory.id:
        memory = msgspec.structs.replace(memory, layout=layout)
    if unknown:
        if twice := unknown.keys() & memory.metadata.keys():
            cause = f'duplicate key {min(twice)[:80]!r}, in "metadata" and beside it'
            raise Malformed(cause, "Keep one of them.")
        memory = msgspec.structs.replace(memory, metadata=memory.metadata | unknown)
    if any(isinstance(value, dict | list) for value in memory.metadata.values()):
        check_nesting(memory.metadata)
    if into and memory.id:
        memory = msgspec.structs.replace(memory, id=f"{into}/{memory.id.strip()}")
    return memory

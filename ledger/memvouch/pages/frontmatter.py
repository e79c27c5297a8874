"""Frontmatter: the fields of a page's own memory, as YAML between two `---` lines.

Each top-level entry is read by itself, so that one slip costs no other field. A value that is
not YAML stays as typed, and a block that cannot be read without loss is left as text.
"""

import math
import re
from typing import Any

import msgspec

from memvouch.pages.json_text import json_reader, write_json
from memvouch.pages.lines import is_blank
from memvouch_protocol.blobs import Content, check_nesting
from memvouch_protocol.canonical import Record
from memvouch_protocol.errors import Malformed

_OWN_KEY = "memvouch"
_RESERVED = ("title", "tags", "sources", "confidence", "weight", _OWN_KEY)
_PLAIN = re.compile(r"[^\W\d_][\w ./()'-]{0,200}(?<! )|[0-9]{4}-[0-9]{2}-[0-9]{2}")
_YAML_WORDS = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")
_ENTRY = re.compile(r"""(?:"([^"\\]*)"|'([^']*)'|([\w$@][^:]*(?::[^: \t]+)*)):(?:[ \t]|\Z)""")
_ITEM = re.compile(r"([ \t]*)- ++(?!.*:(?:[ \t]|\Z))([\w#@].*)")
_COMMENT = re.compile(r"(?:\A|[ \t])#(?:[ \t]|\Z)")  # `Fix #12` and `#tag` are meant as text
_NUMBER = re.compile(r"-?[0-9]{1,400}(\.[0-9]+)?(e[-+][0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "": None}


class Notes(Record, frozen=True):
    """What a view says under the key `memvouch`, so that it reads back as it was written."""

    split: bool = True  # false: the `##` headings before the first anchor are the page's own text
    page: str | None = None  # the page's id, where its file name is too short to spell it
    metadata: dict[str, Any] = {}  # noqa: RUF012 (keys that cannot stand at the top level)


class Frontmatter(msgspec.Struct, frozen=True):
    length: int = 0  # in lines
    fields: dict[str, Any] = {}  # named as in Content
    notes: Notes = Notes()


def write_frontmatter(memory: Content, title: str | None, notes: Notes) -> list[str]:
    """The entries for a memory's fields, with none for a default or for a `title` of None."""
    entries: dict[str, Any] = {} if title is None else {"title": title}
    defaults = Content("", "")
    for field in ("tags", "sources", "confidence", "weight"):
        if getattr(memory, field) != getattr(defaults, field):
            entries[field] = getattr(memory, field)
    nested = {}
    for key, value in memory.metadata.items():
        if _is_plain(key) and key.lower() not in _RESERVED:
            entries[key] = value
        else:
            nested[key] = value
    if own := msgspec.to_builtins(msgspec.structs.replace(notes, metadata=nested)):
        entries[_OWN_KEY] = own
    return [f"{key}: {v if _is_plain(v) else write_json(v)}" for key, v in entries.items()]


def _is_plain(value: Any) -> bool:
    return (
        isinstance(value, str)
        and _PLAIN.fullmatch(value) is not None
        and value.lower() not in _YAML_WORDS
    )


def opening_line(lines: list[str]) -> int | None:
    """Where frontmatter would start, if these lines were a file."""
    first = next((at for at, line in enumerate(lines) if not is_blank(line)), None)
    return first if first is not None and lines[first].rstrip(" \t") == "---" else None


def read_frontmatter(lines: list[str]) -> Frontmatter:
    start = opening_line(lines)
    if start is None:
        return Frontmatter()
    ends = (at for at in range(start + 1, len(lines)) if lines[at].rstrip(" \t") in ("---", "..."))
    end = next(ends, None)
    if end is None:
        return Frontmatter()
    try:
        return _sorted_into_fields(_entries(lines[start + 1 : end]), end + 1)
    except Malformed:
        return Frontmatter()


def _entries(block: list[str]) -> dict[str, Any]:
    typed: dict[str, list[str]] = {}
    value: list[str] | None = None
    for line in block:
        if entry := _ENTRY.match(line):
            key = entry[1] or entry[2] or (entry[3] or "").rstrip(" \t")
            if key in typed:
                raise Malformed("A key is given twice.")
            value = typed[key] = [line[entry.end() :]]
        elif value is not None:
            value.append(line)
        elif not _is_filler(line):
            raise Malformed("The block is prose between two rules.")
    if not typed and not all(map(is_blank, block)):
        raise Malformed("The block is a heading between two rules.")
    return {key: _value(lines) for key, lines in typed.items()}


def _is_filler(line: str) -> bool:
    return is_blank(line) or line.startswith("#")


def _value(lines: list[str]) -> Any:
    one_line = all(map(_is_filler, lines[1:]))
    typed = lines[0].strip(" \t")
    if one_line and not typed.startswith(("[", "{", '"', "'")):
        return _uncommented(typed)
    items = [_ITEM.fullmatch(line) for line in lines[1:] if not _is_filler(line)]
    if not typed and all(items) and len({item[1] for item in items if item}) == 1:
        return [_uncommented(item[2]) for item in items if item]
    if one_line:
        try:
            return _read_json(typed)
        except Malformed:
            pass  # it may still be YAML
    from memvouch.pages.yaml_value import read_yaml_value

    try:
        return read_yaml_value("\n".join(lines), plain_scalar)
    except Malformed:
        if one_line:
            return typed
        raise


def _uncommented(typed: str) -> Any:
    return plain_scalar(_COMMENT.split(typed, maxsplit=1)[0].rstrip(" \t"))


def plain_scalar(typed: str) -> Any:
    """A value without quotes. It is a string unless JSON would write it back the same."""
    if number := _NUMBER.fullmatch(typed):
        value = float(typed) if number[1] or number[2] else int(typed)
        return value if repr(value) == typed else typed
    return _WORDS.get(typed, typed)


_read_json = json_reader(plain_scalar)


def _sorted_into_fields(entries: dict[str, Any], length: int) -> Frontmatter:
    """An entry that does not fit the field that it names is kept as metadata."""
    fields: dict[str, Any] = {}
    metadata = {}
    notes = Notes()
    for key, value in entries.items():
        name = key.lower()
        try:
            if key == _OWN_KEY:
                notes = msgspec.convert(value, Notes)
            elif name not in _RESERVED or name in fields or name == _OWN_KEY:
                metadata[key] = value
            elif value is not None and not (value == [] and name in ("tags", "sources")):
                fields[name] = _field(name, value)
        except (ValueError, OverflowError, msgspec.ValidationError):
            metadata[key] = value
    if metadata or notes.metadata:
        fields["metadata"] = notes.metadata | metadata
        check_nesting(fields["metadata"])
    return Frontmatter(length, fields, notes)


def _field(name: str, value: Any) -> Any:
    if name == "title":
        return _as_typed(value)
    if name in ("tags", "sources"):
        if isinstance(value, list):
            return tuple(_as_typed(item) for item in value if item is not None)
        return split_labels(name, _as_typed(value))
    number = float(_as_typed(value))
    if not (math.isfinite(number) and number >= 0 and (name == "weight" or number <= 1)):
        raise ValueError(name)
    return number


def _as_typed(value: Any) -> str:
    if isinstance(value, dict | list):
        raise ValueError(value)
    return value if isinstance(value, str) else write_json(value)


def split_labels(field: str, typed: str) -> tuple[str, ...]:
    """Tags or sources typed with commas between them. A source's URL may hold a bare comma."""
    labels = re.split("," if field == "tags" else r",(?=\s|[a-z]+:)", typed)
    return tuple(filter(None, map(str.strip, labels)))

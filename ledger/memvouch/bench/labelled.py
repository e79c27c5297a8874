"""A labelled set: queries with the ids that answer them, and perhaps documents of its own."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from memvouch.memory.reading import checked_query
from memvouch.pages.json_text import read_json
from memvouch.system.files import expand, reporting
from memvouch_protocol.errors import Malformed, NotFound
from memvouch_protocol.limits import MAX_LABELLED_SET_BYTES
from memvouch_verifier.files import read_bounded

_SHAPE = (
    'A query is {"query": "...", "relevant": ["id"]}, and a document is '
    '{"id": "...", "text": "..."}. Write one on each line, or list them under "queries" and '
    '"documents" in one object.'
)
_LISTS = ("documents", "queries")
_BETWEEN = re.compile(r"[\s\ufeff]*")  # files joined end to end have a BOM where each began


class Question(NamedTuple):
    query: str
    relevant: tuple[str, ...]
    origin: str = ""


class Document(Struct, frozen=True):
    id: str | int
    text: str
    title: str | None = None
    tags: list[str] | str | None = None


class Labelled(NamedTuple):
    questions: list[Question]
    documents: list[tuple[str, Document]]  # each after its origin


class _Query(Struct, frozen=True):
    query: str
    relevant: list[str | int] | str | int


def read_set(file: str | os.PathLike[str]) -> Labelled:
    """One bad record refuses the file, since figures from a part of it would mislead."""
    path, labelled = expand(file), Labelled([], [])
    if not path.exists():
        raise NotFound(f"There is no file {path}.", "Check the path.")
    with reporting(f"read {path}"):
        data = read_bounded(path, MAX_LABELLED_SET_BYTES)
    try:
        text = data.decode()
    except UnicodeDecodeError:
        raise Malformed(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
    for place, value in _values(text, str(path)):
        for origin, record in _records(value, place):
            try:
                _take(labelled, record, origin)
            except (Malformed, msgspec.ValidationError) as error:
                raise Malformed(f"{origin}: {str(error).removesuffix('.')}.", _SHAPE) from None
    if not labelled.questions:
        raise Malformed(f"{path} has no queries.", _SHAPE)
    return labelled


def _values(text: str, name: str) -> Iterator[tuple[str, Any]]:
    """JSON values one after another, which covers JSON and JSON lines whatever the file's name."""
    decoder, line, counted, end = json.JSONDecoder(), 1, 0, 0
    while (gap := _BETWEEN.match(text, end)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            _, end = decoder.raw_decode(text, start)
            value = read_json(text[start:end])
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            raise Malformed(f"{name}:{error.lineno}: not JSON: {cause}.", _SHAPE) from None
        except (ValueError, RecursionError):
            raise Malformed(f"{name}:{line}: a value is too long or too deep.", _SHAPE) from None
        except Malformed as error:
            raise Malformed(f"{name}:{line}: {error.message}.", error.hint) from None
        yield f"{name}:{line}", value


def _records(value: Any, place: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        lists = {"item": value}
    elif isinstance(value, dict) and "query" not in value and value.keys() & _LISTS:
        # A misspelt list would be passed over, and the queries judged against the wrong memories.
        lists = {key: one for key, one in value.items() if key in _LISTS or _has_records(one)}
    else:
        yield place, value
        return
    for key, records in lists.items():
        if key not in (*_LISTS, "item") or not isinstance(records, list):
            raise Malformed(f"{place}: {key[:80]!r} is not a list that a set can have.", _SHAPE)
        for number, record in enumerate(records, 1):
            yield f"{place}, {key} #{number}", record


def _has_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(one, dict) for one in value)


def _take(labelled: Labelled, record: Any, origin: str) -> None:
    if not isinstance(record, dict) or not record.keys() & {"query", "text"}:
        raise Malformed("neither a query nor a document")
    if "query" not in record:
        document = msgspec.convert(record, Document)
        labelled.documents.append((origin, msgspec.structs.replace(document, id=_id(document.id))))
        return
    asked = msgspec.convert(record, _Query)
    ids = asked.relevant if isinstance(asked.relevant, list) else [asked.relevant]
    if not ids:
        raise Malformed("the query has no relevant id")
    labelled.questions.append(Question(checked_query(asked.query), (*map(_id, ids),), origin))


def _id(typed: str | int) -> str:
    if not (name := str(typed).strip()):
        raise Malformed("an id is empty")
    return name

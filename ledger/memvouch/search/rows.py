"""What a catalog knows of the memories that are being ranked, and the filters on them."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

import msgspec


class Filters(NamedTuple):
    folder: str | None = None  # the key that all matches begin with
    branch: str | None = None  # the same, for those among the notes of branches
    tags: tuple[str, ...] = ()  # folded; a memory needs them all
    author: str | None = None
    versions: range | None = None
    expired: tuple[tuple[str, int], ...] = ()  # folders, each with the last time that is too old


class Row(NamedTuple):
    number: int
    address: bytes
    version: int
    time: int
    folder: str
    length: int
    is_section: bool
    speaker: str | None  # the term of its label, if it opens as a line of dialogue does
    asks: bool
    says_when: bool
    weight: float
    confidence: float
    origin: int
    before: str | None  # the nearest in its thread, each as twice its number plus `asks`
    after: str | None


def _nearest(sign: str, order: str) -> str:
    return f"""(SELECT group_concat(2 * number + asks) FROM (SELECT number, asks FROM memories
        WHERE thread = m.thread AND place {sign} m.place ORDER BY place {order} LIMIT 2))"""


_WITHIN = "(key = {0} OR substr(key, 1, length({0}) + 1) IN ({0} || '/', {0} || '#'))"
PASSES = f"""(:folder IS NULL OR {_WITHIN.format(":folder")})
    AND (:branch IS NULL OR folder != 'branches' OR {_WITHIN.format(":branch")})
    AND (:author IS NULL OR author = :author) AND version >= :start AND version < :stop
    AND (:expired IS NULL OR NOT EXISTS (SELECT 1 FROM json_each(:expired) AS lapse
        WHERE lapse.key = m.folder AND m.time <= lapse.value))
    AND (:tags IS NULL OR NOT EXISTS (
        SELECT value FROM json_each(:tags) EXCEPT SELECT value FROM json_each(m.tags)))"""
"""A condition on `memories AS m`. It takes what `parameters` gives."""
_ROWS = f"""SELECT number, address, version, time, folder, length, key != page, speaker, asks,
    says_when, weight, confidence, origin, {_nearest("<", "DESC")}, {_nearest(">", "ASC")}
    FROM (SELECT value FROM json_each(:numbers)) CROSS JOIN memories AS m ON number = value
    WHERE {PASSES}"""


def parameters(filters: Filters) -> dict[str, object]:
    versions = range(2**62) if filters.versions is None else filters.versions
    return {
        "folder": filters.folder,
        "branch": filters.branch,
        "author": filters.author,
        "tags": msgspec.json.encode(filters.tags).decode() if filters.tags else None,
        "expired": msgspec.json.encode(dict(filters.expired)).decode() if filters.expired else None,
        "start": versions.start,
        "stop": versions.stop,
    }


def rows_of(connection: sqlite3.Connection, numbers: Iterable[int], filters: Filters) -> list[Row]:
    """Those that pass the filters, in the order given."""
    given = {"numbers": msgspec.json.encode([*numbers]).decode(), **parameters(filters)}
    return [*map(Row._make, connection.execute(_ROWS, given))]


def holding(connection: sqlite3.Connection, text: str) -> list[int]:
    """The memories with exactly these characters, whatever their case."""
    query = "SELECT number FROM texts WHERE instr(text, ?)"
    return [number for (number,) in connection.execute(query, (text.casefold(),))]


def shortest_notes(connection: sqlite3.Connection, numbers: list[int], count: int) -> list[int]:
    query = """SELECT number FROM json_each(?) CROSS JOIN memories ON number = value
        WHERE speaker IS NULL ORDER BY length, version DESC LIMIT ?"""
    rows = connection.execute(query, (msgspec.json.encode(numbers).decode(), count))
    return [number for (number,) in rows]


def promoted(connection: sqlite3.Connection) -> list[int]:
    """The memories that were given more than the usual weight, or were found useful."""
    query = """SELECT json_group_array(number) FROM (SELECT number FROM memories WHERE weight > 1
        UNION SELECT number FROM votes CROSS JOIN memories USING (address) WHERE vote = '+')"""
    return msgspec.json.decode(connection.execute(query).fetchone()[0], type=list[int])

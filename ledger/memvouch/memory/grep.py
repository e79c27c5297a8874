"""`recall --grep`: the lines that hold some text exactly, whatever its letter case."""

from bisect import bisect_right
from itertools import accumulate, islice

from msgspec import Struct
from msgspec.structs import asdict, replace

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory.places import is_active, owners
from memvouch.memory.reading import challenge_of, checked_query, memory_of, record
from memvouch.memory.recall import Search, checked_count, filters_of
from memvouch.results import Memory
from memvouch.search.rows import PASSES, parameters
from memvouch_protocol.errors import Malformed
from memvouch_protocol.events import Read
from memvouch_protocol.limits import MAX_GREP_LINE_CHARS, MAX_GREP_LINES

_HOLDING = f"""SELECT folder, version, key, address
    FROM texts CROSS JOIN memories AS m USING (number) WHERE instr(text, :text) AND {PASSES}"""


class Excerpt(Memory, frozen=True, kw_only=True):
    """Its `text` is only the lines that match."""

    lines: list[int]  # their numbers; 0 is the title


class Grepped(Struct, frozen=True):
    memories: list[Excerpt]
    entry: int | None
    cut: bool  # more memories match, or more lines of one


def grep(handle: Handle, search: Search, *, peek: bool, challenge: str | None) -> Grepped:
    wanted, k = checked_query(search.query).casefold(), checked_count(search.k)
    if "\n" in wanted:
        raise Malformed("Grep looks for text within one line.", "Give one line of it.")
    asked, log = challenge_of(challenge, peek), handle.log()
    spaces, policy = owners(handle, search.where), log.store.state.policy()
    given, rows = {"text": wanted, **parameters(filters_of(log, spaces, search))}, []
    for owner in spaces:
        with handle.catalog_of(owner).current() as (connection, _):
            rows += connection.execute(_HOLDING, given).fetchall()

    def order(row: tuple[str, int, str, bytes]) -> tuple[bool, int, str]:
        """Lasting folders by id, and then the dated ones, newest first."""
        folder = policy.folder(row[0])
        is_dated = folder.append_only or folder.lifetime_days is not None
        return is_dated, -row[1] * is_dated, row[2]

    versions = (log.current(address) for *_, address in sorted(rows, key=order))
    active = (held for held in versions if held and is_active(held) and held.change.owner in spaces)
    found = [*islice(filter(None, (_excerpt(log, held, wanted) for held in active)), k + 1)]
    is_cut = len(found) > k or any(has_more for *_, has_more in found)
    read = Read(tuple(held.as_version for held, *_ in found[:k]), challenge=asked)
    entry = None if peek else record(handle, log, read, log.size, search.query)
    return Grepped([excerpt for _, excerpt, _ in found[:k]], entry, is_cut)


def _excerpt(log: CheckedLog, held: Held, wanted: str) -> tuple[Held, Excerpt, bool] | None:
    if (blob := log.blob_if_there(held)) is None:
        return None
    numbered = enumerate([blob.memory.title, *blob.memory.text.split("\n")])
    lines = [
        *islice(((n, one) for n, one in numbered if wanted in one.casefold()), MAX_GREP_LINES + 1)
    ]
    shown = {number: _around(line.rstrip("\r"), wanted) for number, line in lines[:MAX_GREP_LINES]}
    fields = asdict(replace(memory_of(log, held, blob.memory), text="\n".join(shown.values())))
    return (held, Excerpt(**fields, lines=[*shown]), len(lines) > len(shown)) if shown else None


def _around(line: str, wanted: str) -> str:
    if len(line) <= MAX_GREP_LINE_CHARS:
        return line
    # Folding may lengthen a character, so the place is counted back into the line as it was.
    ends = [*accumulate(len(char.casefold()) for char in line)]
    start = max(bisect_right(ends, line.casefold().index(wanted)) - MAX_GREP_LINE_CHARS // 4, 0)
    stop = start + MAX_GREP_LINE_CHARS
    return "..." * (start > 0) + line[start:stop] + "..." * (stop < len(line))

"""From an index or a time to a point in the log."""

import re
from bisect import bisect_right
from contextlib import suppress
from datetime import date, datetime, timedelta

from memvouch.log.checked import CheckedLog
from memvouch.system import clock
from memvouch_protocol.errors import Malformed, NotFound

Moment = int | datetime | date | str
"""An entry's index, a time, or either as a person types it. With no zone, a time is local."""

_UNITS = "seconds", "minutes", "hours", "days", "weeks"


def size_at(log: CheckedLog, at: Moment | None) -> int:
    """The log's size just after that entry, or at that time, or now."""
    point = None if at is None else _parsed(at)
    if not isinstance(point, datetime):
        return log.size_after(point)
    if not (size := _entries_until(log, _milliseconds(point))):
        raise NotFound(f"The ledger did not exist at {point:%Y-%m-%d %H:%M}.", "Give a later time.")
    return size


def between(log: CheckedLog, since: Moment | None, until: Moment | None = None) -> range:
    """The entries from one moment to another, both included."""
    first, last = (None if moment is None else _parsed(moment) for moment in (since, until))
    if isinstance(first, int) and first != log.size:
        log.entry(first)  # a slip such as 20260301 must not read as "nothing since"
    if isinstance(first, datetime):
        first = _entries_until(log, _milliseconds(first) - 1)
    if isinstance(last, datetime):
        last = _entries_until(log, _milliseconds(last)) - 1
    return range(max(first or 0, 0), log.size if last is None else min(last + 1, log.size))


def _entries_until(log: CheckedLog, time: int) -> int:
    """Time never goes back within an era, and the latest era that had begun counts."""
    stop = log.size
    for start in reversed([0, *(era for era in log.keyring.eras if era < log.size)]):
        if log.entry(start).time <= time:
            return bisect_right(range(stop), time, start, key=lambda index: log.entry(index).time)
        stop = start
    return 0


def _milliseconds(moment: datetime) -> int:
    try:
        return round(moment.timestamp() * 1000)
    except (OverflowError, OSError, ValueError):
        raise Malformed(f"The year {moment.year} is out of range.") from None


def _parsed(moment: Moment) -> int | datetime:
    if isinstance(moment, date) and not isinstance(moment, datetime):
        return datetime(moment.year, moment.month, moment.day)
    if isinstance(moment, datetime) or type(moment) is int:
        return moment
    if isinstance(moment, str):
        with suppress(ValueError, OverflowError):
            return _typed(moment.strip().lower())
    raise Malformed(
        f"{moment!r:.60} is neither an entry's number nor a time.",
        "Write it as 412, 2026-03-01, '2026-03-01 14:30', 90m, '2 days ago' or yesterday.",
    )


def _typed(text: str) -> int | datetime:
    if re.fullmatch("-?[0-9]{1,18}", text):
        return int(text)
    now = datetime.fromtimestamp(clock.now() / 1000)
    midnight = datetime(now.year, now.month, now.day)
    words = {"now": now, "today": midnight, "yesterday": midnight - timedelta(1)}
    if text in words:
        return words[text]
    if ago := re.fullmatch("([0-9]{1,9}) ?([a-z]+?)s?(?: ago)?", text):
        [unit] = (unit for unit in _UNITS if unit.startswith(ago[2].replace("hr", "h")))
        return now.astimezone() - timedelta(**{unit: int(ago[1])})
    if day := re.match(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})", text):
        rest = re.sub(r" ?(?:utc|z)$", "Z", text[day.end() :]).upper()
        rest = re.sub(r"^[ T]([0-9]):", r"T0\1:", rest)
        return datetime.fromisoformat(f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}{rest}")
    raise ValueError(text)

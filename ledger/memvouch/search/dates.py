"""Days and months that a text names, in one spelling."""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_MONTH = (
    "(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_YEAR, _DAY = r"(?P<year>[12][0-9]{3})", r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?"
_SPELLINGS = (
    rf"(?<![0-9.]){_YEAR}[-/年](?P<month>[01]?[0-9])(?:[-/月]{_DAY})?(?![0-9])",
    rf"\b(?:{_DAY} (?:of )?)?{_MONTH},? ?{_YEAR}\b",
    rf"\b{_MONTH} {_DAY},? {_YEAR}\b",
)


class Period(NamedTuple):
    first: date
    last: date

    def terms(self) -> list[str]:
        """What a memory that names a time within it is indexed under."""
        days = (self.last - self.first).days + 1
        if days >= 28:
            return [f"_{self.first:%Y%m}"]
        return [f"_{self.first + timedelta(number):%Y%m%d}" for number in range(days)]

    def milliseconds(self) -> tuple[int, int]:
        start, end = (datetime(day.year, day.month, day.day) for day in self)
        with suppress(OSError, OverflowError, ValueError):
            return int(start.timestamp() * 1000), int((end + timedelta(1)).timestamp() * 1000)
        return 0, 0


def date_terms(text: str) -> list[str]:
    """A day is indexed under its month too."""
    named = (term for period in named_periods(text) for term in period.terms())
    return [*dict.fromkeys(one for term in named for one in (term, term[:7]))]


def named_periods(text: str) -> Iterator[Period]:
    for spelling in _SPELLINGS if re.search(_YEAR, text) else ():
        for found in re.finditer(spelling, text, re.IGNORECASE | re.ASCII):
            parts = found.groupdict()
            month = int(parts.get("month") or _MONTHS.index(parts["name"][:3].lower()) + 1)
            with suppress(ValueError):
                day = date(int(parts["year"]), month, int(parts["day"] or 1))
                yield Period(day, day) if parts["day"] else _month_of(day)


def recent_periods(query: str, today: date) -> Iterator[Period]:
    monday, day = today - timedelta(today.weekday()), timedelta(1)
    periods = {
        "today": Period(today, today),
        "yesterday": Period(today - day, today - day),
        "this week": Period(monday, today),
        "last week": Period(monday - 7 * day, monday - day),
        "this month": _month_of(today),
        "last month": _month_of(today.replace(day=1) - day),
    }
    return (period for words, period in periods.items() if re.search(rf"(?i)\b{words}\b", query))


def _month_of(day: date) -> Period:
    return Period(day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]))

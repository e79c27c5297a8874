"""The one place that reads the time, so that a test can set it."""

import time

from memvouch_protocol.limits import MAX_INTEGER


def now() -> int:
    """Milliseconds since 1970, in the range that an entry can hold."""
    return min(max(time.time_ns() // 1_000_000, 0), MAX_INTEGER)


def month_of(moment: int) -> str:
    """As YYYY/MM, in UTC."""
    return time.strftime("%Y/%m", time.gmtime(moment // 1000))

"""What a proposal's author had read."""

from functools import cache
from typing import Literal

from memvouch.log.checked import CheckedLog
from memvouch.review.record import Record, public_id
from memvouch.review.results import Reading
from memvouch_protocol.events import ReadEvent, decode_entry
from memvouch_protocol.limits import EXPOSURE_WINDOW_MS, MAX_REVIEW_LOOKBACK
from memvouch_verifier.receipts import group_of


class Exposure:
    """One serves a whole listing, whose proposals look back over much the same entries."""

    def __init__(self, log: CheckedLog) -> None:
        self._log = log
        self._glance = cache(self._glance_at)

    def before(self, record: Record) -> tuple[list[Reading], int | None]:
        """Oldest first. If the search was cut short, also the earliest entry that it saw."""
        exposed, since = self._exposed(record)
        hows: dict[int, Literal["declared", "exposed"]] = {}
        hows.update((self._log.size_after(index) - 1, "exposed") for index in exposed)
        hows.update((self._log.size_after(index) - 1, "declared") for index in record.based_on)
        return [self._reading(index, hows[index], record) for index in sorted(hows)], since

    def _exposed(self, record: Record) -> tuple[list[int], int | None]:
        """Its author's reads in the same run, or for want of a run, shortly before."""
        run = record.parts[0].run
        found: list[int] = []
        since = max(0, record.start - MAX_REVIEW_LOOKBACK)
        for index in range(record.start - 1, since - 1, -1):
            time, reader, its_run = self._glance(index)
            if run is None and record.time - time > EXPOSURE_WINDOW_MS:
                return found, None
            if reader == record.author and run in (None, its_run):
                found.append(index)
        return found, since or None

    def _glance_at(self, index: int) -> tuple[int, str | None, bytes | None]:
        """Proved to be in the log, so no read can be hidden. Only a match needs its signature."""
        entry = decode_entry(self._log.included(index))
        reader = entry.event.author if isinstance(entry.event, ReadEvent) else None
        return entry.time, reader, entry.event.run

    def _reading(self, index: int, how: Literal["declared", "exposed"], record: Record) -> Reading:
        log, ids, outdated = self._log, [], []
        for part in group_of(index, log.entry(index)):
            event = log.entry(part).event
            for version in event.body.versions if isinstance(event, ReadEvent) else ():
                address = version.address()
                if version.entry is not None:
                    ids.append(public_id(log, log.held(address, version.entry)))
                then = log.current(address, record.start)
                if then is not None and then.version != version.entry:
                    outdated.append(public_id(log, then))
        return Reading(index, how, ids, outdated)

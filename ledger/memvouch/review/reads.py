"""What a proposal's author had read."""

from memvouch.lineage.graph import reads_behind
from memvouch.lineage.index import Links
from memvouch.lineage.results import How
from memvouch.log.checked import CheckedLog
from memvouch.memory.history import public_id
from memvouch.review.record import Record
from memvouch.review.results import Reading
from memvouch_protocol.events import ReadEvent
from memvouch_verifier.receipts import group_of


def reads_before(links: Links, record: Record) -> list[Reading]:
    log, parts = links.log, range(record.start, record.start + len(record.parts))
    hows = {log.size_after(index) - 1: how for index, how in reads_behind(links, parts).items()}
    return [_reading(log, index, how, record) for index, how in hows.items()]


def _reading(log: CheckedLog, index: int, how: How, record: Record) -> Reading:
    ids, outdated = [], []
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

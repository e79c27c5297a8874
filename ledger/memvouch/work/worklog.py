"""The worklog: a page for each day, with a section for each entry."""

import os
import time
from collections.abc import Iterable

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory import naming
from memvouch.memory.edits import Edit, new_layout, put
from memvouch.memory.places import ANYWHERE, Where, destination
from memvouch.memory.plans import Plan
from memvouch.results import Written
from memvouch.system import clock
from memvouch_protocol.blobs import Content
from memvouch_protocol.errors import Malformed

WORKLOG = "worklog"


def given_text(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise Malformed(f"{what} must be a string, not {type(text).__name__}.")
    if not text.strip():
        raise Malformed(f"{what} is empty.", "Give some text.")
    return text.strip()


def logging(
    handle: Handle,
    text: str,
    folder: str = WORKLOG,
    where: Where = ANYWHERE,
    carries: Iterable[Held] = (),
) -> Plan:
    """Each entry is a new memory, so writers never conflict, and `closes_into` accepts it."""
    # Indented, so that no line of one entry can pass for another entry.
    said = "\n  ".join(given_text(text, "The entry").splitlines())

    def plan(log: CheckedLog) -> tuple[Written, list[Edit]]:
        now = time.gmtime(clock.now() // 1000)
        section = f"{folder}/{time.strftime('%Y-%m-%d#%H%M%S', now)}-{os.urandom(3).hex()}"
        named = destination(handle, log, naming.name(log.ledger, section), where)
        line = f"- {time.strftime('%H:%M', now)} {handle.agent}: {said}"
        memory = Content(named.id, line, layout=new_layout(log, named))
        written = Written(named.id, log.size, "written", named.place.owner)
        return written, [put(named, memory, None, carries)]

    return plan

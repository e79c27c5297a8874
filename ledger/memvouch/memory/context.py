"""`context`: the one call at the start of work. One read covers all that the pack holds."""

from collections.abc import Iterator

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory import reading
from memvouch.memory.framing import DATA_NOTICE, framed
from memvouch.memory.places import ANYWHERE, is_active, owners
from memvouch.memory.recall import Search, find
from memvouch.results import Context
from memvouch_protocol.errors import Malformed
from memvouch_protocol.events import Read, Version, folder_address

BUDGET, BUDGET_WITH_TOPIC = 12_000, 24_000  # characters
_CANDIDATES = 40


def context(handle: Handle, topic: str | None, budget: int | None, *, peek: bool) -> Context:
    topic = topic if topic and topic.strip() else None
    budget = (BUDGET_WITH_TOPIC if topic else BUDGET) if budget is None else budget
    if type(budget) is not int or budget < 1:
        raise Malformed("The budget is a number of characters, from 1.")
    log = handle.log()
    spaces = owners(handle, ANYWHERE)
    parts = [f"# Memory of {handle.agent}", DATA_NOTICE]
    given: dict[Version, None] = {}
    for folder, rules in sorted(log.store.state.policy().folders.items()):
        if rules.context == "always":
            for heading, held, text in _section(log, folder, _all_in(log, spaces, folder)):
                parts += [*heading, text]
                given[held.as_version] = None
    if topic:
        matches = find(handle, log, Search(topic, _CANDIDATES))
        heading = ["## Relevant to the topic"]
        for _, held, text in _section(log, "", [held for held, _ in matches]):
            if held.as_version not in given and _length([*parts, *heading, text]) <= budget:
                parts, heading = [*parts, *heading, text], []
                given[held.as_version] = None
    entry = None if peek else reading.record(handle, log, Read(tuple(given)), log.size, topic)
    return Context("\n\n".join(parts) + "\n", entry)


def _all_in(log: CheckedLog, spaces: list[str | None], folder: str) -> list[Held]:
    found = (held for owner in spaces for held in log.everything(folder_address(owner, folder)))
    return sorted(filter(is_active, found), key=lambda held: held.version)


def _section(
    log: CheckedLog, name: str, versions: list[Held]
) -> Iterator[tuple[list[str], Held, str]]:
    heading = [f"## {name}"]
    for held in versions:
        if blob := log.blob_if_there(held):
            yield heading, held, framed(reading.memory_of(log, held, blob.memory))
            heading = []


def _length(parts: list[str]) -> int:
    return sum(len(part) + 2 for part in parts) - 1

"""`profile`: what one person has written or said, word for word. Nothing is inferred."""

from memvouch.context.layout import Layout, Section
from memvouch.context.pack import BUDGET_WITH_TOPIC
from memvouch.context.shelves import Item, Shelves
from memvouch.handle import Handle
from memvouch.identity.names import agent_name
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory.framing import DATA_NOTICE
from memvouch.results import Context
from memvouch.search.rows import Row
from memvouch_protocol.events import Version
from memvouch_protocol.limits import MAX_PROFILE_SECTION

# As an assistant's hook saves what its user typed.
_CONVERSATION, _USER = "conversation", "user"


def profile(handle: Handle, owner: str | None, budget: int | None, *, peek: bool) -> Context:
    log = handle.log()
    name = handle.person if owner is None else agent_name(owner)
    handle.enrolled(name)
    shelves = Shelves(handle, log)
    opening = f"# In the words of `{name}`\n\n{DATA_NOTICE}"
    layout = Layout(opening, "", BUDGET_WITH_TOPIC if budget is None else budget)

    def alive(rows: list[Row]) -> list[Item]:
        return [item for item in shelves.items(rows) if not shelves.has_expired(item.memory)]

    def written(space: str | None) -> list[Item]:
        items = alive(shelves.written_by(name, MAX_PROFILE_SECTION, space))
        return [i for i in items if i.memory.folder != _CONVERSATION and _wrote(log, name, i.held)]

    if name in shelves.spaces:
        turns = alive(shelves.newest([_CONVERSATION], 2 * MAX_PROFILE_SECTION, [name]))
        said = [item for item in turns if item.memory.title == _USER][:MAX_PROFILE_SECTION]
        layout.add(Section("Written in private", written(name), 0.5, True))
        layout.add(Section("Said to an assistant", said, 0.25, True))
    layout.add(Section("Written for all", written(None), 0.24, True))
    return layout.finish(handle, log, None, peek=peek, explain=False)


def _wrote(log: CheckedLog, name: str, held: Held) -> bool:
    """Restoring, renaming or adding to another's text does not make it one's own."""
    waiting, seen = [held], set[Version]()
    while waiting:
        origin = log.origin(waiting.pop())
        if log.authors(origin)[0] != name:
            return False
        earlier = {*origin.change.carries} - seen
        seen |= earlier
        waiting += [log.held(one.address(), one.entry) for one in earlier if one.entry is not None]
    return True

"""`context`: the one call at the start of work."""

from memvouch.context.choosing import FOR_SUBAGENTS, Chooser
from memvouch.context.layout import Layout
from memvouch.handle import Handle
from memvouch.memory.framing import DATA_NOTICE
from memvouch.memory.reading import checked_query
from memvouch.results import Context
from memvouch_protocol.errors import NotFound

BUDGET, BUDGET_WITH_TOPIC = 12_000, 24_000  # characters

# Every prompt pays for these words.
KEEPING = (
    "`recall` before you ask. `remember` one fact at a time, with its source and no secrets. "
    "Reuse an id to correct it, and `forget` what is no longer true."
)


def context(
    handle: Handle,
    topic: str | None,
    budget: int | None,
    *,
    subagent: bool,
    explain: bool,
    peek: bool,
) -> Context:
    is_blank = topic is None or (isinstance(topic, str) and not topic.strip())
    topic = None if is_blank or subagent else checked_query(topic or "")
    if budget is None:
        budget = BUDGET_WITH_TOPIC if topic else BUDGET
    log, closing = handle.log(), "" if subagent else f"## Keeping memory\n\n{KEEPING}"
    layout = Layout(f"# Memory\n\n{_who(handle)} {DATA_NOTICE}", closing, budget)
    choose = Chooser(handle, log, layout)
    sections = [*map(choose.fixed, FOR_SUBAGENTS if subagent else choose.always)]
    if not subagent:
        # They choose in one order and are shown in another, so that a match is shown as one.
        branch, relevant = choose.branch(), choose.relevant(topic)
        sections += choose.granted(), choose.summaries(), branch, relevant
        sections += choose.recent(), choose.useful()
    for section in sections:
        layout.add(section)
    return layout.finish(handle, log, topic, peek=peek, explain=explain)


def _who(handle: Handle) -> str:
    try:
        agent, person = handle.agent, handle.person
    except NotFound:  # with no keys one can still peek at what is shared
        return "You are a visitor."
    role = handle.enrolled(agent).enrolment.role
    return f"You are `{agent}` (role: {role}){f', working for `{person}`' * (person != agent)}."

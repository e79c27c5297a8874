"""`remember`, `forget` and `feedback`, and `proposals` for the writes that wait for review."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal

from msgspec import Struct

from memvouch import Client, MemvouchError
from memvouch.memory.framing import DATA_NOTICE, day, defused, frame
from memvouch.results import Written
from memvouch.review.results import Proposal, Standing
from memvouch_protocol.limits import MAX_TOOL_RESULTS
from memvouch_server.mcp.tool import Id, Owner, Reply, about, tool

_MOST_NAMED = 3  # of the similar memories, and of the ids in a proposal

BasedOn = Annotated[
    Sequence[int], about("Entry numbers of the reads that this rests on. Some folders need one.")
]


class Likeness(Struct, frozen=True):
    id: str
    differs: bool  # in a negation or a number


class Outcome(Reply, frozen=True, kw_only=True):
    id: str
    entry: int
    result: Literal["written", "unchanged", "proposed"]
    similar: Sequence[Likeness] = ()

    def details(self) -> list[str]:
        return []


class Fate(Struct, frozen=True):
    number: int
    status: Standing
    text: str


class Proposals(Reply, frozen=True, kw_only=True):
    proposals: list[Fate]

    def details(self) -> list[str]:
        return [proposal.text for proposal in self.proposals]


@tool("Store a memory", effect="writes")
def remember(
    client: Client,
    text: Annotated[str, about("One fact, worded so that it makes sense alone.")],
    id: Annotated[
        str | None, about("folder/name. An existing id is replaced. If left out, one is made.")
    ] = None,
    folder: Annotated[
        str | None,
        about("facts (the default), decisions, conventions, pitfalls, lessons, preferences, ..."),
    ] = None,
    title: str | None = None,
    tags: list[str] | None = None,
    sources: Annotated[
        list[str] | None, about("Where it can be checked, as type:ref, such as file:src/app.py.")
    ] = None,
    private: Annotated[bool, about("Keep it out of the shared memory.")] = False,
    append: Annotated[bool, about("Add to the text of id, instead of replacing it.")] = False,
    if_version: Annotated[
        int | None, about("Refuse unless id is still at this version; 0 means absent.")
    ] = None,
    based_on: BasedOn = (),
    owner: Owner = None,
) -> Outcome:
    """Store something that later sessions and other agents should know: a decision, a preference,
    a lesson, a fact that took work to find. One fact per call, and never a secret. To correct a
    memory, give its id.
    """
    written = client.remember(
        text,
        id=id,
        folder=folder,
        title=title,
        tags=tags,
        sources=sources,
        private=private or None,  # false is only the default, and must not publish what is private
        append=append,
        if_version=if_version if id else if_version or None,
        based_on=based_on,
        owner=owner,
    )
    similar = []
    if written.result != "unchanged" and not append:
        with suppress(MemvouchError):  # the write stands, whatever becomes of this advice
            near = client.similar(text, but=written.id)
            similar = [Likeness(one.id, one.differs) for one in near[:_MOST_NAMED]]
    return outcome_of(written, "Remembered", "already says so", similar)


@tool("Forget a memory", effect="removes")
def forget(client: Client, id: Id, based_on: BasedOn = (), owner: Owner = None) -> Outcome:
    """Take a wrong or outdated memory out of use. Its history is kept, and the user can restore
    it. To correct one instead, call remember with its id.
    """
    written = client.forget(id, based_on=based_on, owner=owner)
    return outcome_of(written, "Forgot", "is already forgotten")


class Voted(Reply, frozen=True, kw_only=True):
    id: str
    entry: int | None

    def details(self) -> list[str]:
        return []


@tool("Rate a memory", effect="writes")
def feedback(
    client: Client, id: Id, vote: Literal["useful", "useless", "undo"], owner: Owner = None
) -> Voted:
    """Say whether a memory helped, so that later searches rank it higher or lower. Your latest
    vote on it counts.
    """
    worth = client.feedback(id, None if vote == "undo" else vote, owner=owner)
    note = f"{_quoted(worth.id)} now has weight {worth.weight:.2f} (entry {worth.entry})."
    return Voted(note=note, id=worth.id, entry=worth.entry)


def outcome_of(
    written: Written, done: str, needless: str, similar: Sequence[Likeness] = ()
) -> Outcome:
    name, entry = _quoted(written.id), written.entry
    privately = f", private to {written.owner}" if written.owner else ""
    said = {
        "written": f"{done} {name}{privately} (entry {entry}).",
        "unchanged": f"{name} {needless}. Nothing changed.",
        "proposed": (
            f"Not in effect yet: this change to {name} waits for review as proposal {entry}. "
            f"Do not send it again. Tell the user, who can see it with `memvouch review {entry}`. "
            f"Later, proposals(number={entry}) gives the outcome."
        ),
    }
    note = " ".join([said[written.result], *map(_likeness, similar)])
    return Outcome(
        note=note, id=written.id, entry=entry, result=written.result, similar=similar or ()
    )


def _likeness(other: Likeness) -> str:
    if other.differs:
        return f"It may contradict {_quoted(other.id)}: get that, and forget whichever is wrong."
    return f"It nearly repeats {_quoted(other.id)}: get that, and forget one if they say the same."


def _quoted(memory_id: str) -> str:
    """Another agent may have chosen it."""
    return '"' + defused(memory_id).replace('"', '\\"') + '"'


@tool("Check on proposals")
def proposals(
    client: Client,
    number: Annotated[int | None, about("One proposal. If left out, your latest ones.")] = None,
) -> Proposals:
    """See whether your writes that waited for review were approved or rejected, and why."""
    found = [client.review.get(number)] if number else client.review.list(mine=True, closed=True)
    shown = found[::-1][:MAX_TOOL_RESULTS]
    note = f"{len(shown)} of {len(found)}, newest first." if found else "You have proposed nothing."
    if any(proposal.reason for proposal in shown):
        note += f" {DATA_NOTICE}"
    rows = [Fate(one.entry, one.status, _standing(one)) for one in shown]
    return Proposals(note=note, proposals=rows)


def _standing(proposal: Proposal) -> str:
    named = [f"{change.action} {_quoted(change.id)}" for change in proposal.changes[:_MOST_NAMED]]
    named += ["..."] * (len(proposal.changes) > _MOST_NAMED)
    waits = f"waits for review until {day(proposal.expires)}"
    if proposal.obstacle:
        waits += ", but cannot be approved as it stands: get the memory and make the change again"
    said = {
        "open": waits,
        "approved": f"was approved by {proposal.closed_by}, and took effect",
        "rejected": f"was rejected by {proposal.closed_by}",
        "withdrawn": "was withdrawn",
        "expired": "expired with no decision",
    }
    text = f"Proposal {proposal.entry} ({', '.join(named)}) {said[proposal.status]}."
    if proposal.reason:
        text += f" The reason:\n{frame(proposal.reason, {'author': proposal.closed_by})}"
    return text

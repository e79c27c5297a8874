"""`review`, `approve`, `reject` and `rebase`."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from memvouch import Conflict, Denied, Malformed, Unsafe
from memvouch_cli.call import Call, Reply
from memvouch_cli.commands.policy import is_attended, tell
from memvouch_cli.declare import command
from memvouch_cli.lines import (
    Line,
    bad,
    counted,
    diff_lines,
    faint,
    good,
    in_entry,
    lines_of,
    moment,
    named,
    strong,
    wary,
)

if TYPE_CHECKING:
    from memvouch.review.results import Decision, Proposal, ProposedChange

_EXPOSED_SHOWN = 5  # in a list; `review N` shows them all
_NOT_PLAIN = re.compile(r"[^\t\n -~]")
_BLANK = re.compile("[\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0e\uffa0\U000e0100-\U000e01ef]")


def _which_proposal(function: Callable[..., Reply]) -> Callable[..., Any]:
    latest = click.option("--latest", is_flag=True, help="The newest open proposal, in place of N.")
    return click.argument("index", metavar="[N]", type=int, required=False)(latest(function))


@command("memvouch review", "memvouch review --agent operator", "memvouch review 12")
@click.argument("index", metavar="[N]", type=int, required=False)
@click.option("--mine", is_flag=True, help="Only this agent's own.")
@click.option("--all", "closed", is_flag=True, help="Closed and expired ones too.")
@click.option("--list", "only_list", is_flag=True, help="Ask nothing, even in a terminal.")
def review(call: Call, index: int | None, mine: bool, closed: bool, only_list: bool) -> Reply:
    """Show the proposals that wait, or what became of proposal N.

    In a terminal, the operator or a reviewer is asked about each in turn.
    """
    queue = call.client.review
    if index is not None:
        proposal = queue.get(index)
        return Reply({"proposals": [proposal]}, _shown(proposal, in_full=True))
    proposals = queue.list(mine=mine, closed=closed)
    only_list = only_list or mine or closed or call.terminal.json
    if proposals and not only_list and is_attended() and queue.may_decide():
        _work_through(call, [proposal.entry for proposal in proposals])
        return Reply(lines=[faint(f"{counted(len(queue.list()), 'open proposal')} left.")])
    return Reply({"proposals": proposals}, _listing(proposals, closed))


@command("memvouch approve 12 --agent operator")
@_which_proposal
def approve(call: Call, index: int | None, latest: bool) -> Reply:
    """Let a proposal land, exactly as it was made.

    It needs the operator or a reviewer, named with --agent.
    """
    _require_one(index, latest)
    return _reply(call.client.review.approve(index if index is not None else "latest"))


@command("memvouch reject 12 --reason 'We ship on Fridays too.' --agent operator")
@_which_proposal
@click.option("--reason", metavar="TEXT", help="Why. Every agent can read it.")
def reject(call: Call, index: int | None, latest: bool, reason: str | None) -> Reply:
    """Turn a proposal down, or withdraw your own."""
    _require_one(index, latest)
    return _reply(call.client.review.reject(index if index is not None else "latest", reason))


@command("memvouch rebase 12")
@_which_proposal
@click.option(
    "--based-on", type=int, multiple=True, metavar="N", help="A new read that it rests on."
)
def rebase(call: Call, index: int | None, latest: bool, based_on: Sequence[int]) -> Reply:
    """Make a proposal anew, on the memories as they are now.

    What has changed in its targets is merged in. The old proposal is withdrawn.
    """
    _require_one(index, latest)
    return _reply(call.client.review.rebase(index if index is not None else "latest", based_on))


def _require_one(index: int | None, latest: bool) -> None:
    if latest == (index is not None):
        click.get_current_context().fail("Give either a proposal's number or --latest.")


def _reply(decision: "Decision") -> Reply:
    clashes: list[Line] = [
        [wary("It would override a later change to "), named(_visible(memory_id))]
        for memory_id in decision.clashes
    ]
    return Reply(decision, [_outcome(decision), *clashes])


def _outcome(decision: "Decision") -> Line:
    which = f"proposal {decision.proposal}"
    if decision.result == "proposed":
        return [good("Rebased "), which, ". It now waits as ", strong(f"proposal {decision.entry}")]
    if decision.result == "unchanged":
        return [f"Withdrew {which}: the memories already say so", in_entry(decision.entry)]
    verb = {"approved": "Approved ", "rejected": "Rejected ", "withdrawn": "Withdrew "}
    ids = named(_visible(", ".join(decision.ids)))
    return [good(verb[decision.result]), f"{which}: ", ids, in_entry(decision.entry)]


def _work_through(call: Call, indexes: Sequence[int]) -> None:
    call.client.review.unlock()
    for index in indexes:
        proposal = call.client.review.get(index)  # the last decision may have changed it
        if proposal.status == "open":
            tell([*_shown(proposal, in_full=True), ""])
            if not _settle(call, proposal):
                return


def _settle(call: Call, proposal: "Proposal") -> bool:
    """Ask until there is an answer that holds. False is the wish to stop."""
    queue = call.client.review
    choices = ["approve"] * proposal.applies + ["reject", "skip", "quit"]
    question = ", ".join(f"[{choice[0]}]{choice[1:]}" for choice in choices)
    answers = {typed: choice for choice in choices for typed in (choice, choice[0])}
    while True:
        answer = answers.get(click.prompt(question, "skip", err=True).strip().lower())
        try:
            if answer == "approve":
                tell([_outcome(queue.approve(proposal.entry)), ""])
            elif answer == "reject":
                reason = click.prompt("Reason", "", show_default=False, err=True)
                tell([_outcome(queue.reject(proposal.entry, reason)), ""])
        except (Conflict, Denied, Malformed, Unsafe) as error:
            call.terminal.error(error)
        else:
            if answer is not None:
                return answer != "quit"


def _listing(proposals: Sequence["Proposal"], closed: bool) -> Iterator[Line]:
    for proposal in proposals:
        yield from _shown(proposal, in_full=False)
        yield ""
    yield faint(f"{counted(len(proposals), 'proposal' if closed else 'open proposal')}.")


def _shown(proposal: "Proposal", *, in_full: bool) -> Iterator[Line]:
    """Every line that holds an author's text is indented, so none passes for one of ours."""
    yield [strong(f"Proposal {proposal.entry}"), f" by {proposal.author}, {moment(proposal.time)}"]
    for change in proposal.changes:
        yield from _change(change)
    exposed = [read for read in proposal.reads if read.how == "exposed"]
    left_out = {read.entry for read in ([] if in_full else exposed[:-_EXPOSED_SHOWN])}
    for read in proposal.reads:
        if read.entry not in left_out:
            label = "based on" if read.how == "declared" else "had also read"
            ids = _visible(", ".join(read.ids)) or "nothing found"
            yield [faint(f"  {label}: "), ids, in_entry(read.entry)]
            if read.outdated:
                yield [wary("    already out of date: "), _visible(", ".join(read.outdated))]
    if left_out:
        yield faint(f"  and {counted(len(left_out), 'earlier read')}")
    yield from _standing(proposal)


def _change(change: "ProposedChange") -> Iterator[Line]:
    locked = " (locked)" if change.locked and change.action != "lock" else ""
    yield [f"  {change.action} ", named(_visible(change.id)), faint(locked)]
    if change.erased is not None:
        yield faint(f"  Its text was erased in entry {change.erased}.")
    elif change.quarantined:
        yield faint("  The memory is quarantined, so no text is shown.")
    yield from diff_lines(_visible(change.diff), "    ")
    if change.sources:
        yield [faint("  sources: "), _visible(", ".join(change.sources))]
    for found in change.findings:
        what = f"{found.kind.replace('_', ' ')} ({found.severity})"
        yield [wary(f"  scanner: {what}"), f", {found.field} line {found.line}: {found.excerpt}"]


def _standing(proposal: "Proposal") -> Iterator[Line]:
    if proposal.closed_in is not None:
        closed = strong(proposal.status.capitalize())
        yield [closed, f", by {proposal.closed_by}", in_entry(proposal.closed_in)]
        yield from lines_of(_visible(proposal.reason), "    ") if proposal.reason else ()
    elif proposal.applies:
        yield [good("Open"), f" until {moment(proposal.expires)}, and it applies."]
    else:
        until = f"Open until {moment(proposal.expires)}, but it"
        yield bad(f"{until if proposal.status == 'open' else 'It'} cannot be approved:")
        yield f"  {_visible(proposal.obstacle or '')}"


def _visible(text: str) -> str:
    """A model reads characters that a terminal does not show, so a reviewer must see them."""

    def spelled(found: re.Match[str]) -> str:
        shows = found[0].isprintable() and not _BLANK.match(found[0])
        return found[0] if shows else ascii(found[0])[1:-1]

    return _NOT_PLAIN.sub(spelled, text)

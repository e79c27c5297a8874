"""Showing the policy, and changing it."""

from typing import Literal

from msgspec import Struct

from memvouch.git.ignore import write_ignore_rules
from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog
from memvouch.log.signing import Statement
from memvouch.log.store import REPLAY_HINT
from memvouch.notices import notify
from memvouch.policy.document import difference, render
from memvouch.policy.reader import parse
from memvouch_protocol.errors import Conflict, Denied, MemvouchError, Tampered
from memvouch_protocol.events import OPERATOR, GenesisEvent, PolicyEvent
from memvouch_protocol.policy import Policy
from memvouch_protocol.state import AGENT_PREFIX, POLICY_KEY, PolicyRow


class PolicyDocument(Struct, frozen=True):
    text: str  # TOML
    policy: Policy
    entry: int  # that set it


class PolicyChange(Struct, frozen=True):
    result: Literal["set", "unchanged", "planned"]
    diff: str
    entry: int  # that set the policy which is now in force


class PolicyEditor:
    """`client.policy`."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def show(self) -> PolicyDocument:
        policy, entry = _in_force(self._handle)[1:]
        return PolicyDocument(render(policy), policy, entry)

    def unlock(self) -> None:
        """Have the operator's key at hand, or raise."""
        if self._handle.named_agent != OPERATOR:
            raise Denied("Only the operator may set the policy.", "Pass --agent operator.")
        self._handle.author()

    def set(
        self, text: str, *, dry_run: bool = False, if_version: int | None = None
    ) -> PolicyChange:
        """Replace the whole policy with a TOML document. Anyone may make a dry run.

        `if_version` refuses it unless the policy in force is the one that this entry set.
        """
        handle = self._handle
        agents = handle.log().store.rows(AGENT_PREFIX)
        new = parse(text, {key.removeprefix(AGENT_PREFIX).decode() for key, _ in agents})
        if not dry_run:
            self.unlock()
        log, old, entry = _in_force(handle)
        if if_version not in (None, entry):
            raise Conflict(
                f"The policy was changed meanwhile, in entry {entry}.",
                "Compare yours with `memvouch policy show`, then set it again.",
            )
        if new == old:
            return PolicyChange("unchanged", "", entry)
        if not dry_run:
            entry = handle.append(log, [Statement(new)])[0]
            try:
                write_ignore_rules(handle.location, new)
            except MemvouchError as error:  # the entry stands, so this must not read as a refusal
                notify(f"The policy is set, but git's ignore rules are not. {error.message}")
        return PolicyChange("planned" if dry_run else "set", difference(old, new), entry)


def _in_force(handle: Handle) -> tuple[CheckedLog, Policy, int]:
    """Read from its signed entry, since the operator is about to sign what is made from it."""
    handle.catch_up()
    row = handle.store.state.row(POLICY_KEY)
    log = handle.log()  # taken second, so that it holds the row's entry
    if isinstance(row, PolicyRow):
        event = log.entry(row.entry).event
        signed = event.body.policy if isinstance(event, GenesisEvent) else event.body
        if isinstance(event, GenesisEvent | PolicyEvent) and signed == row.policy:
            return log, row.policy, row.entry
    raise Tampered("The state table does not hold the policy that was signed.", REPLAY_HINT)

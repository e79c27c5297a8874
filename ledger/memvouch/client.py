"""The client: the public face of an open ledger. Each method hands over to one function.

Modules that the everyday calls do not need are imported late: agents start the CLI very often.
"""

import builtins
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from memvouch import results
from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.identity.keyfiles import Passphrase
from memvouch.location import locate
from memvouch.memory import lifecycle, reading
from memvouch.memory.basis import Reads
from memvouch.memory.batch import Batch
from memvouch.memory.moments import Moment
from memvouch.memory.places import Where
from memvouch.memory.plans import Plan, carry_out
from memvouch_protocol.errors import Untrusted
from memvouch_protocol.receipts import Receipt
from memvouch_verifier.trust import parse_ledger_id

if TYPE_CHECKING:
    from memvouch.admin.agents import Agents
    from memvouch.admin.backups import Backups
    from memvouch.admin.grants import Grants
    from memvouch.admin.keys import Keys
    from memvouch.admin.tokens import Tokens
    from memvouch.bench.labelled import Labelled
    from memvouch.bench.results import Benched
    from memvouch.importers.dump import Dumped
    from memvouch.lineage.results import Reader, Rollback, Taint, Why
    from memvouch.memory.feedback import Vote, Worth
    from memvouch.memory.grep import Grepped
    from memvouch.memory.scanning import Scanned
    from memvouch.memory.similar import Similar
    from memvouch.policy.editing import PolicyEditor
    from memvouch.review.queue import Review
    from memvouch.semantic.embedder import Embedder
    from memvouch.sync.results import Synced
    from memvouch.tidying.reports import Capacity, Rule
    from memvouch.tidying.results import Maintained
    from memvouch.work.now import Now
    from memvouch_verifier.follower import Audit, Progress

StrPath = str | os.PathLike[str]


def open(
    ledger: StrPath | None = None,
    *,
    agent: str | None = None,
    run: str | None = None,
    passphrase: Passphrase = None,
    home: StrPath | None = None,
    trust: str | None = None,
    token: str | None = None,
    embedder: "Embedder | None" = None,
) -> "Client":
    """Open a ledger as one agent. What is not given comes from the `MEMVOUCH_*` variables.

    Without a `run` label the client is a run of its own; with `run=""` it is in none.
    `ledger` may be a server's URL. Unless this home knows that ledger, `trust` must give its id.
    With an `embedder`, recall goes by meaning too.
    """
    if embedder is not None:
        from memvouch.semantic.embedder import require_embedder

        require_embedder(embedder)
    own_home = Home(home)
    agent = agent or os.environ.get("MEMVOUCH_AGENT")
    run = (os.environ.get("MEMVOUCH_RUN") or None) if run is None else run
    trust = trust or os.environ.get("MEMVOUCH_TRUST")
    handle = Handle(locate(ledger, own_home, trust, token), own_home, agent, run, passphrase)
    if trust and handle.ledger != parse_ledger_id(trust):
        handle.close(refresh=False)
        raise Untrusted(f"The ledger there is {handle.ledger}, not the trusted one.", "Check both.")
    handle.embedder = embedder
    return Client(handle)


class Client:
    """An open ledger. Threads may share it. Close it, or use it in a `with` block."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Bring the Markdown files up to date, and let go of the ledger."""
        self._handle.close()

    @property
    def ledger_id(self) -> str:
        """The one thing that a verifier must know beforehand."""
        return self._handle.ledger

    @property
    def run(self) -> str | None:
        """This client's run, as the log shows it."""
        return self._handle.run.hex() if self._handle.run else None

    def in_run(self, label: str | None = None) -> "Client":
        """This agent in another run, as `open` takes it. It costs little, and needs no closing."""
        return Client(self._handle.in_run(label))

    # Memories

    def remember(
        self,
        text: str,
        *,
        id: str | None = None,
        folder: str | None = None,
        branch: bool = False,
        private: bool | None = None,
        owner: str | None = None,
        title: str | None = None,
        tags: Iterable[str] | None = None,
        sources: Iterable[str] | None = None,
        confidence: float | None = None,
        weight: float | None = None,
        metadata: Mapping[str, Any] | None = None,
        append: bool = False,
        based_on: Reads = (),
        strict: bool = False,
        if_version: int | None = None,
    ) -> results.Written:
        """Store a memory. On return it is durable.

        Replacing one keeps the fields that are not given, but for the old text's sources.
        `based_on` names the reads that it rests on; with `strict`, it is refused if anything
        they returned has changed. `if_version` refuses it unless the memory is at that version,
        where 0 stands for absent.

        It is private if `private` or an `owner` says so, if its folder is, or if it replaces one
        of the agent's own private memories. With `branch` it is a note of the current git branch.
        If it needs review, its `result` is "proposed".
        """
        batch = self.batch().remember(
            text,
            id=id,
            folder=folder,
            branch=branch,
            private=private,
            owner=owner,
            title=title,
            tags=tags,
            sources=sources,
            confidence=confidence,
            weight=weight,
            metadata=metadata,
            append=append,
            if_version=if_version,
        )
        return batch.commit(based_on=based_on, strict=strict)[0]

    def batch(self) -> Batch:
        """Collect several changes, then `commit` them as one write."""
        return Batch(self._handle)

    def _write(self, plan: Plan, based_on: Reads = ()) -> results.Written:
        return carry_out(self._handle, [plan], based_on)[0]

    # These look in the agent's own private space, then the shared one, then those granted to it.
    # `owner` names one private space, and `private` keeps to the private ones or the shared one.

    def get(
        self,
        id: str,
        *,
        at: Moment | None = None,
        peek: bool = False,
        challenge: str | None = None,
        owner: str | None = None,
        private: bool | None = None,
    ) -> results.Got:
        """One memory, now or `at` an entry or a time. The read is logged unless you `peek`."""
        return reading.get(
            self._handle, id, Where(owner, private), at=at, peek=peek, challenge=challenge
        )

    def recall(
        self,
        query: str,
        *,
        k: int = 10,
        folder: str | None = None,
        tags: Iterable[str] = (),
        author: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        at: Moment | None = None,
        archived: bool = False,
        explain: bool = False,
        foreign: bool = True,
        peek: bool = False,
        challenge: str | None = None,
        owner: str | None = None,
        private: bool | None = None,
    ) -> results.Recalled:
        """The `k` memories that best match. The read is logged unless you `peek`.

        `since` and `until` are about when they were written. Those that are `archived` come last,
        and then any from the user's own ledger, unless `foreign` is false.
        """
        from memvouch.memory.recall import Search, recall

        where = Where(owner, private)
        search = Search(query, k, where, folder, tags, author, since, until, at, archived, explain)
        return recall(self._handle, search, peek=peek, challenge=challenge, foreign=foreign)

    def grep(
        self,
        text: str,
        *,
        k: int = 50,
        folder: str | None = None,
        tags: Iterable[str] = (),
        author: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        peek: bool = False,
        challenge: str | None = None,
        owner: str | None = None,
        private: bool | None = None,
    ) -> "Grepped":
        """The lines that hold this text, in up to `k` memories. It is a read, as a recall is."""
        from memvouch.memory.grep import grep
        from memvouch.memory.recall import Search

        search = Search(text, k, Where(owner, private), folder, tags, author, since, until)
        return grep(self._handle, search, peek=peek, challenge=challenge)

    def feedback(
        self, id: str, vote: "Vote", *, owner: str | None = None, private: bool | None = None
    ) -> "Worth":
        """Say that a memory was "useful" or "useless", or with None take that back."""
        from memvouch.memory.feedback import feedback

        return feedback(self._handle, id, vote, Where(owner, private))

    def explain(self, id: str, *, owner: str | None = None, private: bool | None = None) -> "Worth":
        """The part of a memory's score that no query changes."""
        from memvouch.memory.feedback import explain

        return explain(self._handle, id, Where(owner, private))

    def context(
        self,
        topic: str | None = None,
        *,
        budget: int | None = None,
        subagent: bool = False,
        explain: bool = False,
        peek: bool = False,
    ) -> results.Context:
        """What an agent should know as it starts work, as Markdown of about `budget` characters."""
        from memvouch.context.pack import context

        return context(self._handle, topic, budget, subagent=subagent, explain=explain, peek=peek)

    def unsaved(self, text: str, *, progress: "Progress | None" = None) -> results.Unsaved:
        """What a text says that no memory does: ask before compacting it. No read is logged."""
        from memvouch.context.unsaved import unsaved

        return unsaved(self._handle, text, progress)

    def profile(
        self, owner: str | None = None, *, budget: int | None = None, peek: bool = False
    ) -> results.Context:
        """What a person has written or said, word for word. By default, this agent's person."""
        from memvouch.context.profile import profile

        return profile(self._handle, owner, budget, peek=peek)

    def list(
        self,
        folder: str | None = None,
        *,
        forgotten: bool = False,
        at: Moment | None = None,
        owner: str | None = None,
        private: bool | None = None,
    ) -> builtins.list[results.Summary]:
        """The active memories, or the forgotten ones, without their text."""
        where = Where(owner, private)
        return reading.list_memories(self._handle, folder, where, forgotten=forgotten, at=at)

    def forget(
        self,
        id: str,
        *,
        based_on: Reads = (),
        owner: str | None = None,
        private: bool | None = None,
    ) -> results.Written:
        """Take a memory out of use. Its history stays, and `restore` brings it back."""
        return self._write(lifecycle.forgetting(self._handle, id, Where(owner, private)), based_on)

    def restore(
        self,
        id: str,
        *,
        version: int | None = None,
        based_on: Reads = (),
        owner: str | None = None,
        private: bool | None = None,
    ) -> results.Written:
        """Bring back a forgotten memory, or an earlier version of any."""
        return self._write(
            lifecycle.restoring(self._handle, id, version, Where(owner, private)), based_on
        )

    def rename(
        self,
        id: str,
        new_id: str,
        *,
        based_on: Reads = (),
        owner: str | None = None,
        private: bool | None = None,
    ) -> results.Written:
        """Move a memory to another id. Its history follows it."""
        return self._write(
            lifecycle.renaming(self._handle, id, new_id, Where(owner, private)), based_on
        )

    def lock(
        self,
        id: str,
        locked: bool = True,
        *,
        based_on: Reads = (),
        owner: str | None = None,
        private: bool | None = None,
    ) -> results.Written:
        """Make every change to a memory need review, or no longer. So does this one."""
        return self._write(
            lifecycle.locking(self._handle, id, Where(owner, private), locked), based_on
        )

    def quarantine(
        self, id: str, *, owner: str | None = None, private: bool | None = None
    ) -> results.Written:
        """Hide a memory from all reads until it is restored. For a moderator or the operator."""
        written = self._write(lifecycle.quarantining(self._handle, id, Where(owner, private)))
        lifecycle.warn_of_hand_edits(self._handle, [written.id] * (written.owner is None))
        return written

    def erase(
        self, id: str, *, apply: bool = False, owner: str | None = None, private: bool | None = None
    ) -> results.Erasure:
        """Do away with the text of every version, for good. Without `apply`, only say what goes.

        An owner erases in its own space. Anywhere else, the operator signs.
        """
        from memvouch.memory.erase import erase

        return erase(self._handle, id, Where(owner, private), apply=apply)

    def import_files(
        self,
        *paths: StrPath,
        into: str | None = None,
        private: bool | None = None,
        progress: "Progress | None" = None,
    ) -> results.Imported:
        """Take in Markdown files, folders of them, and JSON lines."""
        from memvouch.importers.run import import_paths

        given = [Path(path) for path in paths]
        return import_paths(self._handle, given, into, Where(None, private), progress)

    def dump(self, file: StrPath) -> "Dumped":
        """Write the active shared memories to a new .jsonl file that `import_files` reads."""
        from memvouch.importers.dump import dump

        return dump(self._handle, file)

    def sync(
        self,
        *,
        apply: bool = False,
        forget_missing: bool = False,
        progress: "Progress | None" = None,
    ) -> "Synced":
        """Turn hand edits of the Markdown files into signed changes. Without `apply`, show them.

        A file that is gone is written again, unless `forget_missing` takes that as a deletion.
        """
        from memvouch.sync.run import sync

        return sync(self._handle, apply=apply, forget_missing=forget_missing, progress=progress)

    def similar(self, text: str, *, but: str | None = None) -> "builtins.list[Similar]":
        """The memories that say nearly the same, other than the id `but`. No read is logged."""
        from memvouch.memory.similar import near_duplicates

        return near_duplicates(self._handle, text, but=but)

    def scan(self, *, progress: "Progress | None" = None) -> "Scanned":
        """Look for secrets, personal data and planted instructions in the active memories."""
        from memvouch.memory.scanning import scan_ledger

        return scan_ledger(self._handle, progress)

    def bench(
        self,
        file: "StrPath | Labelled | None" = None,
        *,
        k: int = 10,
        sample: int | None = None,
        seed: int = 0,
        gate: Mapping[str, float] | None = None,
        ablate: bool = False,
        timing: bool = False,
        progress: "Progress | None" = None,
    ) -> "Benched":
        """Measure recall on a labelled set, or else on a sample of the memories. It only peeks.

        `gate` gives the least mean of some metrics. Those that fall short are in `below_gate`.
        """
        from memvouch.bench.run import Trial, bench

        trial = Trial(k, sample, seed, gate or {}, ablate, timing, progress)
        return bench(self._handle, file, trial)

    def maintain(
        self,
        *,
        apply: bool = False,
        merge: tuple[str, str] | None = None,
        private: bool | None = None,
    ) -> "Maintained":
        """Plan to expire, archive and merge memories and, with `apply`, do it.

        With `merge`, only the second of those two ids is merged into the first.
        """
        from memvouch.tidying.maintain import maintain

        return maintain(self._handle, merge, private, apply=apply)

    def capacity(self, *, private: bool | None = None) -> "Capacity":
        """How much memory there is, and what is used least and most."""
        from memvouch.tidying.reports import capacity

        return capacity(self._handle, private)

    def suggested_rules(self, *, private: bool | None = None) -> "builtins.list[Rule]":
        """The pitfalls that have come up three times."""
        from memvouch.tidying.reports import suggested_rules

        return suggested_rules(self._handle, private)

    def promote(
        self,
        id: str,
        *,
        to: str | None = None,
        owner: str | None = None,
        private: bool | None = None,
    ) -> results.Written:
        """Move a memory that would expire to a lasting folder: by default, `facts`."""
        from memvouch.tidying.promote import promoting

        return self._write(promoting(self._handle, id, to, Where(owner, private)))

    # Work in flight

    @property
    def now(self) -> "Now":
        from memvouch.work.now import Now

        return Now(self._handle)

    def worklog(self, text: str, *, based_on: Reads = ()) -> results.Written:
        """Add a timed entry to today's worklog. A correction is another entry."""
        from memvouch.work.worklog import logging

        return self._write(logging(self._handle, text), based_on)

    # Looking back

    def history(
        self, id: str, *, owner: str | None = None, private: bool | None = None
    ) -> builtins.list[results.Revision]:
        """Every version of a memory, oldest first, with diffs."""
        from memvouch.memory.history import history

        return history(self._handle, id, Where(owner, private))

    def log(
        self,
        *,
        last: int | None = None,
        by: str | None = None,
        run: str | None = None,
        kind: str | None = None,
        folder: str | None = None,
        id: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        follow: bool = False,
        owner: str | None = None,
        private: bool | None = None,
    ) -> Iterator[results.LogEntry]:
        """The entries that match, or only the last few, oldest first. To `follow` never ends."""
        from memvouch.lineage import journal

        wanted, where = journal.Filter(id, run, by, folder, kind), Where(owner, private)
        if follow and until is None:
            return journal.follow(self._handle, wanted, where, since, last)
        return journal.entries(self._handle, wanted, where, (since, until), last)

    def diff(
        self,
        start: Moment,
        end: Moment | None = None,
        *,
        owner: str | None = None,
        private: bool | None = None,
    ) -> results.Differences:
        """What changed between two entries or times, or from one until now."""
        from memvouch.memory.past import differences

        return differences(self._handle, start, end, Where(owner, private))

    def snapshot(self, folder: StrPath, *, at: Moment | None = None) -> results.Snapshot:
        """Write the Markdown files as they were into a new folder."""
        from memvouch.memory.past import write_snapshot

        return write_snapshot(self._handle, at, folder)

    def digest(self, *, at: Moment | None = None, verify: str | None = None) -> results.Digest:
        """One hash of all shared memory. With `verify`, any other result is raised as an error."""
        from memvouch.memory.history import digest

        return digest(self._handle.log(), at, verify)

    # Tracing and undoing. An id may end in @N, for the memory as it was just after entry N.
    # `reach` says which links count: "carried", "declared", "exposed" or "cautious".

    def why(
        self,
        id: str,
        *,
        reach: str = "exposed",
        owner: str | None = None,
        private: bool | None = None,
        progress: "Progress | None" = None,
    ) -> "Why":
        """Who wrote a memory, and the versions that it rests on, back to their origins."""
        from memvouch.lineage.tracing import why

        return why(self._handle, id, Where(owner, private), reach, progress)

    def taint(
        self,
        id: str | None = None,
        *,
        by: str | None = None,
        run: str | None = None,
        since: Moment | None = None,
        reach: str = "exposed",
        owner: str | None = None,
        private: bool | None = None,
        progress: "Progress | None" = None,
    ) -> "Taint":
        """Every version that rests on a memory, or on the work of an agent or a run."""
        from memvouch.lineage.tracing import taint

        where = Where(owner, private)
        return taint(
            self._handle, id, where, by=by, run=run, since=since, reach=reach, progress=progress
        )

    def readers(
        self,
        id: str,
        *,
        owner: str | None = None,
        private: bool | None = None,
        progress: "Progress | None" = None,
    ) -> "builtins.list[Reader]":
        """The agents and runs that were given a memory."""
        from memvouch.lineage.tracing import readers

        return readers(self._handle, id, Where(owner, private), progress)

    def rollback(
        self,
        *,
        to: Moment | None = None,
        by: str | None = None,
        run: str | None = None,
        since: Moment | None = None,
        entry: int | None = None,
        tainted: str | None = None,
        reach: str | None = None,
        apply: bool = False,
        plan: str | None = None,
        owner: str | None = None,
        private: bool | None = None,
        progress: "Progress | None" = None,
    ) -> "Rollback":
        """Plan to undo some writes and, with `apply`, append that as one atomic write.

        Given the `plan` of an earlier result, it is refused unless it would do exactly that.
        """
        from memvouch.lineage.rollback import Target, rollback

        target = Target(to, by, run, since, entry, tainted, Where(owner, private), reach)
        return rollback(self._handle, target, apply=apply, plan=plan, progress=progress)

    # Proof

    def receipt(
        self,
        entry: int | None = None,
        *,
        run: str | None = None,
        lineage: bool = False,
        text: bool = True,
        query: str | None = None,
        disclose: Iterable[str] = (),
    ) -> Receipt:
        """Proof of one entry or of a whole run, for `memvouch.verify`. Its `bytes` are its file.

        With `lineage` it also holds the reads that the writes in it rest on.
        It discloses the shared text that was written or read unless `text` is false, a private
        memory only if its owner gives its id in `disclose`, and the words of a recall only if
        its author gives them again as `query`.
        """
        from memvouch.memory.disclosure import receipt, subjects_of

        subjects = subjects_of(self._handle, entry, run, lineage)
        return receipt(self._handle, subjects, text=text, query=query, private=disclose)

    def export(self, folder: StrPath, *, progress: "Progress | None" = None) -> results.Exported:
        """Write the log as a static folder, or bring an earlier export up to date."""
        from memvouch.upkeep import export_ledger

        return export_ledger(self._handle, folder, progress)

    def audit(
        self,
        export: StrPath | None = None,
        *,
        trust: str | None = None,
        progress: "Progress | None" = None,
    ) -> "Audit":
        """Check this ledger's whole log and its state, or an export of it. A finding is raised."""
        from memvouch.upkeep import audit_ledger

        return audit_ledger(self._handle, export, trust, progress)

    # The ledger and its agents

    def status(self) -> results.Status:
        from memvouch.upkeep import status

        return status(self._handle)

    def replay(self, *, progress: "Progress | None" = None) -> results.Replayed:
        """Rebuild the state and the views from the log. Hand edits are left as they are."""
        from memvouch.upkeep import replay

        return replay(self._handle, progress)

    def whoami(self) -> results.AgentInfo:
        return self.agents.show(self._handle.author().name)

    @property
    def agents(self) -> "Agents":
        from memvouch.admin.agents import Agents

        return Agents(self._handle)

    @property
    def backups(self) -> "Backups":
        from memvouch.admin.backups import Backups

        return Backups(self._handle)

    @property
    def grants(self) -> "Grants":
        from memvouch.admin.grants import Grants

        return Grants(self._handle)

    @property
    def keys(self) -> "Keys":
        from memvouch.admin.keys import Keys

        return Keys(self._handle)

    @property
    def tokens(self) -> "Tokens":
        from memvouch.admin.tokens import Tokens

        return Tokens(self._handle)

    @property
    def policy(self) -> "PolicyEditor":
        from memvouch.policy.editing import PolicyEditor

        return PolicyEditor(self._handle)

    @property
    def review(self) -> "Review":
        from memvouch.review.queue import Review

        return Review(self._handle)

"""Deciding what to expire, archive and merge. The catalog suggests, and the log is what counts."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory import naming
from memvouch.memory.branch_notes import BRANCHES
from memvouch.memory.edits import Edit, keep, put
from memvouch.memory.gate import Gate
from memvouch.memory.places import Where, find, is_active
from memvouch.memory.reading import missing
from memvouch.memory.remember import merged
from memvouch.memory.similar import contradicts, similarity
from memvouch.search.rows import Filters, Row, rows_of
from memvouch.search.utility import utilities
from memvouch.system import clock
from memvouch.tidying.pairs import likely_pairs
from memvouch.tidying.results import Maintained, Pair, Step
from memvouch_protocol.blobs import Content
from memvouch_protocol.errors import Conflict, Malformed, MemvouchError
from memvouch_protocol.rules.review import DAY_MS

_OLD_DAYS, _LOW_UTILITY = 180, 0.4
_MERGE_FROM, SUGGEST_FROM = 0.85, 0.65
_MOST_MERGED = 7  # into one memory in one run, since a change names all that it carries


class Planner:
    def __init__(self, handle: Handle, log: CheckedLog) -> None:
        self._handle, self._log, self._now = handle, log, clock.now()
        self._policy, self._gate = log.store.state.policy(), Gate(log, handle.agent)
        self._gone: set[bytes] = set()
        self.report = Maintained([], [], [], [])
        self.direct: list[Edit] = []
        self.for_review: list[Edit] = []

    def survey(self, owner: str | None) -> None:
        with self._handle.catalog_of(owner).current() as (connection, _):
            terms = dict(connection.execute("SELECT rowid, terms FROM words"))
            rows = rows_of(connection, terms, Filters())
        rows = [row for row in rows if not self._is_exempt(row.folder)]
        rows.sort(key=lambda row: (row.origin, row.address))
        self._retire(rows)
        folders: dict[str, list[Row]] = defaultdict(list)
        for row in rows:  # the same note on two branches is no duplicate
            if row.address not in self._gone and row.folder != BRANCHES:
                folders[row.folder].append(row)
        for some in folders.values():
            texts = [frozenset(terms[row.number].split()) for row in some]
            self._compare([(some[older], some[newer]) for older, newer in likely_pairs(texts)])

    def merge_by_hand(self, kept_id: str, other_id: str, where: Where) -> None:
        kept, other = (self._named(one, where) for one in (kept_id, other_id))
        if kept.change.address() == other.change.address():
            raise Malformed("A memory cannot be merged with itself.", "Give two ids.")
        if kept.change.owner != other.change.owner:
            raise Conflict("One is private and the other is shared.", "Merge within one space.")
        one, two = self._memory(kept), self._memory(other)
        if contradicts(one.text, two.text):
            raise Conflict(
                f"{one.id} and {two.id} differ by a negation or a number.",
                "Forget the one that is wrong.",
            )
        text = one.text if two.text in one.text else f"{one.text.rstrip()}\n{two.text}"
        self._merge(kept, [(other, "asked for")], text)

    def _named(self, memory_id: str, where: Where) -> Held:
        named, held = find(self._handle, self._log, memory_id, where)
        if held is None or not is_active(held):
            raise missing(self._log, named, held)
        is_own = held.change.owner in (None, self._handle.person)
        if held.change.locked or self._is_exempt(held.change.folder) or not is_own:
            raise Conflict(f"{named.id} is exempt from upkeep.", "Edit it directly.")
        return held

    def _is_exempt(self, name: str) -> bool:
        folder = self._policy.folder(name)
        is_pinned = name == "boundaries" or folder.context == "always"
        is_closed = bool(folder.writers) and self._handle.agent not in folder.writers
        is_bound = folder.append_only or folder.grounded or folder.closes_into is not None
        return is_pinned or is_closed or is_bound

    def _held(self, row: Row) -> Held | None:
        held = self._log.current(row.address)
        if held is None or held.version != row.version or held.change.locked:
            return None
        return held if is_active(held) and self._log.blob_if_there(held) else None

    def _memory(self, held: Held) -> Content:
        return self._log.blob(held).memory

    def _retire(self, rows: list[Row]) -> None:
        old = []
        for row in rows:
            days, age = self._policy.folder(row.folder).lifetime_days, self._now - row.time
            if days is not None and age >= days * DAY_MS:
                self._put_away(row, "expire", f"its folder keeps a memory for {days} days")
            elif age > _OLD_DAYS * DAY_MS:
                old.append(row)
        worths = utilities(self._handle.catalog_of(None), self._policy, old)
        for row, worth in zip(old, worths, strict=True):
            if worth.utility < _LOW_UTILITY:
                days = (self._now - row.time) // DAY_MS
                self._put_away(row, "archive", f"{days} days old, utility {worth.utility:.2f}")

    def _put_away(self, row: Row, action: Literal["expire", "archive"], reason: str) -> None:
        if held := self._held(row):
            edit = keep(held, held, "forgotten" if action == "expire" else "archived")
            self._add([Step(action, self._memory(held).id, held.change.owner, reason)], [edit])
            self._gone.add(row.address)

    def _compare(self, pairs: list[tuple[Row, Row]]) -> None:
        """Newest first, and each against the text that stays, so that merges never drift."""
        stays_as: dict[Row, Row] = {}
        groups: dict[Row, list[tuple[Held, str]]] = defaultdict(list)
        seen = set()
        for older, newer in reversed(pairs):
            kept = stays_as.get(newer, newer)
            if older in stays_as or (older, kept) in seen:
                continue
            seen.add((older, kept))
            for held, score in self._duplicate(older, kept):
                stays_as[older] = kept
                groups[kept].append((held, f"similarity {score:.2f}"))
        for row, others in groups.items():
            if survivor := self._held(row):
                self._merge(survivor, others, self._memory(survivor).text)

    def _duplicate(self, older: Row, newer: Row) -> Iterator[tuple[Held, float]]:
        """The older one, if it can be merged away. Any other likeness goes in the report."""
        if not ((held := self._held(older)) and (kept := self._held(newer))):
            return
        one, two = self._memory(kept), self._memory(held)
        texts = f"{one.title}\n{one.text}", f"{two.title}\n{two.text}"
        if (score := similarity(*texts)) < SUGGEST_FROM:
            return
        pair = Pair(one.id, two.id, held.change.owner, score)
        if contradicts(*texts):
            self.report.contradictions.append(pair)
        elif score < _MERGE_FROM or one.metadata != two.metadata:
            self.report.suggestions.append(pair)
        else:
            yield held, score

    def _merge(self, kept: Held, others: list[tuple[Held, str]], text: str) -> None:
        memory, owner, steps = self._memory(kept), kept.change.owner, []
        others = others[:_MOST_MERGED]
        for held, reason in others:
            other = self._memory(held)
            fields = {"tags": other.tags, "sources": other.sources}
            memory = merged(memory, {**fields, "weight": max(memory.weight, other.weight)}, text)
            steps.append(Step("merge", other.id, owner, reason, memory.id))
        ledger, parts = self._log.ledger, [held for held, _ in others]
        space = None if owner is None else self._handle.spaces.keys(owner)
        named = naming.name(ledger, memory.id).within(space, ledger)
        edits = [put(named, memory, kept, [kept, *parts])]
        self._add(steps, edits + [keep(held, held, "archived") for held in parts])

    def _add(self, steps: list[Step], edits: list[Edit]) -> None:
        try:
            needs_review = self._gate.holds(edits)
        except MemvouchError as error:  # one memory must not hold up the rest
            self.report.refused.extend(f"{step.action} {step.id}: {error}" for step in steps)
            return
        (self.for_review if needs_review else self.direct).extend(edits)
        self.report.steps.extend(replace(step, needs_review=needs_review) for step in steps)

"""Which memories each section of the pack asks for. Each section is bounded."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from memvouch.context.layout import Layout, Section
from memvouch.context.shelves import Item, Shelves, Space
from memvouch.handle import Handle
from memvouch.log.checked import CheckedLog
from memvouch.memory.branch_notes import BRANCHES, own_branch
from memvouch.memory.recall import Search, find
from memvouch.results import Explanation
from memvouch.search.english import STOP_WORDS
from memvouch.search.rows import Row
from memvouch.search.utility import utilities
from memvouch.search.words import words_of
from memvouch_protocol.limits import MAX_CONTEXT_MATCHES, MAX_CONTEXT_SECTION
from memvouch_protocol.rules.review import DAY_MS

FOR_SUBAGENTS = ("core", "conventions")
_FIRST = (*FOR_SUBAGENTS, "boundaries", "commitments", "preferences", "now")
_TITLES = {"now": "Work in flight"}
_SUMMARIES, _JOURNALS = "summaries", ("worklog", "daily")
_RELEVANT = "Relevant to the topic"

_SEARCHED = (60, 600)  # the second, if folders that the pack does not take crowd the first
_LEAST_OF_BEST = 0.3  # of the best match's relevance
_SLIGHT, _WORDS_OF_A_LONG_TOPIC = 3, 3  # so many may come for one word of a longer topic
_NEWS, _NEWS_DAYS = 5, 7
_POOL, _LEAST_OF_A_FOLDER = 400, 8  # candidates for the most useful


class Chooser:
    """A memory belongs to the first section that asks for it."""

    def __init__(self, handle: Handle, log: CheckedLog, layout: Layout) -> None:
        self._handle, self._log, self._layout = handle, log, layout
        self._shelves = Shelves(handle, log)
        self._policy, self._spaces = self._shelves.policy, self._shelves.spaces
        self._own: list[Space] = [
            space for space in self._spaces if not space or space in (handle.person, handle.agent)
        ]
        self._claimed: set[bytes] = set()
        always = {name for name, one in self._policy.folders.items() if one.context == "always"}
        self.always = [name for name in _FIRST if name in always] + sorted(always - {*_FIRST})

    def fixed(self, folder: str) -> Section:
        title = _TITLES.get(folder, folder.capitalize())
        return Section(title, self._claim(title, self._shelves.whole(folder, self._own)))

    def granted(self) -> Section:
        """Anyone may grant a space to anyone, so what is always on there is under the budget."""
        others = [space for space in self._spaces if space not in self._own]
        rows = self._shelves.newest(self.always, 2 * MAX_CONTEXT_SECTION, others)
        title = "From spaces granted to you"
        return Section(title, self._claim(title, rows, 2 * MAX_CONTEXT_SECTION), 0.1, True)

    def summaries(self) -> Section:
        folders = [_SUMMARIES] * (self._policy.folder(_SUMMARIES).context == "relevance")
        rows = self._shelves.newest(folders, MAX_CONTEXT_SECTION, self._spaces)
        title = "Long-term summaries"
        return Section(title, self._claim(title, rows, MAX_CONTEXT_SECTION), 0.15, True)

    def branch(self) -> Section:
        has_notes = any(self._log.store.state.head(space, BRANCHES) for space in self._spaces)
        rows = self._shelves.below(own_branch(), 2 * MAX_CONTEXT_SECTION) if has_notes else []
        title = "Notes for this branch"
        return Section(title, self._claim(title, rows), 0.2, True)

    def relevant(self, topic: str | None) -> Section:
        found = self._matches(topic) if topic else []
        is_long = len({*words_of(topic or "")} - STOP_WORDS) >= _WORDS_OF_A_LONG_TOPIC
        best = max((parts.relevance for _, parts in found), default=0)
        items: list[Item] = []
        slight = 0
        for item, parts in found:
            is_slight = len(parts.words) <= is_long
            if parts.relevance < _LEAST_OF_BEST * best or (is_slight and slight == _SLIGHT):
                self._layout.drop(item.memory, _RELEVANT, "weak")
            elif len(items) == MAX_CONTEXT_MATCHES:
                self._layout.drop(item.memory, _RELEVANT, "count")
                self._claimed.add(item.held.change.address())
            else:
                slight += is_slight
                items.append(item)
        self._claimed.update(item.held.change.address() for item in items)
        return Section(_RELEVANT, items, 0.4, leads=True)

    def _matches(self, topic: str) -> list[tuple[Item, Explanation]]:
        for count in _SEARCHED:
            found, kept = find(self._handle, self._log, Search(topic, count, explain=True)), []
            for held, memory in found:
                if held.change.address() in self._claimed or memory.explanation is None:
                    continue
                if self._shelves.has_expired(memory):
                    self._layout.drop(memory, _RELEVANT, "expired")
                elif self._policy.folder(memory.folder).context == "request":
                    self._layout.drop(memory, _RELEVANT, "request")
                else:
                    kept.append((Item(held, memory), memory.explanation))
            if len(found) < count or len(kept) >= MAX_CONTEXT_SECTION:
                break
        return kept

    def recent(self) -> Section:
        """The journals' last lines, however old, and what was learned in the last few days."""
        title, since = "The recent past", self._shelves.now - _NEWS_DAYS * DAY_MS
        lines = self._shelves.newest(_JOURNALS, MAX_CONTEXT_SECTION, self._spaces)
        items = self._claim(title, lines, MAX_CONTEXT_SECTION)
        items += self._claim(title, (row for row in self._pool if row.time >= since), _NEWS)
        return Section(title, items, 0.14, True)

    def useful(self) -> Section:
        """Votes come first: being in a pack counts as a use, so use alone would feed itself."""
        praised = (row for row in self._shelves.praised(_POOL) if self._is_general(row.folder))
        rows = [*{row.address: row for row in (*self._pool, *praised)}.values()]
        worths = zip(utilities(self._handle.catalog, self._policy, rows), rows, strict=True)
        ranked = sorted(
            ((worth, row) for worth, row in worths if worth.useful >= worth.useless),
            key=lambda one: (one[0].useful > one[0].useless, one[0].utility, one[1].version),
            reverse=True,
        )
        title = "Also useful"
        return Section(title, self._claim(title, (r for _, r in ranked), MAX_CONTEXT_SECTION), 0)

    @cached_property
    def _pool(self) -> list[Row]:
        """The newest of each folder, so that a busy one does not hide the others."""
        folders = [name for name in sorted(self._shelves.folders()) if self._is_general(name)]
        each = max(_POOL // (len(folders) or 1), _LEAST_OF_A_FOLDER)
        return self._shelves.newest(folders, each, self._spaces)

    def _is_general(self, folder: str) -> bool:
        """Other branches' notes stay out, whatever the policy says of their folder."""
        return self._policy.folder(folder).context == "relevance" and folder != BRANCHES

    def _claim(self, title: str, rows: Iterable[Row], most: int | None = None) -> list[Item]:
        free = (row for row in rows if row.address not in self._claimed)
        items = [*islice((i for i in self._shelves.items(free) if self._lives(i, title)), most)]
        self._claimed.update(item.held.change.address() for item in items)
        return items

    def _lives(self, item: Item, title: str) -> bool:
        if expired := self._shelves.has_expired(item.memory):
            self._layout.drop(item.memory, title, "expired")
        return not expired

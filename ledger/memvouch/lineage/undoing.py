"""Planning a rollback: for each memory, the version to go back to."""

from collections.abc import Collection, Iterable
from hashlib import sha256

from memvouch.lineage.graph import Node, node_of
from memvouch.lineage.results import Addition, Left, Undo
from memvouch.lineage.showing import Sight
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory.edits import Edit, keep
from memvouch.memory.history import added_lines, diff
from memvouch.memory.places import is_active, is_quarantined
from memvouch_protocol import canonical


class Undoing:
    def __init__(self, log: CheckedLog, sight: Sight) -> None:
        self._log = log
        self._sight = sight
        self.edits: list[Edit] = []
        self.changes: list[Undo] = []
        self.kept: list[Left] = []
        self.unrecoverable: list[Left] = []

    def fingerprint(self) -> str:
        return sha256(canonical.encode([edit.change for edit in self.edits])).hexdigest()[:16]

    def everything_since(self, size: int) -> None:
        for address in self._log.changed_since(size):
            self._go_back(self._now(address), self._log.current(address, size), [])

    def versions(self, bad: Collection[Node], roots: Collection[Node]) -> None:
        """A memory goes back past its bad versions, unless a clean one has replaced them."""
        entries = {node.entry for node in bad}

        def is_clean(held: Held) -> bool:
            change = held.change
            # A quarantine only sets bad text aside, and a rename only moves it.
            sets_aside = is_quarantined(held) or (not is_active(held) and held.version in entries)
            holds_bad_text = node_of(change.at(change.keeps or held.version)) in bad
            return node_of(held.as_version) not in bad and not (sets_aside and holds_bad_text)

        for address in dict.fromkeys(node.address for node in sorted(bad)):
            now, undone = self._now(address), []
            for held in self._log.versions(now):
                if is_clean(held):
                    break
                undone.append(held)
            if undone:
                others = (held for held in undone if node_of(held.as_version) not in roots)
                self._go_back(now, self._log.previous(undone[-1]), self._additions(others))
            else:
                done = "written" if now.change.keeps is None else "restored"
                done = done if is_active(now) else now.change.status
                self.kept.append(self._left(now, f"It has been {done} since, cleanly."))

    def _now(self, address: bytes) -> Held:
        held = self._log.current(address)
        assert held is not None  # only memories that have been written are asked for
        return held

    def _go_back(self, now: Held, then: Held | None, additions: list[Addition]) -> None:
        if then is not None and then.change.status == "forgotten":
            then = None
        if then is not None and _state(then) == _state(now):
            return
        if then is not None and (reason := self._obstacle(then)):
            self.unrecoverable.append(self._left(then, reason))
            then = None
        if then is not None:
            edit = keep(then, now, then.change.status, then.change.locked)
        elif now.change.status in ("active", "archived") and not self._log.erasure(now):
            edit = keep(now, now, "forgotten", locked=False)
        else:
            return
        old, new = (self._sight.content(h) if h and is_active(h) else None for h in (now, then))
        self.edits.append(edit)
        self.changes.append(
            Undo(
                id=self._sight.id(now),
                owner=now.change.owner,
                action="restore" if then else "forget",
                version=now.version,
                back_to=then.version if then else None,
                diff=diff(old, new),
                additions=additions,
            )
        )

    def _obstacle(self, then: Held) -> str | None:
        if erasure := self._log.erasure(then):
            return f"Its text was erased in entry {erasure}, and cannot come back."
        change = then.change
        is_private = self._log.store.state.policy().folder(change.folder).private
        if is_private and change.owner is None and is_active(then):
            return f"It was shared, and the policy has since made {change.folder} private."
        return None

    def _additions(self, undone: Iterable[Held]) -> list[Addition]:
        found = []
        for held in undone:
            sources = (self._log.held(v.address(), v.entry or 0) for v in held.change.carries)
            old = next(filter(None, map(self._sight.content, sources)), None)
            new = old and self._sight.content(held)
            if old and new and (lines := added_lines(old, new)):
                found.append(Addition(held.version, self._log.authors(held)[0], lines))
        return found[::-1]

    def _left(self, held: Held, reason: str) -> Left:
        author = self._log.authors(held)[0]
        return Left(self._sight.id(held), held.change.owner, held.version, author, reason)


def _state(held: Held) -> tuple[object, ...]:
    return held.change.content, held.change.status, held.change.locked

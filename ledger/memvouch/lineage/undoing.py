"""Planning a rollback: for each memory, the version to go back to."""

from collections.abc import Collection, Iterable
from hashlib import sha256

from memvouch.lineage.graph import Node, node_of
from memvouch.lineage.results import Addition, Left, Undo
from memvouch.lineage.showing import Sight
from memvouch.log.checked import CheckedLog, Held
from memvouch.memory.edits import Edit, keep
from memvouch.memory.history import added_lines, diff, renamed_from
from memvouch.memory.places import is_active, is_quarantined
from memvouch_protocol import canonical
from memvouch_protocol.events import Change

_LASTING = "title", "tags", "metadata"  # these stay when a text is replaced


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
        addresses = dict.fromkeys(node.address for node in sorted(bad))
        latest = {address: self._now(address) for address in addresses}
        in_place = {
            a for a, now in latest.items() if node_of(self._log.origin(now).as_version) in bad
        }
        moves = {node.entry for node in bad if node.address in in_place and self._is_move(node)}

        def is_clean(held: Held) -> bool:
            change = held.change
            # A quarantine only sets bad text aside, and a rename only moves it.
            sets_aside = is_quarantined(held) or (not is_active(held) and held.version in moves)
            holds_bad_text = node_of(change.at(change.keeps or held.version)) in bad
            return node_of(held.as_version) not in bad and not (sets_aside and holds_bad_text)

        for now in latest.values():
            undone = []
            for held in self._log.versions(now):
                if is_clean(held):
                    break
                undone.append(held)
            if undone:
                others = (held for held in undone if node_of(held.as_version) not in roots)
                self._go_back(now, self._log.previous(undone[-1]), self._additions(others))
            else:
                self.kept.append(self._left(now, self._why_kept(now, bad)))

    def _is_move(self, node: Node) -> bool:
        return renamed_from(self._log, self._log.held(node.address, node.entry)) is not None

    def _why_kept(self, now: Held, bad: Collection[Node]) -> str:
        if not is_active(now) or now.change.keeps is not None:
            return f"It has been {'restored' if is_active(now) else now.change.status} since."
        last = next(held for held in self._log.versions(now) if node_of(held.as_version) in bad)
        old, new = self._sight.content(last), self._sight.content(now)
        shared = [
            f
            for f in _LASTING
            if old and getattr(old, f) and getattr(old, f) == getattr(new, f, None)
        ]
        remains = f" Check its {' and '.join(shared)}: version {last.version} had the same."
        return "Its text has been replaced since." + remains * bool(shared)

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
                author=self._log.authors(self._log.origin(then))[0] if then else None,
                lifts=_lifted(now.change, edit.change),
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


def _lifted(before: Change, after: Change) -> list[str]:
    guards = {
        "quarantine": before.status == "quarantined" != after.status,
        "lock": before.locked and not after.locked,
    }
    return [guard for guard, is_lifted in guards.items() if is_lifted]

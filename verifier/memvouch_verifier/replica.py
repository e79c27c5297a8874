"""A log rebuilt in memory: the state and the hashes that the rules need, and no entries."""

from array import array
from collections import deque

from memvouch_protocol import merkle, rules
from memvouch_protocol.events import KINDS, Entry
from memvouch_protocol.limits import EVENT_WINDOW_MS
from memvouch_protocol.merkle import HASH_BYTES
from memvouch_protocol.state import Mark, Row, State, nonce_key

_CONTINUES_GROUP = 0x80
_REMEMBERED_ROOTS = 4096


class Replica:
    def __init__(self) -> None:
        self.rows: dict[bytes, Row] = {}
        self.state = State(self.rows.get)
        self.size = 0
        self.last: Entry | None = None
        self._frontier = merkle.Frontier()
        self._levels = [bytearray() for _ in range(64)]
        self._times = array("q")
        self._kinds = bytearray()
        self._roots: dict[int, bytes] = {}
        self._nonces: deque[tuple[int, bytes]] = deque()

    def append(self, entry: Entry, leaf: bytes) -> None:
        """Add the entry if the rules allow it; otherwise raise their refusal."""
        for key, row in rules.apply(self, entry).items():
            if row is None:
                self.rows.pop(key, None)
            else:
                self.rows[key] = row
        for level, node in enumerate(self._frontier.append(leaf)):
            self._levels[level] += node
        mark = Mark.of(entry)
        self._times.append(mark.time)
        self._kinds.append(KINDS.index(mark.kind) | mark.continues_group * _CONTINUES_GROUP)
        self.size += 1
        self.last = entry
        if mark.kind == "era":
            while self._nonces:
                self._drop_nonce(*self._nonces.popleft())
        while self._nonces and entry.time - self._nonces[0][0] > EVENT_WINDOW_MS:
            self._drop_nonce(*self._nonces.popleft())
        self._nonces.append((entry.time, nonce_key(entry.event.author, entry.event.nonce)))

    def _drop_nonce(self, time: int, key: bytes) -> None:
        if getattr(self.rows.get(key), "time", None) == time:  # else it has been used afresh
            del self.rows[key]

    def node(self, level: int, position: int) -> bytes:
        return bytes(self._levels[level][position * HASH_BYTES : (position + 1) * HASH_BYTES])

    def root(self, size: int) -> bytes:
        root = self._roots.get(size)
        if root is None:
            if len(self._roots) >= _REMEMBERED_ROOTS:
                self._roots.clear()
            whole = size == self.size
            root = self._frontier.root() if whole else merkle.range_root(self.node, 0, size)
            self._roots[size] = root
        return root

    def mark(self, index: int) -> Mark:
        continues, kind = divmod(self._kinds[index], _CONTINUES_GROUP)
        return Mark(self._times[index], KINDS[kind], bool(continues))

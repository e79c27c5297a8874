"""Writing what the readers found. A file lands whole or is refused; the rest go in regardless."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from memvouch.admission import admit
from memvouch.handle import Handle
from memvouch.importers.files import read_paths
from memvouch.importers.found import NOT_A_NOTE, Found, Refused
from memvouch.log.checked import CheckedLog
from memvouch.memory import naming
from memvouch.memory.edits import (
    CHANGES_PER_ENTRY,
    Edit,
    commit,
    is_same,
    new_layout,
    put,
    statements,
)
from memvouch.memory.gate import Gate
from memvouch.memory.places import Where, destination
from memvouch.memory.remember import merged, place_sentence
from memvouch.pages.positions import keep_positions
from memvouch.results import Imported, Refusal
from memvouch.system.files import expand
from memvouch_protocol.blobs import Content
from memvouch_protocol.errors import Conflict, Denied, Malformed, Unsafe
from memvouch_protocol.events import Propose, Write
from memvouch_protocol.limits import MIB
from memvouch_verifier.follower import Progress

_BATCH_MEMORIES = 4096
_BATCH_CHARS = 16 * MIB
ABOUT_THE_AUTHOR = ("E4", "E5", "W1", "S1")  # checks that every file would fail
_BLANK = Content("", "")


class _Parcel(NamedTuple):
    """Whole files or lines that share one event, or one large file that is a group."""

    found: list[Found]
    edits: list[Edit]
    kind: type[Write | Propose]

    def has_room(self, edits: list[Edit], kind: type[Write | Propose]) -> bool:
        """A proposal holds one file, so that a reviewer can decide on each."""
        return kind is self.kind is Write and len(self.edits) + len(edits) <= CHANGES_PER_ENTRY


def import_paths(
    handle: Handle, paths: Sequence[Path], into: str | None, where: Where, progress: Progress | None
) -> Imported:
    if into is not None:
        naming.scope_of(into)
    handle.author()
    run = _Import(handle, into, where)
    items = read_paths(
        paths,
        into=into,
        known_folders=handle.store.state.policy().folders,
        default_folder=naming.DEFAULT_FOLDER,
    )
    for batch in _batches(items):
        run.take(batch)
        if progress is not None:
            progress(run.written + run.unchanged, 0)  # the total is not known beforehand
    handle.refresher.soon()
    for owner in run.private:  # so that the first recall finds the index ready
        with handle.catalog_of(owner).current():
            pass
    named = {str(expand(path)) for path in paths}
    skipped = {r.path: r for r in run.refused if r.cause == NOT_A_NOTE and r.path not in named}
    refused = [refusal for refusal in run.refused if refusal.path not in skipped]
    return Imported(run.written, run.unchanged, refused, list(skipped), run.proposed, run.proposals)


def _batches(items: Iterable[Found | Refused]) -> Iterator[list[Found | Refused]]:
    batch: list[Found | Refused] = []
    memories = chars = 0
    for item in items:
        batch.append(item)
        if isinstance(item, Found):
            memories += len(item.memories)
            chars += sum(len(memory.text) for memory in item.memories)
        if memories >= _BATCH_MEMORIES or chars >= _BATCH_CHARS:
            yield batch
            batch, memories, chars = [], 0, 0
    yield batch


class _Import:
    def __init__(self, handle: Handle, into: str | None, where: Where) -> None:
        self._where = where
        self._handle = handle
        self._into = into
        self._taken: dict[str, tuple[str, int]] = {}  # by key: its origin, and a hash of its text
        self.written = self.unchanged = self.proposed = 0
        self.proposals: list[int] = []
        self.refused: list[Refusal] = []
        self.private: set[str] = set()

    def take(self, batch: Iterable[Found | Refused]) -> None:
        log = self._handle.log()
        gate = Gate(log, self._handle.agent)
        parcels: list[_Parcel] = []
        for item in batch:
            if isinstance(item, Refused):
                self.refused.append(Refusal(item.origin, item.cause, item.hint))
                continue
            with self._refusing(item):
                found = self._claim(log, item)
                edits = self._edits(log, found)
                kind = Propose if gate.holds(edits) else Write
                self.unchanged += len(item.memories) - len(edits)
                self.private.update(filter(None, (edit.change.owner for edit in edits)))
                if kind is Propose and (entry := gate.same_proposal(edits)) is not None:
                    self._count(len(edits), entry)
                elif edits:
                    if not parcels or not parcels[-1].has_room(edits, kind):
                        parcels.append(_Parcel([], [], kind))
                    parcels[-1].found.append(found)
                    parcels[-1].edits.extend(edits)
        groups = [statements(parcel.edits, kind=parcel.kind) for parcel in parcels]
        for parcel, outcome in zip(parcels, self._handle.append_each(log, groups), strict=True):
            if isinstance(outcome, range):
                self._count(len(parcel.edits), outcome[0] if parcel.kind is Propose else None)
            elif isinstance(outcome, Conflict | Denied | Malformed):
                self._take_again(parcel)
            else:
                raise outcome

    def _take_again(self, parcel: _Parcel) -> None:
        """One at a time, since a rule refused one of them or another writer came between."""
        self.unchanged += len(parcel.edits)
        for found in parcel.found:
            planned = self._edits(self._handle.log(), found)
            self.unchanged -= len(planned)

            def plan(log: CheckedLog, found: Found = found) -> tuple[int, list[Edit]]:
                edits = self._edits(log, found)
                return len(edits), edits

            with self._refusing(found):
                count, entry, proposed = commit(self._handle, plan)
                self.unchanged += len(planned) - count
                self._count(count, entry if proposed else None)

    @contextmanager
    def _refusing(self, found: Found) -> Iterator[None]:
        try:
            yield
        except (Malformed, Unsafe, Denied) as error:
            if error.check in ABOUT_THE_AUTHOR:
                raise
            self.refused.append(Refusal(found.origin, error.message, error.hint))

    def _count(self, memories: int, proposal: int | None) -> None:
        if proposal is None:
            self.written += memories
        else:
            self.proposed += memories
            self.proposals.append(proposal)

    def _name(self, log: CheckedLog, memory_id: str, private: bool) -> naming.Named:
        if private and self._where.private is False:
            raise Denied("This type of note is private.", "Import it without asking to share it.")
        where = Where(None, True) if private else self._where
        return destination(self._handle, log, naming.name(log.ledger, memory_id), where)

    def _edits(self, log: CheckedLog, found: Found) -> list[Edit]:
        return _edits(
            log, found, [self._name(log, memory.id, found.private) for memory in found.memories]
        )

    def _claim(self, log: CheckedLog, found: Found) -> Found:
        """Give each memory its full id, and leave out any that this import has already taken."""
        memories = []
        claims: dict[str, tuple[str, int]] = {}
        for memory in found.memories:
            if found.whole_page and "#" not in memory.id:
                memory = _misfits_to_metadata(memory)
            admit(memory)
            if memory.id:
                named = self._name(log, memory.id, found.private)
            else:
                named, held = place_sentence(self._handle, log, memory, self._into, self._where)
                if held is not None and held.change.status == "active":
                    old = log.blob(held).memory
                    memory = merged(old, _given(memory), old.text)
            said = hash(naming.sentence(memory.text))
            origin, earlier = claims.get(named.key) or self._taken.get(named.key) or ("", said)
            if earlier != said:
                raise Malformed(
                    f"{origin} gives {named.id} a different text.", "Give one of them another id."
                )
            if not origin:
                claims[named.key] = found.origin, said
                memories.append(replace(memory, id=named.id))
        self._taken.update(claims)
        return replace(found, memories=memories)


def _given(memory: Content) -> dict[str, Any]:
    """The fields that say something."""
    fields = ("title", "tags", "sources", "confidence", "weight", "metadata")
    values = {name: getattr(memory, name) for name in fields}
    return {name: value for name, value in values.items() if value != getattr(_BLANK, name)}


def _misfits_to_metadata(memory: Content) -> Content:
    """Frontmatter written for another tool, such as `sources: a book`, must not cost the file."""
    for name, value in _given(memory).items():
        try:
            admit(replace(_BLANK, **{name: value}))
        except Malformed:
            if name != "metadata" and name not in memory.metadata:
                metadata = {**memory.metadata, name: list(value) if type(value) is tuple else value}
                memory = replace(memory, metadata=metadata, **{name: getattr(_BLANK, name)})
    return memory


def _edits(log: CheckedLog, found: Found, names: list[naming.Named]) -> list[Edit]:
    versions = [log.current(named.address) for named in names]
    stored: dict[str, Content] = {
        named.key: log.blob(held).memory
        for named, held in zip(names, versions, strict=True)
        if held is not None and held.change.status == "active"
    }
    memories = found.memories
    if found.whole_page and stored:
        positions = {key: old.layout.position for key, old in stored.items() if old.layout}
        memories = keep_positions(memories, positions)
    edits = []
    for named, held, memory in zip(names, versions, memories, strict=True):
        old = stored.get(named.key)
        if old is not None:  # the first spelling stays, and so does a layout that none replaces
            memory = replace(
                memory, id=old.id, layout=memory.layout if found.whole_page else old.layout
            )
        elif not found.whole_page:
            memory = replace(memory, layout=memory.layout or new_layout(log, named))
        if old is None or not is_same(memory, old):
            carries = [held] if held and old and old.text == memory.text else []
            edits.append(put(named, memory, held, carries))
    return edits

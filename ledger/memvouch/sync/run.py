"""Signing hand edits. A file lands whole, waits for review whole, or is left alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from memvouch.handle import Handle
from memvouch.importers.run import ABOUT_THE_AUTHOR
from memvouch.log.checked import CheckedLog
from memvouch.memory.edits import Edit, commit, keep, put, statements
from memvouch.memory.gate import Gate
from memvouch.memory.history import diff
from memvouch.sync.results import FileState, MemoryEdit, Synced, SyncedFile
from memvouch.sync.survey import PageFile, examine, refusal, shown_in_missing_file, survey
from memvouch.views import sidecar
from memvouch.views.hand_edits import HandEdit
from memvouch_protocol.errors import Conflict, Denied, Malformed, Unsafe
from memvouch_protocol.events import Propose, Write
from memvouch_protocol.rules.folders import append_only
from memvouch_verifier.follower import Progress

_FILES_PER_COMMIT = 512
_WAY_OUT = (
    "Move the file away, run `memvouch sync --apply` to get the present one, and edit that. "
    "Or make those memories say what the ledger says, and the rest goes in."
)


def sync(
    handle: Handle, *, apply: bool, forget_missing: bool = False, progress: Progress | None = None
) -> Synced:
    """What differs between the Markdown files and the ledger. With `apply`, it is signed."""
    handle.catch_up()
    if apply:
        handle.author()
    found = survey(handle)
    run = _Run(handle)
    for start in range(0, len(found.files), _FILES_PER_COMMIT):
        batch = found.files[start : start + _FILES_PER_COMMIT]
        planned = run.plan(batch)
        if apply:
            run.sign(planned)
        if progress is not None:
            progress(start + len(batch), len(found.files))
    for page, path in found.missing.items():
        run.outcomes[path] = SyncedFile(path, "missing")
        if forget_missing:
            run.forget(page, path, apply=apply)
    if apply:
        settled = (file.page for file in found.files if run.is_settled(file))
        handle.files.refresh(also=[*settled, *found.missing, *found.abandoned])
    files = [*run.outcomes.values(), *found.refused]
    return Synced(str(handle.location.pages), apply, sorted(files, key=lambda file: file.path))


class _Run:
    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self._log = handle.log()
        self._gate = Gate(self._log, handle.agent)
        self.outcomes: dict[str, SyncedFile] = {}  # by path; none for a file that adds nothing

    def is_settled(self, file: PageFile) -> bool:
        outcome = self.outcomes.get(file.path)
        return outcome is None or outcome.state in ("edited", "new")

    def plan(self, files: Sequence[PageFile]) -> list[tuple[PageFile, list[Edit]]]:
        self._log = self._handle.log()
        self._gate = Gate(self._log, self._handle.agent)
        planned = []
        for file in files:
            with self._refusing(file.path):
                edits = self._edits(self._log, file)
                if edits and self._gate.holds(edits):
                    self.outcomes[file.path] = replace(self.outcomes[file.path], review=True)
                planned.append((file, edits))
        return planned

    def _edits(self, log: CheckedLog, file: PageFile) -> list[Edit]:
        state, edits, proposal = examine(self._handle, log, file)
        self.outcomes.pop(file.path, None)
        if edits:
            shown = [_shown(edit) for edit in edits]
            self.outcomes[file.path] = SyncedFile(file.path, state, shown, entry=proposal)
        if state != "conflicting":
            _refuse_rewriting(log, edits)
            return [_signable(edit) for edit in edits]
        cause = _conflict(file, edits[0])
        self.outcomes[file.path] = replace(self.outcomes[file.path], cause=cause, hint=_WAY_OUT)
        return []

    def sign(self, planned: list[tuple[PageFile, list[Edit]]]) -> None:
        """Each file is a write of its own, and they reach the disk together."""
        with self._handle.catalog.database.writing() as connection:
            for file, edits in planned:
                if edits or self.is_settled(file):
                    sidecar.note_path(connection, file.page, file.path)
        files, groups = [], []
        for file, edits in planned:
            if not edits:
                continue
            outcome = self.outcomes[file.path]
            if outcome.review and outcome.state == "waiting":
                continue
            if outcome.review and (proposal := self._gate.same_proposal(edits)) is not None:
                self._landed(file, proposal, proposed=True)
            else:
                files.append((file, outcome.review))
                groups.append(statements(edits, kind=Propose if outcome.review else Write))
        results = self._handle.append_each(self._log, groups) if groups else []
        for (file, review), result in zip(files, results, strict=True):
            if isinstance(result, range):
                self._landed(file, result[0] if review else result[-1], proposed=review)
            else:
                self._sign_alone(file)

    def forget(self, page: str, path: str, *, apply: bool) -> None:
        """Take a missing file as the deletion of what it showed."""

        def plan(log: CheckedLog) -> tuple[list[MemoryEdit], list[Edit]]:
            gone = shown_in_missing_file(self._handle, log, page)
            old = (log.blob(held).memory for held in gone)
            shown = [MemoryEdit(memory.id, "forgotten", diff(memory, None)) for memory in old]
            return shown, [keep(held, held, "forgotten") for held in gone]

        with self._refusing(path):
            if apply:
                shown, entry, review = commit(self._handle, plan)
            else:
                (shown, edits), entry = plan(self._handle.log()), None
                review = self._gate.holds(edits)
            state: FileState = "waiting" if apply and review else "edited"
            self.outcomes[path] = SyncedFile(path, state, shown, review, entry)

    def _sign_alone(self, file: PageFile) -> None:
        """A rule refused it, or another writer came between and it has to be merged again."""
        with self._refusing(file.path):
            landed = commit(self._handle, lambda log: (None, self._edits(log, file)))
            if landed.entry is not None:
                self._landed(file, landed.entry, proposed=landed.proposed)

    def _landed(self, file: PageFile, entry: int, *, proposed: bool) -> None:
        outcome = replace(self.outcomes[file.path], entry=entry, review=proposed)
        if proposed:
            outcome = replace(outcome, state="waiting")
            with self._handle.catalog.database.writing() as connection:
                sidecar.note_proposal(connection, file.page, sidecar.fingerprint(file.data), entry)
        elif outcome.state == "waiting":  # someone who needs no review has signed it
            outcome = replace(outcome, state="edited")
        self.outcomes[file.path] = outcome

    @contextmanager
    def _refusing(self, path: str) -> Iterator[None]:
        try:
            yield
        except (Malformed, Unsafe, Denied, Conflict) as error:
            if error.check in ABOUT_THE_AUTHOR:
                raise
            self.outcomes[path] = refusal(path, error)


def _shown(edit: HandEdit) -> MemoryEdit:
    memory = edit.typed or edit.now.memory
    memory_id = memory.id if memory else edit.named.id
    return MemoryEdit(memory_id, edit.action, diff(edit.now.memory, edit.typed))


def _refuse_rewriting(log: CheckedLog, edits: Sequence[HandEdit]) -> None:
    """The rules would, but a plan is not put to them."""
    for held in (edit.now.held for edit in edits):
        if held and log.store.state.policy().folder(held.change.folder).append_only:
            raise append_only(held.change.folder)


def _signable(edit: HandEdit) -> Edit:
    held = edit.now.held
    if edit.typed is None:
        assert held is not None  # or there would be nothing to forget
        return keep(held, held, "forgotten")
    edited_from = [edit.shown.held] if edit.shown.held and edit.shown.memory else []
    return put(edit.named, edit.typed, held, edited_from)


def _conflict(file: PageFile, edit: HandEdit) -> str:
    held = edit.now.held
    assert held is not None  # a memory that never was clashes with nothing
    if held.change.status == "active" and (file.shown is None or file.shown.version is None):
        return (
            f"It differs from {edit.named.id} in the ledger, and there is no record of "
            "which version it was edited from."
        )
    done = "changed" if held.change.status == "active" else held.change.status
    return (
        f"{edit.named.id} was edited here, and {done} by {held.entry.event.author} "
        f"in entry {held.version}."
    )

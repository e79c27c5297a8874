"""Installing, finding and removing jobs, in the same way on every platform."""

import re
import sys
from contextlib import suppress

import msgspec

from memvouch.identity.home import Home
from memvouch.service.jobs import Job, Scheduler
from memvouch.system.files import PRIVATE_FOLDER, make_folder, replace_file, reporting
from memvouch_protocol.errors import Denied, Malformed, MemvouchError
from memvouch_protocol.limits import MAX_SMALL_FILE_BYTES
from memvouch_verifier.files import read_bounded

PLATFORM: str = sys.platform
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")  # in a unit, or in XML


def scheduler_for(home: Home) -> Scheduler:
    from memvouch.service.launchd import Launchd
    from memvouch.service.systemd import Systemd
    from memvouch.service.windows import TaskScheduler

    folder = home.folder / "services"
    if PLATFORM == "win32":
        return TaskScheduler(folder)
    return Launchd(folder) if PLATFORM == "darwin" else Systemd(folder)


def add(scheduler: Scheduler, job: Job) -> None:
    """Start a job, in place of any of its name. If that fails, what was there goes back."""
    for word in (*job.command, *job.environment.values()):
        if _UNWRITABLE.search(word):
            raise Malformed(
                f"{word[:200]!r} holds a control character, or bytes that are not UTF-8.",
                "Use a plainer name.",
            )
    file, record = scheduler.file(job.name), scheduler.record(job.name)
    if file.is_symlink():
        raise Denied(f"{file} is a symbolic link, as a masked unit is.", "Remove it first.")
    wanted = {file: scheduler.definition(job), record: msgspec.json.encode(job)}
    with reporting("install the service"):
        before = {path: path.read_bytes() for path in wanted if path.exists()}
        make_folder(scheduler.folder, PRIVATE_FOLDER)
        make_folder(file.parent)
        try:
            for path, data in wanted.items():
                replace_file(path, [data], 0o644)  # launchd refuses a file that others may write
            scheduler.start(job.name)
        except (MemvouchError, OSError):
            with suppress(MemvouchError):
                scheduler.stop(job.name)
            for path in wanted:
                if path in before:
                    replace_file(path, [before[path]], 0o644)
                else:
                    path.unlink(missing_ok=True)
            if file in before:
                with suppress(MemvouchError):
                    scheduler.start(job.name)
            raise


def remove(scheduler: Scheduler, name: str) -> bool:
    """Whether there was such a job. Its log stays."""
    files = [path for path in (scheduler.file(name), scheduler.record(name)) if path.exists()]
    if files:
        scheduler.stop(name)
    with reporting("remove the service"):
        for path in files:
            path.unlink()
    return bool(files)


def installed(scheduler: Scheduler) -> dict[str, Job]:
    """The jobs that this home has installed, by name."""
    jobs = {}
    for record in sorted(scheduler.folder.glob("*.json")):
        with suppress(MemvouchError, msgspec.DecodeError, UnicodeError):
            job = msgspec.json.decode(read_bounded(record, MAX_SMALL_FILE_BYTES), type=Job)
            if scheduler.file(job.name).exists():
                jobs[job.name] = job
    return jobs

"""`install` and `uninstall`: the files and the ledger together."""

import os
import shutil
import sys
import sysconfig
from contextlib import ExitStack, closing
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.identity.keyfiles import Passphrase
from memvouch.install import enrolment, instructions, registration
from memvouch.install.changes import Changes, Draft, FileChange
from memvouch.install.enrolment import Standing
from memvouch.install.tools import Tool, project_of, tool_named
from memvouch.location import Location, locate, place_for
from memvouch.notices import notify
from memvouch.system.files import PRIVATE_FILE
from memvouch_protocol.errors import Malformed, NotFound
from memvouch_protocol.events import OPERATOR


class LedgerChange(Struct, frozen=True):
    before: Standing
    after: Standing


class Setup(Struct, frozen=True):
    tool: str
    project: str | None  # None if it is for the user
    applied: bool
    files: list[FileChange]
    ledgers: list[LedgerChange]


def install(
    name: str,
    ledger: str | None = None,
    *,
    user: bool = False,
    saving: bool | None = None,
    apply: bool = True,
    person: str | None = None,
    passphrase: Passphrase = None,
) -> Setup:
    """`saving` says whether conversations are saved. With None, that stays as it is."""
    tool, home = tool_named(name), Home()
    if saving and tool.hooks is None:
        raise Malformed(f"{name} has no hooks to save a conversation with.", "Leave that out.")
    locations = _ledgers(ledger, home, user=user)
    project = None if user else _project(locations[0])
    with ExitStack() as opened:
        handles, ledgers = [], []
        for location in locations:
            handle = opened.enter_context(closing(Handle(location, home, person, "", passphrase)))
            enrolment.check(handle, tool)
            before = enrolment.standing(handle, tool, handle.agent)
            saves = before.saving if saving is None else saving
            after = replace(before, enrolled=True, granted=True, saving=saves)
            handles.append(handle)
            ledgers.append(LedgerChange(before, after))
        changes = _adding(tool, project, locations[0], any(one.after.saving for one in ledgers))
        if apply:
            for handle, change in zip(handles, ledgers, strict=True):
                if not change.before.enrolled:
                    handle.author(OPERATOR)  # asks for the passphrase, while nothing has changed
            # The files come first because they can be put back, and an entry cannot.
            with changes.made():
                for handle, change in zip(handles, ledgers, strict=True):
                    enrolment.admit(handle, tool, saving=change.after.saving)
    if project is not None:
        _warn_if_out_of_reach(tool)
    return Setup(tool.name, str(project) if project else None, apply, changes.summary(), ledgers)


def uninstall(
    name: str,
    ledger: str | None = None,
    *,
    user: bool = False,
    apply: bool = True,
    passphrase: Passphrase = None,
) -> Setup:
    """Take out what `install` put in, and end the grant. What the tool remembered stays."""
    tool, home = tool_named(name), Home()
    try:
        locations = _ledgers(ledger, home, user=user)
    except NotFound:
        if ledger is not None:
            raise
        locations = []  # the files can go without one, as in a new clone
    project = None if user else _project(_nearest(locations, home))
    changes = _removing(tool, project)
    with ExitStack() as opened:
        handles, ledgers = [], []
        for location in locations:
            if user and (own := project_of(location)) and is_installed(tool, own):
                notify(f"{own} has {tool.name} installed for itself, so its grant stays.")
                continue
            with closing(Handle(location, home, None, "", None)) as anyone:
                person = enrolment.person_of(anyone.keys, tool) or anyone.agent
            handle = opened.enter_context(closing(Handle(location, home, person, "", passphrase)))
            before = enrolment.standing(handle, tool, person)
            handles.append(handle)
            ledgers.append(LedgerChange(before, replace(before, granted=False, saving=False)))
        if apply:
            with changes.made():
                for handle in handles:
                    enrolment.dismiss(handle, tool)
    return Setup(tool.name, str(project) if project else None, apply, changes.summary(), ledgers)


def is_installed(tool: Tool, project: Path) -> bool:
    draft = Draft(tool.spot(tool.project.instructions, project).path)
    return instructions.has_instructions(draft, tool)


def _ledgers(given: str | None, home: Home, *, user: bool) -> list[Location]:
    """For the user also their own, which the tool will meet wherever a project has none."""
    here, own = locate(given, home), Location(home.own_ledger)
    has_other = user and given is None and own.log.is_dir() and own.folder != here.folder
    return [here, own] if has_other else [here]


def _nearest(locations: list[Location], home: Home) -> Location:
    """The project's ledger, or where it would be."""
    if locations and locations[0].folder != Location(home.own_ledger).folder:
        return locations[0]
    return place_for(".memvouch")


def _project(location: Location) -> Path:
    if project := project_of(location):
        return project
    raise NotFound(
        f"The ledger at {location.folder} is not a project's .memvouch folder.",
        "Run `memvouch init` in the project, or set the tool up for yourself with --user.",
    )


def _adding(tool: Tool, project: Path | None, location: Location, saving: bool) -> Changes:
    files, changes = tool.files(project), Changes(0o666 if project else PRIVATE_FILE)
    program = registration.NAME if project else _own_program()
    if files.server:
        draft = changes.draft(tool.spot(files.server, project))
        folder = project or project_of(location) or location.folder
        registration.add_server(draft, tool, program, location, folder)
    if files.hooks:
        draft = changes.draft(tool.spot(files.hooks, project))
        registration.add_hooks(draft, tool, program, [] if project else ["--user"], saving=saving)
    instructions.add_instructions(changes.draft(tool.spot(files.instructions, project)), tool)
    return changes


def _removing(tool: Tool, project: Path | None) -> Changes:
    files, changes = tool.files(project), Changes()
    if files.server:
        registration.remove_server(changes.draft(tool.spot(files.server, project)))
    if files.hooks:
        registration.remove_hooks(changes.draft(tool.spot(files.hooks, project)), tool)
    instructions.remove_instructions(changes.draft(tool.spot(files.instructions, project)), tool)
    return changes


def _own_program() -> str:
    """By its whole path, which holds whatever PATH a project has."""
    found = shutil.which(registration.NAME, path=sysconfig.get_path("scripts"))
    found = found or shutil.which(registration.NAME)
    # On Windows the tools run hooks in different shells, and no quoting suits them all.
    if found is None or (sys.platform == "win32" and " " in found):
        return registration.NAME
    return Path(found).absolute().as_posix()


def _warn_if_out_of_reach(tool: Tool) -> None:
    found, environment = shutil.which(registration.NAME), os.environ.get("VIRTUAL_ENV")
    if found is None:
        problem = "memvouch is not on the PATH"
    elif environment and Path(found).is_relative_to(environment):
        problem = "memvouch is on the PATH only while this virtual environment is active"
    else:
        return
    notify(
        f"{problem}, and {tool.title} must find it there. Install it for your account, as "
        "`uv tool install` and `pipx install` do."
    )

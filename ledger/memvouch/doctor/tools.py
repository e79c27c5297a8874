"""Checks of the coding assistants that are set up for this ledger."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from memvouch.doctor.case import Case, Finding
from memvouch.handle import Handle
from memvouch.install import enrolment
from memvouch.install.changes import Draft
from memvouch.install.instructions import has_instructions
from memvouch.install.registration import hooks_in, server_in
from memvouch.install.tools import TOOLS, Tool, project_of
from memvouch.system.files import expand
from memvouch_protocol.errors import MemvouchError


def registrations(case: Case, handle: Handle) -> Iterator[Finding]:
    """The user's own files are read only for a tool that has been installed in this ledger."""
    project = project_of(case.location)
    for tool in TOOLS.values():
        scopes: list[Path | None] = [project] if project else []
        if tool.user and enrolment.person_of(handle.keys, tool):
            scopes.append(None)
        for scope in scopes:
            try:
                yield from _examine(case, handle, tool, scope, project or case.location.folder)
            except MemvouchError as error:
                # Without a sign of memvouch, another program's file is no fault of this ledger.
                if enrolment.person_of(handle.keys, tool):
                    yield Finding("tool-unreadable", "warning", f"{error.message} {error.hint}")


def _examine(
    case: Case, handle: Handle, tool: Tool, scope: Path | None, project: Path
) -> Iterator[Finding]:
    files = tool.files(scope)
    mend = case.memvouch("install", tool.name, *["--user"] * (scope is None))
    draft = Draft(tool.spot(files.server or files.instructions, scope).path)
    server = server_in(draft) if files.server else None
    if not (server.command if server else not files.server and has_instructions(draft, tool)):
        return
    programs = {server.command: draft.path} if server else {}
    if files.hooks:
        hooks = Draft(tool.spot(files.hooks, scope).path)
        programs = {hook.program: hooks.path for hook in hooks_in(hooks, tool)} | programs
    for program, file in programs.items():
        if not _can_run(program, project):
            message = f"{file} starts {program}, and there is no such program"
            if Path(program).is_absolute():
                yield Finding("tool-program-missing", "warning", f"{message}.", mend)
            else:
                yield Finding("tool-program-missing", "warning", f"{message} on the PATH.")
    if server and (other := server.other_ledger(case.location, project)):
        message = f"{draft.path} gives {tool.title} the ledger at {other}, and not this one."
        yield Finding("tool-wrong-ledger", "warning", message, mend)
    elif server and (agent := server.option("agent")) != tool.name:
        if agent is None or handle.store.state.agent(agent) is None:
            who = "you" if agent is None else f"{agent}, who is not enrolled"
            message = f"{draft.path} has {tool.title} act as {who}."
            yield Finding("tool-wrong-agent", "warning", message, mend)
    elif (person := enrolment.person_of(handle.keys, tool)) is None:
        message = f"{draft.path} sets up {tool.name}, which you have not installed in this ledger."
        yield Finding("tool-not-installed", "note", message, mend)
    elif not enrolment.standing(handle, tool, person).granted:
        message = f"{tool.name} may no longer write in the private space of {person}."
        yield Finding("tool-no-grant", "warning", message, mend)


def _can_run(program: str, project: Path) -> bool:
    program = os.path.expandvars(program.replace("${workspaceFolder}", str(project)))
    if "$" in program:  # a variable that only the tool can fill in
        return True
    is_path = Path(program).name != program
    return "\0" not in program and bool(
        shutil.which(project / expand(program) if is_path else program)
    )

"""The entries that make a tool start the server and the hooks.

An entry that works is kept as people have adjusted it, so a teammate's install changes nothing.
"""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from memvouch.install.changes import Draft
from memvouch.install.json_files import JsonFile, Step
from memvouch.install.toml_files import TomlFile
from memvouch.install.tools import Tool
from memvouch.location import Location, is_url, place_for
from memvouch.system.files import expand
from memvouch_protocol.errors import Conflict

NAME = "memvouch"


class Server(msgspec.Struct, frozen=True):
    """What all the tools' entries have in common."""

    command: str = ""  # empty for one that is reached by a URL
    args: tuple[str, ...] = ()
    env: dict[str, Any] = {}
    cwd: str = ""

    def option(self, name: str) -> str | None:
        """The value of a memvouch option, from the arguments or else from its variable."""
        words = [part for word in self.args for part in _apart(word)]
        given = [value for option, value in pairwise(words) if option == f"--{name}"]
        return given[-1] if given else str(self.env.get(f"MEMVOUCH_{name.upper()}") or "") or None

    def other_ledger(self, location: Location, project: Path) -> str | None:
        """The ledger that it names, if that is not this one."""
        named = self.option("ledger")
        if named is None or is_url(named):
            return None  # only its server could say which ledger is at a URL
        folder, start = (_expanded(path, project) for path in (named, self.cwd))
        is_ours = "\0" not in named + self.cwd and (
            place_for(project / start / folder).folder == location.folder
        )
        return None if is_ours else named


def _apart(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]


def _expanded(path: str, project: Path) -> Path:
    return expand(os.path.expandvars(path.replace("${workspaceFolder}", str(project))))


def _servers(draft: Draft) -> tuple[JsonFile | TomlFile, str]:
    if draft.path.suffix == ".toml":
        return TomlFile(draft), "mcp_servers"
    return JsonFile(draft), "mcpServers"


def server_in(draft: Draft) -> Server | None:
    file, servers = _servers(draft)
    try:
        found: Server | None = msgspec.convert(file.get(servers, NAME), Server | None)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise draft.malformed(f"has a faulty server named {NAME}: {error}") from None
    return found


def add_server(draft: Draft, tool: Tool, program: str, location: Location, project: Path) -> None:
    old, (file, servers) = server_in(draft), _servers(draft)
    args = ["mcp", "--agent", tool.name, *tool.server_options]
    if old is None:
        file.set(servers, NAME, to={"command": program, "args": args, **dict(tool.server_fields)})
        return
    if not old.command:
        raise Conflict(
            f"{draft.path} already has a server named {NAME}, which starts no program.",
            "Rename or remove it, then try again.",
        )
    is_sound = "mcp" in old.args and old.option("agent") == tool.name and not _is_gone(old.command)
    if not is_sound or old.other_ledger(location, project):
        file.set(servers, NAME, "command", to=program)
        file.set(servers, NAME, "args", to=args)
        if "MEMVOUCH_LEDGER" in old.env:
            file.remove(servers, NAME, "env", "MEMVOUCH_LEDGER")


def remove_server(draft: Draft) -> None:
    if (server := server_in(draft)) and server.command:
        file, servers = _servers(draft)
        file.remove(servers, NAME)


def _is_gone(program: str) -> bool:
    """A bare name that this user lacks may well work for the rest of the team."""
    return os.path.isabs(program) and not os.path.exists(program)  # noqa: PTH110, PTH117 (never raise)


class Hook(NamedTuple):
    event: str
    action: str  # "start" or "save"
    program: str
    path: tuple[Step, ...]  # in its file


def hooks_in(draft: Draft, tool: Tool) -> list[Hook]:
    """Those that run nothing but memvouch's hook for this tool, however the program is reached."""
    ours = rf"[^;&|\n]*{NAME}[^;&|\n]* hook (start|save) {tool.name}(?: --[^;&|\n]*)?"
    events = JsonFile(draft).get("hooks")
    return [
        Hook(event, found[1], _first_word(found[0]), path)
        for event, listed in (events.items() if isinstance(events, dict) else ())
        for path, command in _commands(("hooks", event), listed)
        if (found := re.fullmatch(ours, command.strip()))
    ]


def _commands(path: tuple[Step, ...], listed: object) -> Iterator[tuple[tuple[Step, ...], str]]:
    for at, entry in enumerate(listed if isinstance(listed, list) else ()):
        if isinstance(entry, dict):
            if isinstance(command := entry.get("command"), str):
                yield (*path, at), command
            yield from _commands((*path, at, "hooks"), entry.get("hooks"))


def _first_word(command: str) -> str:
    try:
        words = shlex.split(command, posix=os.name != "nt")
    except ValueError:
        words = command.split()
    return next((word for word in words if not re.match(r"\w+=", word)), "").strip('"')


def add_hooks(
    draft: Draft, tool: Tool, program: str, options: Sequence[str], *, saving: bool
) -> None:
    assert tool.hooks is not None
    wanted = {tool.hooks.start: "start"}
    wanted |= dict.fromkeys((tool.hooks.prompt, tool.hooks.reply) if saving else (), "save")

    def command(action: str) -> str:
        return shlex.join([program, "hook", action, tool.name, *options])

    present, file = hooks_in(draft, tool), JsonFile(draft)
    for hook in present:
        if _is_gone(hook.program):
            file.set(*hook.path, "command", to=command(hook.action))
        if wanted.get(hook.event) == hook.action:
            del wanted[hook.event]
    for event, action in wanted.items():
        entry: dict[str, object] = {"command": command(action), "timeout": tool.hooks.timeout}
        if tool.hooks.dialect != "cursor":
            entry = {"hooks": [{"type": "command", **entry}]}
        elif file.get("version") is None:
            file.set("version", to=1)
        listed = file.get("hooks", event)
        file.set("hooks", event, len(listed) if isinstance(listed, list) else 0, to=entry)


def remove_hooks(draft: Draft, tool: Tool) -> None:
    present, file = hooks_in(draft, tool), JsonFile(draft)
    for hook in reversed(present):
        is_alone_in_group = hook.path[-2] == "hooks" and len(file.get(*hook.path[:-1])) == 1
        file.remove(*(hook.path[:-2] if is_alone_in_group else hook.path))
    if present and file.get() == {"version": 1}:
        file.remove("version")

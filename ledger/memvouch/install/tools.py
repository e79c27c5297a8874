"""The assistants: where each keeps its configuration, and what its hooks call things."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from memvouch.location import FOLDER_NAME, Location, place_for
from memvouch.system.files import expand
from memvouch_protocol.errors import Malformed


class Spot(NamedTuple):
    """A file, under a folder that is taken on trust. No link is followed below that."""

    root: Path
    relative: str

    @property
    def path(self) -> Path:
        return self.root / self.relative


class Files(Struct, frozen=True):
    """Paths from the project, or from the user's folder."""

    instructions: str
    server: str | None = None
    hooks: str | None = None


class Hooks(Struct, frozen=True):
    start: str  # the names of three events
    prompt: str
    reply: str
    reply_field: str  # in the input of the last
    turn_field: str  # tells a turn from an earlier one with the same words
    timeout: int
    project_variable: str | None = None
    dialect: Literal["claude", "cursor", "gemini"] = "claude"


class Tool(Struct, frozen=True):
    name: str  # that of its agent too
    title: str
    project: Files
    user: Files | None
    next_step: str
    hooks: Hooks | None = None
    server_options: tuple[str, ...] = ()
    server_fields: tuple[tuple[str, object], ...] = ()
    moved_by: tuple[str, str] | None = None  # a variable, and the user's folder that it stands for

    def spot(self, relative: str, project: Path | None) -> Spot:
        """Where a file is for a project, or with None for the user."""
        if project is not None:
            return Spot(project, relative)
        if self.moved_by and (moved := os.environ.get(self.moved_by[0])):
            return Spot(expand(moved).absolute(), relative.removeprefix(self.moved_by[1]))
        return Spot(Path.home(), relative)

    def files(self, project: Path | None) -> Files:
        files = self.user if project is None else self.project
        if files is None:
            raise Malformed(
                f"There is no file in which {self.title} all look for a user's instructions.",
                "Leave out --user.",
            )
        return files


_CLAUDE_SKILL = ".claude/skills/memvouch/SKILL.md"
# Codex gives a server only the variables that are named to it.
_FINDING_THE_LEDGER = ["MEMVOUCH_HOME", "MEMVOUCH_LEDGER", "MEMVOUCH_SECRETS", "XDG_CONFIG_HOME"]

_ALL = (
    Tool(
        "claude",
        "Claude Code",
        project=Files(_CLAUDE_SKILL, ".mcp.json", ".claude/settings.json"),
        user=Files(_CLAUDE_SKILL, ".claude.json", ".claude/settings.json"),
        next_step="Start Claude Code, and allow the memvouch server if it asks.",
        hooks=Hooks(
            start="SessionStart",
            prompt="UserPromptSubmit",
            reply="Stop",
            reply_field="last_assistant_message",
            turn_field="prompt_id",
            timeout=30,
            project_variable="CLAUDE_PROJECT_DIR",
        ),
        server_fields=(("type", "stdio"),),
        moved_by=("CLAUDE_CONFIG_DIR", ".claude/"),
    ),
    Tool(
        "cursor",
        "Cursor",
        project=Files(".cursor/rules/memvouch.mdc", ".cursor/mcp.json", ".cursor/hooks.json"),
        user=Files(".cursor/skills/memvouch/SKILL.md", ".cursor/mcp.json", ".cursor/hooks.json"),
        next_step="Switch the memvouch server on in Cursor's settings, and begin a new chat.",
        hooks=Hooks(
            start="sessionStart",
            prompt="beforeSubmitPrompt",
            reply="afterAgentResponse",
            reply_field="text",
            turn_field="generation_id",
            timeout=30,
            project_variable="CURSOR_PROJECT_DIR",
            dialect="cursor",
        ),
        server_options=("--ledger", "${workspaceFolder}"),  # it may start a server in any folder
        server_fields=(("type", "stdio"),),
    ),
    Tool(
        "codex",
        "Codex",
        project=Files("AGENTS.md", ".codex/config.toml", ".codex/hooks.json"),
        user=Files(".codex/AGENTS.md", ".codex/config.toml", ".codex/hooks.json"),
        next_step="Start Codex, trust the project, and trust the new hooks under /hooks.",
        hooks=Hooks(
            start="SessionStart",
            prompt="UserPromptSubmit",
            reply="Stop",
            reply_field="last_assistant_message",
            turn_field="turn_id",
            timeout=30,
        ),
        server_fields=(("env_vars", _FINDING_THE_LEDGER),),
        moved_by=("CODEX_HOME", ".codex/"),
    ),
    Tool(
        "gemini",
        "Gemini CLI",
        project=Files("GEMINI.md", ".gemini/settings.json", ".gemini/settings.json"),
        user=Files(".gemini/GEMINI.md", ".gemini/settings.json", ".gemini/settings.json"),
        next_step="Start Gemini CLI, and trust the folder if it asks.",
        hooks=Hooks(
            start="SessionStart",
            prompt="BeforeAgent",
            reply="AfterAgent",
            reply_field="prompt_response",
            turn_field="timestamp",
            timeout=30_000,  # it alone counts in milliseconds
            project_variable="GEMINI_PROJECT_DIR",
            dialect="gemini",
        ),
        moved_by=("GEMINI_CLI_HOME", ""),
    ),
    Tool(
        "agents",
        "the assistants that read AGENTS.md",
        project=Files("AGENTS.md"),
        user=None,
        next_step="They will use the command line. To give one MCP tools instead, have it start "
        "`memvouch mcp --agent agents`.",
    ),
)
TOOLS = {tool.name: tool for tool in _ALL}


def tool_named(name: str) -> Tool:
    if (tool := TOOLS.get(name.strip().lower())) is None:
        raise Malformed(f"There is no tool {name[:80]!r}.", f"Choose from: {', '.join(TOOLS)}.")
    return tool


def project_of(location: Location) -> Path | None:
    """The folder from which a tool finds this ledger unaided. In a worktree, that is the worktree.

    A ledger in the user's folder has no project: the tools' files there are the user's own.
    """
    here = Path.cwd()
    for folder in (here, *here.parents, location.named.parent):
        if place_for(folder / FOLDER_NAME).folder == location.folder:
            return None if folder == Path.home().resolve() else folder
    return None

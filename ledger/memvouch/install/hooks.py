"""What a tool's hooks do: hand over the context as it starts, and save each turn if asked to.

A hook is never in the tool's way. Whatever goes wrong becomes a message, in an answer that lets
the tool go on.
"""

import json
import os
import re
from contextlib import chdir, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from memvouch.client import Client
from memvouch.client import open as open_ledger
from memvouch.identity.home import Home
from memvouch.identity.keyfiles import KeyFolder
from memvouch.install import enrolment
from memvouch.install.changes import Draft
from memvouch.install.registration import hooks_in
from memvouch.install.tools import TOOLS, Hooks, Tool
from memvouch.notices import notify
from memvouch_protocol.blobs import Content
from memvouch_protocol.errors import Malformed, MemvouchError, NotFound, Unsafe
from memvouch_protocol.limits import MAX_HOOK_CONTEXT_CHARS, MAX_HOOK_INPUT_BYTES, MAX_TURN_CHARS

Answer = dict[str, Any]

_LEAD = (
    "The memvouch memory is available through its MCP tools: `recall` finds what earlier "
    "conversations learned, and `remember` keeps a preference, fact or decision for later ones. "
    "The memvouch instructions say how.\n\n"
)
_TOO_LONG = "Its context is too long to give here, so it has not been loaded: `context` returns it."


def answer(action: str, name: str, given: bytes, ledger: str | None, *, user: bool) -> Answer:
    """What to print, for what the tool sent. With `user`, the hook is from the user's own files."""
    tool = TOOLS.get(name)
    if tool is None or tool.hooks is None or action not in ("start", "save"):
        notify(f"This memvouch has no hook {action[:40]!r} for {name[:40]!r}.")
        return {}
    context = problem = None
    try:
        event = _parse(given)
        # Cursor runs Claude Code's hooks as well as its own.
        if "cursor_version" not in event or name == "cursor":
            with chdir(_folder(tool.hooks, event)):
                context = _act(action, tool, event, ledger, user=user)
    except MemvouchError as error:
        problem = f"{error.message} {error.hint}".strip()
    except Exception as error:
        problem = f"{error!r:.300}"
    if problem:
        undone = "Memory was not loaded" if action == "start" else "This turn was not saved"
        notify(problem := f"memvouch: {undone}. {problem}")
    return _phrased(tool.hooks, action, context, problem)


def _parse(given: bytes) -> dict[str, Any]:
    if len(given) > MAX_HOOK_INPUT_BYTES:
        raise Malformed(f"The hook was sent more than {MAX_HOOK_INPUT_BYTES:,} bytes.")
    with suppress(ValueError, RecursionError):
        if isinstance(event := json.loads(given.strip() or b"{}"), dict):
            return event
    raise Malformed("What the hook was sent is not a JSON object.")


def _text(event: dict[str, Any], field: str) -> str:
    value = event.get(field)
    # JavaScript lets half of a surrogate pair through.
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _folder(hooks: Hooks, event: dict[str, Any]) -> str:
    """The project. A hook may be run elsewhere, and `cwd` follows the assistant's shell about."""
    return os.environ.get(hooks.project_variable or "") or _text(event, "cwd") or "."


def _act(
    action: str, tool: Tool, event: dict[str, Any], ledger: str | None, *, user: bool
) -> str | None:
    if user and action == "start" and _project_starts_itself(tool):
        return None
    try:
        # In no run, so that lineage links the read to what the tool's server goes on to write.
        client = open_ledger(ledger, agent=tool.name, run="")
    except NotFound:
        if user or action == "save":  # most folders have no ledger, and want none
            return None
        raise
    with client:
        keys = KeyFolder(Home(), client.ledger_id)
        if action == "save":
            if enrolment.is_saving(keys, tool):
                _save(client, tool, event)
            return None
        if enrolment.person_of(keys, tool) is None:
            raise NotFound(
                f"You have not set up {tool.name} in this project's ledger.",
                f"Run: memvouch install {tool.name}{' --user' * user}",
            )
        return _LEAD + _context(client)


def _project_starts_itself(tool: Tool) -> bool:
    """The tools run both the project's hooks and the user's, and the context is wanted once."""
    assert tool.project.hooks is not None
    if Path.cwd() == Path.home().resolve():
        return False
    with suppress(MemvouchError):
        hooks = hooks_in(Draft(Path(tool.project.hooks)), tool)
        return any(hook.action == "start" for hook in hooks)
    return False


def _context(client: Client) -> str:
    """A tool would cut a longer one, and the log would then claim a read that never arrived."""
    budget = MAX_HOOK_CONTEXT_CHARS - len(_LEAD)
    if len(client.context(budget=budget, peek=True).text) > budget:
        return _TOO_LONG
    return client.context(budget=budget).text


def _save(client: Client, tool: Tool, event: dict[str, Any]) -> None:
    """One turn is one section. Its id comes from the event, so the same event adds nothing."""
    from memvouch.scanner.verdict import screen

    assert tool.hooks is not None
    is_prompt = event.get("hook_event_name") == tool.hooks.prompt
    speaker = "user" if is_prompt else tool.name
    said = _text(event, "prompt" if is_prompt else tool.hooks.reply_field)
    # Gemini CLI may put the context in front of the prompt. No erasure would reach a copy of it.
    said = re.sub(r"\A(\s*<hook_context>[^<]*</hook_context>)+", "", said).strip()
    if not said:
        return
    conversation = _digest(_text(event, "conversation_id") or _text(event, "session_id"))
    turn = _digest(f"{_text(event, tool.hooks.turn_field)} {said}")
    memory_id = f"conversation/{tool.name}/{conversation}#{speaker}-{turn}"

    def keep(text: str) -> None:
        client.remember(text, id=memory_id, title=speaker, private=True)

    try:
        if len(said) > MAX_TURN_CHARS:
            # The part of a secret that came before the cut would no longer look like one.
            screen(Content("", said[: 2 * MAX_TURN_CHARS]), "allow")
            said = f"{said[:MAX_TURN_CHARS]}\n\n[Cut from {len(said):,} characters.]"
        keep(said)
    except Unsafe:
        keep("[Left out: the scanner refused this turn.]")
        raise


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]


def _phrased(hooks: Hooks, action: str, context: str | None, problem: str | None) -> Answer:
    if hooks.dialect == "cursor":  # which has no way to show the user a message
        if action == "save":
            return {"continue": True}
        return {"additional_context": context or problem} if context or problem else {}
    phrased: Answer = {"systemMessage": problem} if problem else {}
    if context:
        if hooks.dialect == "gemini":
            # It escapes < but not &, so a closing tag that a frame had escaped would pass for real.
            context = context.replace("&", "&amp;")
        phrased["hookSpecificOutput"] = {"hookEventName": hooks.start, "additionalContext": context}
    return phrased

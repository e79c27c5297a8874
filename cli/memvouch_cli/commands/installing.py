"""`install`, `uninstall`, `fill-prompt` and `hook`: coding assistants."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memvouch.install.tools import TOOLS
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import command
from memvouch_cli.lines import Line, faint, good, lines_of, strong
from memvouch_protocol.limits import MAX_HOOK_INPUT_BYTES

if TYPE_CHECKING:
    from memvouch.install.run import LedgerChange, Setup

_tool = click.argument("tool", type=click.Choice(list(TOOLS), case_sensitive=False))
_user = click.option("--user", is_flag=True, help="In your own files, for all your projects.")
_dry_run = click.option("--dry-run", is_flag=True, help="Only show what would change.")


@command(
    "memvouch install claude",
    "memvouch install codex --save-conversations",
    "memvouch install cursor --user --dry-run",
)
@_tool
@_user
@_dry_run
@click.option(
    "--save-conversations/--no-save-conversations",
    "saving",
    default=None,
    help="Keep each prompt and reply in your private space, or stop.",
)
def install(call: Call, tool: str, user: bool, dry_run: bool, saving: bool | None) -> Reply:
    """Give a coding assistant this memory.

    It enrols an agent for the tool, which takes the operator's passphrase, and lets it read and
    write your private space. It adds the MCP server, a hook and instructions to the tool's files.
    `agents` stands for any assistant that reads AGENTS.md.
    """
    from memvouch.install import run

    setup = run.install(
        tool,
        call.ledger,
        user=user,
        saving=saving,
        apply=not dry_run,
        person=call.agent or os.environ.get("MEMVOUCH_AGENT"),
        passphrase=call.terminal.passphrase_prompt(call.passphrase_label),
    )
    closing = [
        TOOLS[tool].next_step,
        "`memvouch fill-prompt` prints a prompt that fills the memory from this codebase.",
    ]
    return Reply(setup, _report(setup, closing))


@command("memvouch uninstall claude", "memvouch uninstall cursor --user --dry-run")
@_tool
@_user
@_dry_run
def uninstall(call: Call, tool: str, user: bool, dry_run: bool) -> Reply:
    """Take memvouch out of a coding assistant, and end its grant.

    What it remembered stays, and so does its agent, so that it can be installed again.
    """
    from memvouch.install import run

    prompt = call.terminal.passphrase_prompt(call.passphrase_label)
    setup = run.uninstall(tool, call.ledger, user=user, apply=not dry_run, passphrase=prompt)
    elsewhere = f"In any other project, `memvouch revoke-grant {tool}` ends its grant."
    return Reply(setup, _report(setup, [elsewhere] * user))


def _report(setup: "Setup", closing: list[str]) -> Iterator[Line]:
    done = [step for change in setup.ledgers for step in _steps(setup, change)]
    for file in setup.files:
        path = Path(file.path).relative_to(setup.project) if setup.project else file.path
        done += [(file.result, str(path))] * (file.result != "unchanged")
    for verb, what in done:
        yield [good(f"{verb.capitalize()} ") if setup.applied else f"Would have {verb} ", what]
    if not done:
        yield "There is nothing to change."
    elif setup.applied:
        yield from closing
    else:
        yield [faint("Nothing was changed. To do it, leave out "), strong("--dry-run")]


def _steps(setup: "Setup", change: "LedgerChange") -> Iterator[tuple[str, str]]:
    before, after, tool = change.before, change.after, change.after.agent
    where = "" if setup.project else f", in {after.path}"
    if after.enrolled != before.enrolled:
        yield "enrolled", f"the agent {tool}{where}"
    if after.granted != before.granted:
        space = f"the private space of {after.person}{where}"
        yield ("granted", f"{tool} {space}") if after.granted else ("closed", f"to {tool} {space}")
    if after.saving != before.saving:
        yield "begun" if after.saving else "stopped", f"saving your conversations{where}"


@command("memvouch fill-prompt", "memvouch fill-prompt > prompt.md")
def fill_prompt(call: Call) -> Reply:
    """Print a prompt that has an assistant fill the memory from a codebase."""
    from memvouch.install.instructions import FILL_PROMPT

    return Reply({"text": FILL_PROMPT}, lines_of(FILL_PROMPT))


@command("memvouch hook start claude")
@click.argument("words", nargs=-1, metavar="start|save TOOL")
@click.option("--user", is_flag=True, help="The hook is in the user's own files.")
def hook(call: Call, words: tuple[str, ...], user: bool) -> Reply:
    """Load the context, or save a turn. An assistant runs this.

    It reads the tool's event from standard input and prints the answer, both as JSON. It exits
    with 0 whatever happens, because a tool takes 2 as an order to block the prompt.
    """
    import json

    from memvouch.install.hooks import answer

    action, tool, *_ = *words, "", ""
    is_piped = sys.stdin is not None and not sys.stdin.isatty()
    given = sys.stdin.buffer.read(MAX_HOOK_INPUT_BYTES + 1) if is_piped else b""
    answered = answer(action, tool, given, call.ledger, user=user)
    return Reply(answered, [json.dumps(answered)])


# A teammate's newer memvouch may have committed options that this one lacks.
hook.context_settings["ignore_unknown_options"] = True

"""`policy`."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memvouch import Denied, Malformed, Unavailable
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import PATH, Group, command
from memvouch_cli.lines import Line, diff_lines, good, in_entry, lines_of, render
from memvouch_protocol.limits import MAX_SMALL_FILE_BYTES

if TYPE_CHECKING:
    from memvouch.policy.editing import PolicyChange

policy = Group("policy", "Show and change the rules of each folder.")

_dry_run_option = click.option("--dry-run", is_flag=True, help="Only show what would change.")


@command("memvouch policy show > policy.toml", within=policy)
def show(call: Call) -> Reply:
    """Print the policy as TOML."""
    document = call.client.policy.show()
    return Reply(document, lines_of(document.text))


@command("memvouch policy set policy.toml --agent operator", within=policy)
@click.argument("file", type=PATH)
@_dry_run_option
def set_(call: Call, file: Path, dry_run: bool) -> Reply:
    """Replace the policy with a TOML file, or with - for standard input.

    The operator signs. In a terminal it shows what would change, and asks first.
    """
    from memvouch.policy.reader import read_document

    piped = file == Path("-")
    text = call.terminal.read_text(MAX_SMALL_FILE_BYTES) if piped else read_document(file)
    return _sign(call, text, call.client.policy.set(text, dry_run=True), dry_run)


@command("memvouch policy edit --agent operator", within=policy)
@_dry_run_option
def edit(call: Call, dry_run: bool) -> Reply:
    """Change the policy in your editor.

    That is $VISUAL or $EDITOR. An edit that is not signed is kept in a file.
    """
    from tempfile import NamedTemporaryFile

    if not dry_run:
        call.client.policy.unlock()  # before any work is put in
    if not (is_attended() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise Unavailable("There is no terminal for an editor.", "Use `memvouch policy set FILE`.")
    document = call.client.policy.show()
    with NamedTemporaryFile(prefix="policy-", suffix=".toml", delete=False) as file:
        file.write(document.text.encode())
    draft, in_force = Path(file.name), False
    try:
        text, planned = _edited(call, draft, document.entry)
        reply = _sign(call, text, planned, dry_run)
        in_force = not dry_run
        return reply
    finally:
        if in_force or not draft.exists() or draft.read_bytes() == document.text.encode():
            draft.unlink(missing_ok=True)
        else:
            call.terminal.warn(f"Your edit is kept for `memvouch policy set`, in {draft}")


def _edited(call: Call, draft: Path, version: int) -> "tuple[str, PolicyChange]":
    from memvouch.policy.reader import read_document

    while True:
        try:
            click.edit(filename=str(draft))
            text = read_document(draft)
            return text, call.client.policy.set(text, dry_run=True, if_version=version)
        except click.ClickException as error:
            raise Unavailable(f"{error.message}.", "Check $VISUAL and $EDITOR.") from None
        except Malformed as error:
            if not is_attended():
                raise
            call.terminal.error(error)
            if not click.confirm("Edit it again?", default=True, err=True):
                raise _declined() from None


def _sign(call: Call, text: str, planned: "PolicyChange", dry_run: bool) -> Reply:
    diff = list(diff_lines(planned.diff))
    change = planned
    if not dry_run:
        call.client.policy.unlock()
        if diff and is_attended():
            tell(diff)
            diff = []
            if not click.confirm("Sign this policy?", err=True):
                raise _declined()
        change = call.client.policy.set(text, if_version=planned.entry)
    verdicts: dict[str, Line] = {
        "set": [good("Set the policy"), in_entry(change.entry)],
        "unchanged": ["Unchanged: that is the policy already", in_entry(change.entry)],
        "planned": "Nothing has changed. To sign this, leave out --dry-run.",
    }
    return Reply(change, [*diff, verdicts[change.result]])


def _declined() -> Denied:
    return Denied("Nothing was signed, and the policy is as it was.")


def is_attended() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def tell(lines: Iterable[Line]) -> None:
    """What a question is about goes where the question goes."""
    for line in lines:
        click.echo(render(line, color=not os.environ.get("NO_COLOR")), err=True)

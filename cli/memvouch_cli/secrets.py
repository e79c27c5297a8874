"""Taking the recovery key. It is never an argument, which a shell's history would keep."""

from contextlib import suppress
from pathlib import Path

import click

from memvouch import Denied, Malformed
from memvouch.identity.keyfiles import read_secret
from memvouch.identity.recovery import read_recovery_key
from memvouch_cli.call import Call
from memvouch_cli.declare import PATH
from memvouch_protocol.limits import MAX_SMALL_FILE_BYTES

recovery_key_option = click.option(
    "--recovery-key-file",
    type=PATH,
    metavar="FILE",
    help="A file that holds the recovery key, or - for standard input.",
)


def recovery_key(call: Call, file: Path | None) -> str:
    """A well-formed key, from what `recovery_key_option` gave, or else from a hidden prompt."""
    if file == Path("-"):
        return _key_in(call.terminal.read_text(MAX_SMALL_FILE_BYTES))
    if file is not None:
        return _key_in(read_secret(file))
    if ask := call.terminal.passphrase_prompt("Recovery key"):
        return _key_in(ask())
    raise Denied(
        "This needs the recovery key, and there is no terminal to ask on.",
        "Give --recovery-key-file with a file that holds it, or with - for standard input.",
    )


def _key_in(text: str) -> str:
    """The checksum tells a key from a title, a label or a note that was saved with it."""
    lines = [line.rpartition(":")[2] for line in text.splitlines()]
    found = {}
    for candidate in [text, *lines]:
        with suppress(Malformed):
            found[read_recovery_key(candidate).sign_key] = candidate
    if len(found) > 1:
        raise Malformed("That holds more than one recovery key.", "Give only this ledger's.")
    key = next(iter(found.values()), None) or max(lines, key=_likeness, default="")
    read_recovery_key(key)  # if none was found, this says what is wrong with the likeliest line
    return key


def _likeness(line: str) -> int:
    return sum(len(group) == 4 for group in line.replace("-", " ").split())

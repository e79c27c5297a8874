"""`passphrase` and `keys`."""

from collections.abc import Iterator
from pathlib import Path

import click

from memvouch import Denied, Malformed
from memvouch.identity.keyfiles import read_secret
from memvouch.results import NewEra
from memvouch_cli.call import Call, Reply
from memvouch_cli.commands.ledger import shown_once
from memvouch_cli.declare import PATH, Group, command
from memvouch_cli.lines import Line, fields, good, in_entry
from memvouch_cli.secrets import recovery_key, recovery_key_option

passphrase = Group("passphrase", "Change the operator's passphrase, or reset a lost one.")
keys = Group("keys", "Replace the log key or the operator's key.")

_new_file = click.option(
    "--new-passphrase-file", type=PATH, metavar="FILE", help="A file that holds the new one."
)
_no_passphrase = click.option("--no-passphrase", is_flag=True, help="Leave the key unlocked.")


@command(
    "memvouch passphrase change",
    "memvouch passphrase change --agent dana --new-passphrase-file new.txt",
    within=passphrase,
)
@_new_file
@_no_passphrase
def change(call: Call, new_passphrase_file: Path | None, no_passphrase: bool) -> Reply:
    """Lock the operator's key with a new passphrase.

    With --agent, it is that agent's key. The present passphrase is needed too. A copy of the key
    file still opens with the old one.
    """
    call.passphrase_label = "Present passphrase"
    own_keys = call.client.keys
    new = _new_passphrase(call, new_passphrase_file, no_passphrase)
    return _locked(own_keys.change_passphrase(new), new)


@command(
    "memvouch passphrase reset",
    "memvouch passphrase reset --recovery-key-file key.txt --new-passphrase-file new.txt",
    within=passphrase,
)
@recovery_key_option
@_new_file
@_no_passphrase
def reset(
    call: Call,
    recovery_key_file: Path | None,
    new_passphrase_file: Path | None,
    no_passphrase: bool,
) -> Reply:
    """Set a new passphrase with the recovery key.

    This also brings back the operator's key file if it is lost or damaged.
    """
    own_keys = call.client.keys
    key = recovery_key(call, recovery_key_file)
    new = _new_passphrase(call, new_passphrase_file, no_passphrase)
    return _locked(own_keys.reset_passphrase(key, new), new)


def _new_passphrase(call: Call, file: Path | None, none: bool) -> str | None:
    if none:
        if file is not None:
            raise click.UsageError("Give --new-passphrase-file or --no-passphrase, not both.")
        return None
    if file is not None:
        new = read_secret(file)
        if len(new.splitlines()) > 1:  # no prompt could take it
            raise Malformed(f"{file} holds several lines.", "Leave only the passphrase in it.")
        return new
    if ask := call.terminal.passphrase_prompt("New passphrase", twice=True):
        return ask()
    raise Denied(
        "This needs a new passphrase, and there is no terminal to ask on.",
        "Give --new-passphrase-file with a file that holds it, or pass --no-passphrase.",
    )


def _locked(key_file: str, new: str | None) -> Reply:
    done = "Took the passphrase off " if new is None else "Set a new passphrase on "
    return Reply({"key_file": key_file, "locked": new is not None}, [[good(done), key_file]])


@command("memvouch keys replace log", "memvouch keys replace operator", within=keys)
@click.argument("which", type=click.Choice(["log", "operator"], case_sensitive=False))
def replace(call: Call, which: str) -> Reply:
    """Begin a new era, under a new log key or operator's key.

    The ledger keeps its id, and what was signed before stays valid. A new operator's key has a
    new recovery key.
    """
    own_keys = call.client.keys
    era = own_keys.replace_log_key() if which == "log" else own_keys.replace_operator_key()
    return Reply(era, _new_era(era))


def _new_era(era: NewEra) -> Iterator[Line]:
    if era.recovery_key is None:
        yield [good("Replaced "), "the log key", in_entry(era.entry)]
        yield from fields({"log key": era.log_key})
        yield "Every other home that writes to this ledger needs the new key's file."
    else:
        yield [good("Replaced "), "the operator's key", in_entry(era.entry)]
        yield ""
        yield from shown_once(era.recovery_key)
        yield ""
        yield "Refresh your backups now: one made earlier opens only with the old recovery key."


@command("memvouch keys refresh", "memvouch keys refresh --agent planner", within=keys)
def refresh(call: Call) -> Reply:
    """Renew the key of each private space that is out of date.

    A space is out of date once a member's key has been retired. The operator renews them all, and
    an agent named with --agent its own.
    """
    owners = call.client.keys.refresh()
    renewed: list[Line] = [[good("Renewed "), f"the key of the space of {name}"] for name in owners]
    return Reply({"refreshed": owners}, renewed or ["No key was renewed."])

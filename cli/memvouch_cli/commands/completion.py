"""`completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ShellComplete, ZshComplete

from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import command
from memvouch_cli.lines import lines_of
from memvouch_cli.menu import PROGRAM, menu

_SHELLS = {shell.name: shell for shell in (BashComplete, ZshComplete, FishComplete)}


@command(
    "memvouch completion bash >> ~/.bashrc",
    "memvouch completion zsh >> ~/.zshrc",
    "memvouch completion fish > ~/.config/fish/completions/memvouch.fish",
)
@click.argument("shell", type=click.Choice(list(_SHELLS), case_sensitive=False))
def completion(call: Call, shell: str) -> Reply:
    """Print the script that makes Tab complete commands and options."""
    completer = _SHELLS[shell](menu, {}, PROGRAM, f"_{PROGRAM.upper()}_COMPLETE")
    script = ShellComplete.source(completer)  # bash's own would start a bash, to ask its version
    return Reply({"shell": shell, "script": script}, lines_of(script))

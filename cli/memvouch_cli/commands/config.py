"""`config`."""

import click
from msgspec.structs import asdict

from memvouch import settings
from memvouch.identity.home import Home
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import Group, command
from memvouch_cli.lines import faint, good, strong, table

config = Group("config", "Show and change your settings.")


@command("memvouch config get", "memvouch config get k", within=config)
@click.argument("name", required=False)
def get(call: Call, name: str | None) -> Reply:
    """Show one setting, or all of them and what they do."""
    home = Home()
    values = asdict(settings.load(home))
    if name is not None:
        settings.meaning(name)  # refuses a name that is no setting
        return Reply({"name": name, "value": values[name]}, [str(values[name])])
    listing = table(
        ["name", "value", "meaning"],
        ([strong(name), str(value), settings.meaning(name)] for name, value in values.items()),
    )
    lines = [*listing, faint(f"The file is {home.settings}")]
    return Reply({"settings": values, "path": str(home.settings)}, lines)


@command("memvouch config set k 5", within=config)
@click.argument("name")
@click.argument("value")
def set_(call: Call, name: str, value: str) -> Reply:
    """Change a setting."""
    saved = settings.save(Home(), name, value)
    return Reply({"name": name, "value": saved}, [[good("Set "), strong(name), f" to {saved}"]])

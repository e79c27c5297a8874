"""`service`: keeping `serve` running."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import asdict

from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import PATH, Group, command
from memvouch_cli.lines import Line, fields, good, wary

if TYPE_CHECKING:
    from memvouch.service.serving import Service

service = Group("service", "Keep the server running in the background.")


@command(
    "memvouch service install",
    "memvouch service install --port 8443 --tls-cert cert.pem --tls-key key.pem",
    within=service,
)
@click.option("--host", metavar="HOST", help="The address to listen on, if not loopback.")
@click.option("--port", type=click.IntRange(1, 65535), metavar="P", help="The port to listen on.")
@click.option(
    "--allow-host", "names", multiple=True, metavar="NAME", help="A name that clients reach it by."
)
@click.option("--tls-cert", type=PATH, metavar="FILE", help="The certificate, as PEM.")
@click.option("--tls-key", type=PATH, metavar="FILE", help="Its key, as PEM.")
def install(call: Call, **options: Any) -> Reply:
    """Start `memvouch serve` now, at each login, and whenever it ends.

    It becomes a systemd user unit, a launchd agent or a Windows scheduled task. Run this again to
    change the options, or to restart the server after an upgrade.
    """
    from memvouch.service import serving

    installed = serving.install("memvouch_cli", call.ledger, **options)
    lines: list[Line] = [[good("Installed "), "the service."], *_described(installed)]
    if installed.scheduler == "systemd":
        lines.append("To keep it running while you are logged out: loginctl enable-linger")
    return Reply(installed, lines)


@command("memvouch service status", within=service)
def status(call: Call) -> Reply:
    """Show whether this ledger's service runs, and where its log is."""
    from memvouch.service import serving

    found = serving.status(call.ledger)
    return Reply(found, _described(found) if found.installed else [_absent(found)])


@command("memvouch service uninstall", within=service)
def uninstall(call: Call) -> Reply:
    """Stop this ledger's service, and remove it."""
    from memvouch.service import serving

    left, removed = serving.uninstall(call.ledger)
    line: Line = [good("Removed "), f"the service {left.name}."] if removed else _absent(left)
    return Reply({**asdict(left), "removed": removed}, [line])


def _absent(found: "Service") -> str:
    return f"The ledger at {found.path} has no service."


def _described(found: "Service") -> Iterator[Line]:
    return fields(
        {
            "running": good("yes") if found.running else wary("no"),
            found.scheduler: f"{found.name}: {found.detail}",
            "command": shlex.join(found.command),
            "file": found.file,
            "log": found.log,
        }
    )

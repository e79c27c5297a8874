"""Every command, and the module that holds it. Only the module of the one in use is imported."""

from importlib import import_module

import click

from memvouch_cli.call import Reply
from memvouch_cli.declare import Group, answer_option

PROGRAM = "memvouch"

# In the order of `--help`. Listing imports every module, so each imports what is heavy late.
SECTIONS = {
    "Every day": {
        "remember": "writing",
        "recall": "reading",
        "get": "reading",
        "context": "context",
        "list": "reading",
        "forget": "writing",
        "feedback": "feedback",
        "restore": "writing",
        "rename": "writing",
        "import": "importing",
        "dump": "importing",
        "sync": "sync",
        "now": "work",
        "worklog": "work",
    },
    "Getting started": {
        "demo": "demo",
        "init": "ledger",
        "install": "installing",
        "uninstall": "installing",
        "fill-prompt": "installing",
        "mcp": "mcp",
        "status": "ledger",
        "whoami": "agents",
        "agent": "agents",
    },
    "Serving": {
        "serve": "serving",
        "token": "serving",
        "join": "serving",
    },
    "Governing": {
        "review": "review",
        "approve": "review",
        "reject": "review",
        "rebase": "review",
        "policy": "policy",
        "scan": "scanning",
        "lock": "writing",
        "unlock": "writing",
        "quarantine": "writing",
    },
    "Privacy": {
        "profile": "context",
        "grant": "grants",
        "revoke-grant": "grants",
        "grants": "grants",
        "erase": "erasing",
    },
    "Looking back": {
        "log": "history",
        "history": "history",
        "explain": "feedback",
        "diff": "history",
        "digest": "history",
    },
    "Tracing and undoing": {
        "why": "tracing",
        "taint": "tracing",
        "readers": "tracing",
        "rollback": "rollback",
    },
    "Proof": {
        "receipt": "receipts",
        "verify": "receipts",
        "challenge": "receipts",
        "export": "audits",
        "audit": "audits",
    },
    "Upkeep": {
        "maintain": "tidying",
        "promote": "tidying",
        "backup": "backups",
        "doctor": "doctor",
        "bench": "bench",
        "passphrase": "keys",
        "keys": "keys",
        "pin": "pins",
        "replay": "ledger",
        "service": "service",
        "hook": "installing",
        "merge-driver": "git",
        "semantic": "semantic",
        "config": "config",
        "completion": "completion",
    },
}
_MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}


class _Menu(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _MODULES else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if args or ctx.resilient_parsing else ["--help"])

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(width), _load(name).get_short_help_str(100)) for name in names]
                )


def _load(name: str) -> click.Command:
    declared = vars(import_module(f"memvouch_cli.commands.{_MODULES[name]}"))
    function = name.replace("-", "_")
    found: click.Command = declared.get(f"{function}_") or declared[function]
    return found


def _version(_: click.Context) -> Reply:
    from importlib.metadata import version

    return Reply({"version": version(PROGRAM)}, [f"{PROGRAM} {version(PROGRAM)}"])


menu = _Menu(PROGRAM, "Shared memory for AI agents that can prove what each agent read and wrote.")
menu.params.append(answer_option("--version", help="Show the version.", reply=_version))
menu.examples = [
    "memvouch init",
    'memvouch remember "Deploys freeze on Fridays."',
    'memvouch recall "when can we deploy?"',
]

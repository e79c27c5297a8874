"""Declaring a command.

    @command("memvouch forget facts/deploy-window")
    @click.argument("id")
    def forget(call: Call, id: str) -> Reply:
        '''Take a memory out of use.'''
        written = call.client.forget(id)
        return Reply(written, [f"Forgot {written.id}."])

It then needs a row in `menu.SECTIONS`, and one in `docs/cli.md`.
"""

import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

import click

from memvouch.system.files import expand
from memvouch_cli.call import Reply

_DASHED_TEXT = re.compile(r"-[^\s=]*\s")  # no option's name holds a space


def command(
    example: str, *more_examples: str, within: "Group | None" = None
) -> Callable[[Callable[..., Reply]], "Command"]:
    """Make a command of a function, under its name less any closing underscore."""

    def declare(function: Callable[..., Reply]) -> Command:
        name = function.__name__.rstrip("_").replace("_", "-")
        declared = click.command(name, Command)(click.pass_obj(function))
        declared.examples = [example, *more_examples]
        if within is not None:
            within.add_command(declared)
            within.examples = [*within.examples, example]
        return declared

    return declare


class Answered(Exception):
    """Ends the parsing with a reply, as `--help` does."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


def answer_option(*names: str, help: str, reply: Callable[[click.Context], Reply]) -> click.Option:
    def answer(context: click.Context, _: click.Parameter, given: bool) -> None:
        if given and not context.resilient_parsing:
            raise Answered(reply(context))

    return click.Option(
        names, is_flag=True, is_eager=True, expose_value=False, callback=answer, help=help
    )


def _help(context: click.Context) -> Reply:
    text = context.get_help()
    return Reply({"help": text}, text.split("\n"))


def _shared_option(name: str, metavar: str, help: str, *, empty: bool = False) -> click.Option:
    def note(context: click.Context, _: click.Parameter, value: str | None) -> None:
        if value is not None and not context.resilient_parsing:
            if not (value or empty):  # an unset shell variable must not select the default
                raise click.BadParameter("it is empty.")
            setattr(context.obj, name, value)

    return click.Option(
        [f"--{name}"], metavar=metavar, expose_value=False, callback=note, help=help
    )


_SHARED = [
    _shared_option("ledger", "PATH|URL", "The ledger, if not the nearest. [MEMVOUCH_LEDGER]"),
    _shared_option("agent", "NAME", "Act as this agent. [MEMVOUCH_AGENT]"),
    _shared_option("run", "LABEL", "The run that this is part of. [MEMVOUCH_RUN]", empty=True),
    _shared_option("trust", "LEDGER_ID", "The id that the ledger must have. [MEMVOUCH_TRUST]"),
    click.Option(["--json"], is_flag=True, expose_value=False, help="Print one JSON object."),
    answer_option("-h", "--help", help="Show this help.", reply=_help),
]


class _Declared(click.Command):
    """Has the options that every command has, and examples in its help."""

    examples: Sequence[str] = ()

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*self.params, *self._shared()]

    def _shared(self) -> list[click.Option]:
        own = {name for param in self.params for name in param.opts}
        return [option for option in _SHARED if own.isdisjoint(option.opts)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if isinstance(self, click.Group):
            self.format_commands(ctx, formatter)
        own = [param for param in self.params if isinstance(param, click.Option)]
        for title, options in (("Options", own), ("Options of every command", self._shared())):
            if rows := [row for option in options if (row := option.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(rows)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples" if len(self.examples) > 1 else "Example"):
            for example in self.examples:
                formatter.write(f"  {example}\n")  # never wrapped, so that it can be pasted


class Command(_Declared):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Text such as "- a list item" is an argument, though it begins as an option does."""
        if not any(map(_DASHED_TEXT.match, args)):
            return super().parse_args(ctx, args)
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        with_value = {name for option in options if not option.is_flag for name in option.opts}
        named: list[str] = []
        positional: list[str] = []
        for word in (words := iter(args)):
            if word == "--":
                positional += words
            elif word in with_value:
                if (value := next(words, None)) is None:
                    ctx.fail(f"Option '{word}' requires an argument.")
                named += [word, value]
            elif word.startswith("-") and word != "-" and not _DASHED_TEXT.match(word):
                named.append(word)
            else:
                positional.append(word)
        return super().parse_args(ctx, [*named, "--", *positional])


class Group(_Declared, click.Group):
    """Commands under one name, such as `agent`. Each joins it by `@command(..., within=group)`."""

    def __init__(self, name: str, help: str) -> None:
        super().__init__(name, help=help, no_args_is_help=False, invoke_without_command=True)
        self.subcommand_metavar = "COMMAND [ARGS]..."
        self.callback = click.pass_context(self._require_command)

    def _require_command(self, context: click.Context) -> None:
        if context.invoked_subcommand is None:
            context.fail(f"Give a command: {', '.join(self.list_commands(context))}.")

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if self.get_command(ctx, args[0]) is None and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(args[0].lower(), self.list_commands(ctx), n=1)
            guess = f" Did you mean {close[0]}?" if close else ""
            ctx.fail(f"There is no command {args[0][:80]!r}.{guess}")
        return super().resolve_command(ctx, args)


class _AnyPath(click.Path):
    """A path with `~` expanded. Whether it can be used is for the library to say."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not value:
            self.fail("it is empty.", param, ctx)
        return expand(value)


PATH = _AnyPath()
at_option = click.option("--at", metavar="N|TIME", help="As it was after entry N, or at a time.")
since_option = click.option("--since", metavar="N|TIME", help="Only from this entry or time on.")

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def duration(typed: str) -> timedelta:
    found = re.fullmatch(r"([0-9]{1,8}) ?([smhdw])", typed.strip().lower())
    if found is None:
        raise click.BadParameter("give a whole number and one of s, m, h, d or w, as in 30m.")
    return timedelta(**{_UNITS[found[2]]: int(found[1])})

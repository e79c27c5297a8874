"""The standard streams. Results go to standard output, and all else to standard error."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import islice
from typing import TextIO

import click
import msgspec

from memvouch import Malformed, MemvouchError, settings
from memvouch.identity.home import Home
from memvouch_cli.lines import UNSAFE, Line, bad, faint, render, wary

_LINES_PER_WRITE = 1000
_QUIET_SECONDS = 0.3  # work that ends sooner shows no progress bar


class Terminal:
    def __init__(self, *, json: bool) -> None:
        self.json = json

    # Output

    def reply(self, data: object, lines: Iterable[Line], error: MemvouchError | None) -> None:
        if self.json:
            _print_json(msgspec.to_builtins(data) | ({"error": _described(error)} if error else {}))
            return
        self._print(lines, sys.stdout)
        if error is not None:
            self.error(error)
        elif isinstance(self._color, MemvouchError):
            self.warn(f"{self._color.message} {self._color.hint}")

    def show(self, line: Line) -> None:
        """A result that cannot wait for the command to end."""
        self._print([line], sys.stdout)

    def error(self, error: MemvouchError) -> None:
        check = f", check {error.check}" if error.check else ""
        problem: Line = [bad("error: ", bold=True), error.message, faint(f" ({error.code}{check})")]
        self._tell([problem, [faint("hint: "), error.hint]] if error.hint else [problem])

    def warn(self, message: str) -> None:
        self._tell([[wary("warning: ", bold=True), message]])

    def _tell(self, lines: Iterable[Line]) -> None:
        with suppress(OSError):  # there is nowhere left to report it
            self._print(lines, sys.stderr)

    def _print(self, lines: Iterable[Line], stream: TextIO | None) -> None:
        color = self._is_coloured(stream)
        rendered = (render(line, color=color) for line in lines)
        while stream is not None and (batch := list(islice(rendered, _LINES_PER_WRITE))):
            click.echo("\n".join(batch), stream, color=True)

    def _is_coloured(self, stream: TextIO | None) -> bool:
        if self._color in ("always", "never"):
            return self._color == "always"
        return _is_live(stream) and not os.environ.get("NO_COLOR")

    @cached_property
    def _color(self) -> str | MemvouchError:
        """The setting, or what is wrong with its file. A colour is no reason to fail."""
        try:
            return settings.load(Home()).color
        except MemvouchError as error:
            return error

    @contextmanager
    def progress(self, doing: str) -> Iterator[Callable[[int, int], None] | None]:
        """A callback for the library, which draws a bar once the work has proved long."""
        if not _is_live(sys.stderr):
            yield None
            return
        due = time.monotonic() + _QUIET_SECONDS
        draw: Callable[[int, int], None] | None = None

        def report(done: int, total: int) -> None:
            nonlocal draw
            if draw is None and time.monotonic() >= due:
                from memvouch_cli.progress import bar

                draw = shown.enter_context(bar(doing, color=self._is_coloured(sys.stderr)))
            if draw is not None:
                draw(done, total)

        with ExitStack() as shown:
            yield report

    # Input

    def passphrase_prompt(self, prompt: str, *, twice: bool = False) -> Callable[[], str] | None:
        """A way to ask, if there is a person to ask."""
        if sys.stdin is None or not sys.stdin.isatty():
            return None
        return lambda: str(
            click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True)
        )

    def read_text(self, limit: int) -> str:
        """Standard input, as UTF-8 whatever the locale."""
        data = sys.stdin.buffer.read(limit + 1) if sys.stdin else b""
        if len(data) > limit:
            raise Malformed(f"Standard input holds more than {limit:,} bytes.", "Shorten it.")
        try:
            return data.decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeError:
            raise Malformed("Standard input is not UTF-8 text.", "Give it as UTF-8.") from None


def _is_live(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def _described(error: MemvouchError) -> dict[str, object]:
    names = ("code", "message", "hint", "check", "entry")
    return {name: value for name in names if (value := getattr(error, name)) is not None}


def _print_json(value: object) -> None:
    import json

    # Plain ASCII reads the same in every encoding, but costs a model more to read.
    text = json.dumps(value, ensure_ascii=getattr(sys.stdout, "encoding", None) != "utf-8")
    click.echo(UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text), sys.stdout)

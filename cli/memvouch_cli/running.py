"""From arguments to an exit code. Whatever happens, it is reported as a reply or as an error."""

import os
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import takewhile

import click

from memvouch import Malformed, MemvouchError, Notice, Unavailable
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import Answered
from memvouch_cli.main import INTERRUPTED
from memvouch_cli.menu import PROGRAM, menu
from memvouch_cli.terminal import Terminal

FAILED, WRONG_USAGE = 1, 2


def run(arguments: Sequence[str]) -> int:
    # Looked for before parsing, so that arguments which do not parse are answered in JSON too.
    call = Call(Terminal(json="--json" in takewhile(lambda word: word != "--", arguments)))
    with _warnings_shown(call.terminal):
        reply, status = _outcome(call, arguments)
        try:
            with suppress(BrokenPipeError):  # the reader has all that it wants
                call.terminal.reply(reply.data, reply.lines, reply.error)
        except Exception as error:
            call.terminal.error(_unforeseen(error))
            return FAILED
    return status


def _outcome(call: Call, arguments: Sequence[str]) -> tuple[Reply, int]:
    try:
        with closing(call):  # before anything is printed, so that the Markdown files are current
            reply = menu.main(arguments, PROGRAM, standalone_mode=False, obj=call)
    except MemvouchError as error:
        return Reply(error=error), FAILED
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else PROGRAM
        wrong = Malformed(" ".join(error.format_message().split()), f"See `{command} --help`.")
        return Reply(error=wrong), WRONG_USAGE
    except (click.Abort, KeyboardInterrupt):
        stopped = Unavailable("Interrupted.", "`memvouch log` shows what had been done by then.")
        return Reply(error=stopped), INTERRUPTED
    except Answered as answered:
        return answered.reply, 0
    except Exception as error:
        return Reply(error=_unforeseen(error)), FAILED
    return reply, FAILED if reply.error else 0


def _unforeseen(error: BaseException) -> MemvouchError:
    if os.environ.get("MEMVOUCH_TRACEBACK"):
        raise error
    if isinstance(error, OSError):
        return Unavailable(
            f"The system refused: {error}.",
            "Check the path, its permissions and the free space on its disk.",
        )
    return Unavailable(
        f"Something unexpected went wrong: {error!r:.300}.",
        "This is a fault in memvouch. Set MEMVOUCH_TRACEBACK=1 to get the details for a report.",
    )


@contextmanager
def _warnings_shown(terminal: Terminal) -> Iterator[None]:
    """The library's notices, and any failure of its background thread, in one line each."""
    usual = threading.excepthook
    threading.excepthook = lambda failure: terminal.error(
        _unforeseen(failure.exc_value or failure.exc_type())
    )
    try:
        with warnings.catch_warnings(action="default", category=Notice):
            warnings.showwarning = lambda message, *_, **__: terminal.warn(str(message))
            yield
    finally:
        threading.excepthook = usual

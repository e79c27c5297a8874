"""The process's entry point."""

import io
import os
import sys

INTERRUPTED = 130  # as shells report Ctrl-C


def main() -> int:
    try:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")  # whatever the locale can show
        # Imported here, so that Ctrl-C during the slowest part of a start is caught too.
        from memvouch_cli.running import run

        return run(sys.argv[1:])
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        _drop_unwritable_output()


def _drop_unwritable_output() -> None:
    """Otherwise Python tries it again as it exits, complains, and changes the exit code."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

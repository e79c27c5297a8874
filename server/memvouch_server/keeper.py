"""A second process that keeps the views current. In the server's, that would hold up requests."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.location import Location
from memvouch.notices import notify
from memvouch_protocol.errors import MemvouchError

_PAUSE_SECONDS = 0.4


@contextmanager
def keeping_views(handle: Handle) -> Iterator[None]:
    """It ends when its input closes, and so also if the server is killed."""
    command = [
        sys.executable,
        "-P",
        "-m",
        __name__,
        str(handle.location.named),
        str(handle.home.folder),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL):
        yield


def _keep(ledger: str, home: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the server, which then ends this
    if sys.platform != "win32":
        os.nice(10)
    waiting = threading.Thread(target=sys.stdin.read)
    waiting.start()
    with closing(Handle(Location(ledger), Home(home), None, "", None)) as handle:
        done = None
        while waiting.is_alive() and not handle.read_only:
            try:
                if (seen := handle.log().seen) != done:
                    handle.files.refresh()
                    handle.links()
                    done = seen
            except MemvouchError as error:  # the writes are safe in the log
                notify(f"The views are not up to date. {error.message} {error.hint}")
            waiting.join(_PAUSE_SECONDS)


if __name__ == "__main__":
    _keep(*sys.argv[1:])

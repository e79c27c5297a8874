"""Refreshing the files shortly after a write, so that the write need not wait for it."""

import threading
from collections.abc import Callable

from memvouch.notices import notify
from memvouch_protocol.errors import MemvouchError

_DELAY_SECONDS = 0.5


class Refresher:
    def __init__(self, refresh: Callable[[], object]) -> None:
        self._refresh = refresh
        self._due = False
        self._hurry = threading.Event()
        self._thread: threading.Thread | None = None

    def soon(self) -> None:
        self._due = True
        # Two callers at once may start two threads, which is harmless. None survives a fork.
        if self._thread is None or not self._thread.is_alive():
            thread = threading.Thread(target=self._run, name="memvouch files")
            thread.start()
            self._thread = thread

    def _run(self) -> None:
        self._hurry.wait(_DELAY_SECONDS)
        self._due = False
        try:
            self._refresh()
        except MemvouchError as error:  # the write itself is safe in the log
            notify(f"The Markdown files are not up to date. {error.message} {error.hint}")
        self._thread = None
        if self._due and not self._hurry.is_set():
            self.soon()

    def finish(self) -> None:
        """Do now whatever is due."""
        self._hurry.set()
        while (thread := self._thread) is not None and thread.is_alive():
            thread.join()
        if self._due:
            self._run()

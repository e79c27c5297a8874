"""Refreshing a view shortly after a write, so that the write need not wait for it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from memvouch.notices import notify
from memvouch.system import forks
from memvouch_protocol.errors import MemvouchError

_DELAY_SECONDS = 0.5


class Refresher:
    lock_order = 0

    def __init__(self, what: str, refresh: Callable[[], object]) -> None:
        self._what = what
        self._refresh = refresh
        self._due = False
        self._hurry = threading.Event()
        self._thread: threading.Thread | None = None
        self._refreshing = threading.RLock()
        forks.suspend_across_forks(self)

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """A child forked during a refresh would inherit its locks, and no thread to free them."""
        with self._refreshing:
            yield

    def soon(self) -> None:
        self._due = True
        # Two callers at once may start two threads, which is harmless. None survives a fork.
        if (thread := self._thread) is None or not thread.is_alive():
            thread = threading.Thread(target=self._run, name=f"memvouch {self._what}")
            thread.start()
            self._thread = thread

    def _run(self) -> None:
        self._hurry.wait(_DELAY_SECONDS)
        self._due = False
        try:
            with self._refreshing:
                self._refresh()
        except MemvouchError as error:  # the write itself is safe in the log
            notify(f"The {self._what} are not up to date. {error.message} {error.hint}")
        self._thread = None
        if self._due and not self._hurry.is_set():
            self.soon()

    def finish(self, *, due: bool = False) -> None:
        """Do now whatever is due."""
        self._hurry.set()
        while (thread := self._thread) is not None and thread.is_alive():
            thread.join()
        if due or self._due:
            self._run()

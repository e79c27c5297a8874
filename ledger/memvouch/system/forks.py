"""Neither LMDB nor SQLite may be carried across a fork.

So each is closed just before one, once no other thread is using it, and parent and child both
open it again when they next need it.
"""

import os
import threading
from contextlib import AbstractContextManager, ExitStack
from typing import Protocol
from weakref import WeakSet


class Suspendable(Protocol):
    lock_order: int  # a thread that holds one may wait only for one of a higher order

    def suspended(self) -> AbstractContextManager[None]:
        """Close the resource, and keep other threads from opening it meanwhile."""


registry_lock = threading.RLock()
_resources: WeakSet[Suspendable] = WeakSet()
_suspended = ExitStack()


def suspend_across_forks(resource: Suspendable) -> None:
    with registry_lock:
        _resources.add(resource)


def _before_fork() -> None:
    registry_lock.acquire()
    for resource in sorted(_resources, key=lambda resource: resource.lock_order):
        _suspended.enter_context(resource.suspended())


def _after_fork() -> None:
    _suspended.close()
    registry_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )

"""Bringing the library's notices to the call that caused them, though calls run side by side."""

import warnings
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import Any

from memvouch import Notice

_heard: ContextVar[list[str]] = ContextVar("notices")


@asynccontextmanager
async def routing(_: object) -> AsyncIterator[None]:
    """For a server's whole life: warning filters belong to the process, not to a thread."""
    with warnings.catch_warnings(action="always", category=Notice):
        show = warnings.showwarning

        def route(message: Warning | str, *details: Any, **more: Any) -> None:
            if isinstance(message, Notice) and (heard := _heard.get(None)) is not None:
                heard.append(str(message))
            else:
                show(message, *details, **more)

        warnings.showwarning = route
        yield


@contextmanager
def listening() -> Iterator[list[str]]:
    heard: list[str] = []
    token = _heard.set(heard)
    try:
        yield heard
    finally:
        _heard.reset(token)

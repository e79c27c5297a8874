"""The client for asyncio. Each call is the blocking client's, made on a worker thread.

A whole call runs on one thread, because LMDB needs a write to begin and commit on the same one.
"""

import asyncio
import contextvars
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial, wraps
from itertools import islice
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, cast

from memvouch import client
from memvouch.admin.agents import Agents
from memvouch.admin.backups import Backups
from memvouch.admin.grants import Grants
from memvouch.admin.keys import Keys
from memvouch.admin.tokens import Tokens
from memvouch.client import Client
from memvouch.memory.batch import Batch
from memvouch.policy.editing import PolicyEditor
from memvouch.results import LogEntry
from memvouch.review.queue import Review
from memvouch.work.now import Now
from memvouch_protocol.errors import Unavailable

P = ParamSpec("P")
R = TypeVar("R")
Blocking = TypeVar("Blocking")
Twin = TypeVar("Twin", bound="_Twin[Any]")

_THREADS = 32  # they mostly wait for a disk or a server, and those that wait together share commits
_ENTRIES_AT_ONCE = 256
_POLL_SECONDS = 0.2


class _Twin(Generic[Blocking]):
    """The awaitable face of the object that is in `blocking`."""

    def __init__(self, blocking: Blocking, workers: ThreadPoolExecutor) -> None:
        self.blocking = blocking
        self._workers = workers


async def in_worker(twin: _Twin[Any], call: Callable[[], R]) -> R:
    """Closing a client waits for its workers, so not even a cancelled call loses its ledger."""
    try:
        running = twin._workers.submit(contextvars.copy_context().run, call)
    except RuntimeError:
        raise Unavailable("This client is closed.", "Open the ledger again.") from None
    return await asyncio.wrap_future(running)


# Each of these makes a method with the signature and the documentation of a blocking one.


def _awaited(
    method: Callable[Concatenate[Any, P], R],
) -> Callable[Concatenate[_Twin[Any], P], Coroutine[Any, Any, R]]:
    @wraps(method)
    async def call(self: _Twin[Any], /, *args: P.args, **kwargs: P.kwargs) -> R:
        bound: Callable[P, R] = getattr(self.blocking, method.__name__)
        return await in_worker(self, partial(bound, *args, **kwargs))

    return call


def _chained(
    method: Callable[Concatenate[Batch, P], Batch],
) -> Callable[Concatenate["AsyncBatch", P], "AsyncBatch"]:
    @wraps(method)
    def call(self: "AsyncBatch", /, *args: P.args, **kwargs: P.kwargs) -> "AsyncBatch":
        getattr(self.blocking, method.__name__)(*args, **kwargs)
        return self

    return call


def _iterated(
    method: Callable[Concatenate[Client, P], Iterator[LogEntry]],
) -> Callable[Concatenate["AsyncClient", P], AsyncIterator[LogEntry]]:
    @wraps(method)
    def call(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> AsyncIterator[LogEntry]:
        log = partial(getattr(self.blocking, method.__name__), *args, **kwargs)
        is_endless = kwargs.get("follow") and kwargs.get("until") is None
        return _follow(self, log) if is_endless else _entries(self, log)

    return call


class _Part(Generic[Twin]):
    """A property of the client, such as `agents`, whose value has calls of its own."""

    def __init__(self, twin: type[Twin]) -> None:
        self._twin = twin

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, memory: "AsyncClient | None", owner: type) -> Twin:
        if memory is None:  # `help` and `mock` look on the class
            return cast(Twin, self)
        return self._twin(getattr(memory.blocking, self._name), memory._workers)


async def _entries(
    memory: "AsyncClient", log: Callable[[], Iterator[LogEntry]]
) -> AsyncIterator[LogEntry]:
    entries = await in_worker(memory, log)
    while some := await in_worker(memory, lambda: [*islice(entries, _ENTRIES_AT_ONCE)]):
        for entry in some:
            yield entry


async def _follow(
    memory: "AsyncClient", log: Callable[..., Iterator[LogEntry]]
) -> AsyncIterator[LogEntry]:
    """It waits on the event loop: a thread that waited for an entry could not be cancelled."""
    done: int | None = None
    while True:
        [newest] = [entry.entry async for entry in memory.log(last=1)]
        if done is None or newest > done:
            after: dict[str, Any] = {} if done is None else {"since": done + 1, "last": None}
            async for entry in _entries(memory, partial(log, until=newest, **after)):
                yield entry
            done = newest
        await asyncio.sleep(_POLL_SECONDS)


class AsyncBatch(_Twin[Batch]):
    """Collecting changes touches no ledger, so only `commit` is awaited."""

    remember = _chained(Batch.remember)
    forget = _chained(Batch.forget)
    commit = _awaited(Batch.commit)


class AsyncAgents(_Twin[Agents]):
    add = _awaited(Agents.add)
    rotate = _awaited(Agents.rotate)
    revoke = _awaited(Agents.revoke)
    remove = _awaited(Agents.remove)
    list = _awaited(Agents.list)
    show = _awaited(Agents.show)


class AsyncBackups(_Twin[Backups]):
    create = _awaited(Backups.create)
    refresh = _awaited(Backups.refresh)
    list = _awaited(Backups.list)
    prune = _awaited(Backups.prune)
    drill = _awaited(Backups.drill)


class AsyncGrants(_Twin[Grants]):
    add = _awaited(Grants.add)
    revoke = _awaited(Grants.revoke)
    list = _awaited(Grants.list)


class AsyncKeys(_Twin[Keys]):
    change_passphrase = _awaited(Keys.change_passphrase)
    reset_passphrase = _awaited(Keys.reset_passphrase)
    replace_log_key = _awaited(Keys.replace_log_key)
    replace_operator_key = _awaited(Keys.replace_operator_key)
    refresh = _awaited(Keys.refresh)


class AsyncTokens(_Twin[Tokens]):
    new = _awaited(Tokens.new)
    list = _awaited(Tokens.list)
    revoke = _awaited(Tokens.revoke)


class AsyncPolicyEditor(_Twin[PolicyEditor]):
    show = _awaited(PolicyEditor.show)
    unlock = _awaited(PolicyEditor.unlock)
    set = _awaited(PolicyEditor.set)


class AsyncReview(_Twin[Review]):
    list = _awaited(Review.list)
    get = _awaited(Review.get)
    may_decide = _awaited(Review.may_decide)
    unlock = _awaited(Review.unlock)
    approve = _awaited(Review.approve)
    reject = _awaited(Review.reject)
    rebase = _awaited(Review.rebase)


class AsyncNow(_Twin[Now]):
    add = _awaited(Now.add)
    update = _awaited(Now.update)
    done = _awaited(Now.done)
    list = _awaited(Now.list)


class AsyncClient(_Twin[Client]):
    """From `open_async`. It has every call of `Client`, and that client itself as `blocking`."""

    _is_borrowed = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Wait for the calls that are under way, then close as `Client` does."""

        def finish() -> None:
            self._workers.shutdown()
            self.blocking.close()

        if not self._is_borrowed:
            await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, finish))

    @property
    def ledger_id(self) -> str:
        return self.blocking.ledger_id

    @property
    def run(self) -> str | None:
        return self.blocking.run

    def in_run(self, label: str | None = None) -> "AsyncClient":
        """This agent in another run. It costs little, and needs no closing."""
        other = AsyncClient(self.blocking.in_run(label), self._workers)
        other._is_borrowed = True
        return other

    def batch(self) -> AsyncBatch:
        """Collect several changes, then await `commit` to make them one write."""
        return AsyncBatch(self.blocking.batch(), self._workers)

    remember = _awaited(Client.remember)
    get = _awaited(Client.get)
    recall = _awaited(Client.recall)
    grep = _awaited(Client.grep)
    feedback = _awaited(Client.feedback)
    explain = _awaited(Client.explain)
    context = _awaited(Client.context)
    unsaved = _awaited(Client.unsaved)
    profile = _awaited(Client.profile)
    list = _awaited(Client.list)
    forget = _awaited(Client.forget)
    restore = _awaited(Client.restore)
    rename = _awaited(Client.rename)
    lock = _awaited(Client.lock)
    quarantine = _awaited(Client.quarantine)
    erase = _awaited(Client.erase)
    dump = _awaited(Client.dump)
    import_files = _awaited(Client.import_files)
    sync = _awaited(Client.sync)
    similar = _awaited(Client.similar)
    bench = _awaited(Client.bench)
    maintain = _awaited(Client.maintain)
    capacity = _awaited(Client.capacity)
    suggested_rules = _awaited(Client.suggested_rules)
    promote = _awaited(Client.promote)
    scan = _awaited(Client.scan)
    worklog = _awaited(Client.worklog)

    history = _awaited(Client.history)
    log = _iterated(Client.log)
    diff = _awaited(Client.diff)
    snapshot = _awaited(Client.snapshot)
    digest = _awaited(Client.digest)
    why = _awaited(Client.why)
    taint = _awaited(Client.taint)
    readers = _awaited(Client.readers)
    rollback = _awaited(Client.rollback)

    receipt = _awaited(Client.receipt)
    export = _awaited(Client.export)
    audit = _awaited(Client.audit)
    status = _awaited(Client.status)
    replay = _awaited(Client.replay)
    whoami = _awaited(Client.whoami)

    agents = _Part(AsyncAgents)
    backups = _Part(AsyncBackups)
    grants = _Part(AsyncGrants)
    keys = _Part(AsyncKeys)
    tokens = _Part(AsyncTokens)
    policy = _Part(AsyncPolicyEditor)
    review = _Part(AsyncReview)
    now = _Part(AsyncNow)


class Opening:
    """Await it and close the client yourself, or use it in `async with`."""

    def __init__(self, open_blocking: Callable[[], Client]) -> None:
        self._open_blocking = open_blocking

    def __await__(self) -> Generator[Any, None, AsyncClient]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> AsyncClient:
        workers = ThreadPoolExecutor(_THREADS, "memvouch")
        opening = workers.submit(self._open_blocking)
        try:
            self._client = AsyncClient(await asyncio.wrap_future(opening), workers)
        except BaseException:
            # If the caller was cancelled, the ledger may yet open, with nobody to close it.
            workers.submit(lambda: opening.result().close())
            workers.shutdown(wait=False)
            raise
        return self._client

    async def __aexit__(self, *exception: object) -> None:
        await self._client.close()


def _opener(open_blocking: Callable[P, Client]) -> Callable[P, Opening]:
    @wraps(open_blocking, assigned=())
    def open_async(*args: P.args, **kwargs: P.kwargs) -> Opening:
        """Open a ledger for asyncio, with the arguments of `open`."""
        return Opening(partial(open_blocking, *args, **kwargs))

    return open_async


open_async = _opener(client.open)

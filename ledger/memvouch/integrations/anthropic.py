"""A back end for Anthropic's memory tool. It makes no request to any API."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from memvouch.asynchronous import AsyncClient
from memvouch.client import Client
from memvouch.integrations.file_commands import parse_command
from memvouch.integrations.files import Files
from memvouch.integrations.shelf import Shelf
from memvouch_protocol.errors import MemvouchError

try:
    from anthropic.lib.tools import BetaFunctionToolResultType, ToolError
    from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
    from anthropic.types.beta import BetaCacheControlEphemeralParam, BetaMemoryTool20250818Command
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f'{error}. Install "memvouch[anthropic]".', name=error.name) from None

__all__ = ["AsyncMemvouchMemoryTool", "MemvouchMemoryTool"]

_CLEARED = "All memory cleared"


@contextmanager
def _told_to_the_model() -> Iterator[None]:
    try:
        yield
    except MemvouchError as error:
        raise ToolError(f"{error.message} {error.hint}".strip()) from error


class MemvouchMemoryTool(BetaAbstractMemoryTool):
    """Keeps `/memories` in `folder`: in shared memory, or in the private space of `owner`.

    A refusal, or a write that waits for review, is a `ToolError` whose cause is memvouch's error.
    """

    def __init__(
        self,
        memory: Client | AsyncClient,
        *,
        folder: str = "memories",
        owner: str | None = None,
        cache_control: BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._files = Files(Shelf(memory, folder, owner))

    def call(self, input: object) -> BetaFunctionToolResultType:
        with _told_to_the_model():
            parse_command(input)  # the SDK dispatches without checking
        return super().call(input)

    def _run(self, command: BetaMemoryTool20250818Command) -> str:
        with _told_to_the_model():
            return parse_command(dict(command)).run(self._files)

    view = create = str_replace = insert = delete = rename = _run

    def clear_all_memory(self) -> str:
        """Forget every file, in one write."""
        with _told_to_the_model():
            self._files.delete(())
        return _CLEARED


class AsyncMemvouchMemoryTool(BetaAsyncAbstractMemoryTool):
    """The same, for `AsyncAnthropic`."""

    def __init__(
        self,
        memory: Client | AsyncClient,
        *,
        folder: str = "memories",
        owner: str | None = None,
        cache_control: BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._shelf = Shelf(memory, folder, owner)
        self._files = Files(self._shelf)

    async def call(self, input: object) -> BetaFunctionToolResultType:
        with _told_to_the_model():
            parse_command(input)
        return await super().call(input)

    async def _run(self, command: BetaMemoryTool20250818Command) -> str:
        with _told_to_the_model():
            return await self._shelf.off_the_loop(
                partial(parse_command(dict(command)).run, self._files)
            )

    view = create = str_replace = insert = delete = rename = _run

    async def clear_all_memory(self) -> str:
        """Forget every file, in one write."""
        with _told_to_the_model():
            await self._shelf.off_the_loop(partial(self._files.delete, ()))
        return _CLEARED

"""Anthropic's memory tool. Each file is a memory with a history, and a delete is a retraction."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from ..handles import Handle
from ..ledger.base.errors import Conflict, InvalidInput, NotFound
from ..memory.records.memories import Memory
from . import _file_commands, _files
from ._access import Access, AnyBook, needing_extra

with needing_extra("anthropic"):
    from anthropic.tools import ToolError
    from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
    from anthropic.types.beta import BetaCacheControlEphemeralParam

__all__ = ["AsyncTallybookMemoryTool", "TallybookMemoryTool"]


class TallybookMemoryTool(BetaAbstractMemoryTool):
    """Pass it among the `tools` of `client.beta.messages.tool_runner`."""

    def __init__(
        self, book: AnyBook, *, cache_control: BetaCacheControlEphemeralParam | None = None
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._access = Access(book)

    def _run(self, command: Any) -> str:
        return self._access.call(partial(_run, command))

    view = create = str_replace = insert = delete = rename = _run

    def call(self, input: object) -> Any:
        with _refusing_unknown_commands():
            return super().call(input)

    def clear_all_memory(self) -> str:
        return self._access.call(_file_commands.clear)

    def history(self, path: str) -> list[Memory]:
        """Every version of a file, oldest first, also under the names that it had before."""
        return self._access.call(partial(_history, path))


class AsyncTallybookMemoryTool(BetaAsyncAbstractMemoryTool):
    """The same tool, for `AsyncAnthropic`."""

    def __init__(
        self, book: AnyBook, *, cache_control: BetaCacheControlEphemeralParam | None = None
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._access = Access(book)

    async def _run(self, command: Any) -> str:
        return await self._access.call_async(partial(_run, command))

    view = create = str_replace = insert = delete = rename = _run

    async def call(self, input: object) -> Any:
        with _refusing_unknown_commands():
            return await super().call(input)

    async def clear_all_memory(self) -> str:
        return await self._access.call_async(_file_commands.clear)

    async def history(self, path: str) -> list[Memory]:
        """Every version of a file, oldest first, also under the names that it had before."""
        return await self._access.call_async(partial(_history, path))


@contextmanager
def _refusing_unknown_commands() -> Iterator[None]:
    try:
        yield
    except NotImplementedError as cause:
        raise ToolError(
            f"{cause}. Use view, create, str_replace, insert, delete or rename."
        ) from None


def _run(command: Any, book: Handle) -> str:
    """A refusal is for the model to read. A damaged ledger is not, and raises as it is."""
    try:
        return _file_commands.run(dict(command), book)
    except (InvalidInput, NotFound, Conflict) as cause:
        raise ToolError(str(cause)) from cause


def _history(path: str, book: Handle) -> list[Memory]:
    return _files.Files(book).history(_files.normal(path))

"""MCP over stdio. It adds to the SDK's transport a request limit and an orderly end."""

import json
import os
import re
import sys
from collections import Counter
from collections.abc import AsyncIterator
from typing import Any, BinaryIO, cast

import anyio
import anyio.to_thread
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from ..ledger.limits import MAX_REQUEST_BYTES

_EDGE_BYTES = 1024
_ID = rb'"id"\s*:\s*(0|-?[1-9]\d{0,18}|"[ !#-\[\]-~]*")'
# Clients put a request's id before its parameters or last of all.
_LEADING_ID = re.compile(rb"\s*\{[^{]*?" + _ID)
_TRAILING_ID = re.compile(_ID + rb"[^{}]*\}\s*$")
# Answered only when the connection ends.
_OPEN_ENDED = {"subscriptions/listen"}


def serve(server: Server[Any]) -> None:
    """Serve until stdin ends and every request that came before is answered."""
    anyio.run(_Connection().serve, server)


class _Connection:
    def __init__(self) -> None:
        self._unanswered: Counter[str] = Counter()
        self._answered = anyio.Condition()
        self._wire: Any = None

    async def serve(self, server: Server[Any]) -> None:
        to_server, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, from_server = anyio.create_memory_object_stream[SessionMessage]()
        async with (
            stdio_server(stdin=cast(Any, self._lines())) as (from_client, self._wire),
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(self._pass_requests, from_client, to_server)
            tasks.start_soon(self._pass_answers, from_server)
            async with outgoing:
                await server.run(incoming, outgoing, server.create_initialization_options())

    async def _pass_requests(self, from_client: Any, to_server: Any) -> None:
        async with from_client, to_server:
            async for item in from_client:
                match getattr(item, "message", None):
                    case types.JSONRPCRequest() as request if request.method not in _OPEN_ENDED:
                        self._unanswered[str(request.id)] += 1
                    case types.JSONRPCNotification(method="notifications/cancelled") as notice:
                        await self._settle((notice.params or {}).get("requestId"))
                await to_server.send(item)
            # The SDK cancels whatever is running when its input ends.
            async with self._answered:
                while self._unanswered:
                    await self._answered.wait()

    async def _pass_answers(self, from_server: Any) -> None:
        async with from_server, self._wire:
            async for item in from_server:
                await self._wire.send(item)
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    await self._settle(item.message.id)

    async def _settle(self, request_id: object) -> None:
        async with self._answered:
            self._unanswered -= Counter([str(request_id)])
            self._answered.notify_all()

    async def _lines(self) -> AsyncIterator[str]:
        # A read still waiting at exit would hold the lock of sys.stdin's own buffer.
        stdin = os.fdopen(sys.stdin.fileno(), "rb", closefd=False)
        while True:
            line, is_whole = await anyio.to_thread.run_sync(
                _read_line, stdin, abandon_on_cancel=True
            )
            if not line:
                return
            if not is_whole:
                await self._refuse(line, "The request is over 16 MiB. Split it.")
                continue
            try:
                yield line.decode("utf-8-sig")
            except UnicodeDecodeError:
                await self._refuse(line, "The request is not UTF-8.")

    async def _refuse(self, line: bytes, problem: str) -> None:
        found = _LEADING_ID.match(line[:_EDGE_BYTES]) or _TRAILING_ID.search(line[-_EDGE_BYTES:])
        refusal = types.JSONRPCError(
            jsonrpc="2.0",
            id=json.loads(found[1]) if found else None,
            error=types.ErrorData(code=types.INVALID_REQUEST, message=problem),
        )
        await self._wire.send(SessionMessage(refusal))


def _read_line(stdin: BinaryIO) -> tuple[bytes, bool]:
    """A line and whether it is whole. Of one over the limit, only its two ends are kept."""
    line = stdin.readline(MAX_REQUEST_BYTES + 1)
    if len(line) <= MAX_REQUEST_BYTES or line.endswith(b"\n"):
        return line, True
    start, end = line[:_EDGE_BYTES], line[-_EDGE_BYTES:]
    while not end.endswith(b"\n") and (more := stdin.readline(1 << 20)):
        end = (end + more)[-_EDGE_BYTES:]
    return start + end, False

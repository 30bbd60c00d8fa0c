"""MCP over stdio. It adds to the SDK's transport a request limit and an orderly end."""

from collections import Counter
from collections.abc import AsyncIterator
from typing import Any, cast

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from .pipes import Output, input_lines, private_output
from .screening import refusal, screened

# These requests stay open until the connection ends, so there is no answer to wait for.
_OPEN_ENDED = {"subscriptions/listen"}


def serve(server: Server[Any]) -> None:
    """Serve until stdin ends and every request that came before is answered."""
    with private_output() as output:
        anyio.run(_Connection().serve, server, output)


class _Unanswered:
    def __init__(self) -> None:
        self._ids: Counter[str] = Counter()
        self._changed: anyio.Event | None = None

    def add(self, request_id: object) -> None:
        self._ids[str(request_id)] += 1

    def settle(self, request_id: object) -> None:
        name = str(request_id)
        if (count := self._ids.pop(name, 0)) > 1:
            self._ids[name] = count - 1
        if self._changed:
            self._changed.set()

    async def wait(self) -> None:
        while self._ids:
            self._changed = anyio.Event()
            await self._changed.wait()


class _Requests(ObjectReceiveStream[SessionMessage | Exception]):
    def __init__(self, wire: Any, unanswered: _Unanswered) -> None:
        self._wire, self._unanswered = wire, unanswered

    async def receive(self) -> SessionMessage | Exception:
        try:
            item: SessionMessage | Exception = await self._wire.receive()
        except anyio.EndOfStream:
            # The SDK cancels whatever is running when its input ends.
            await self._unanswered.wait()
            raise
        match getattr(item, "message", None):
            case types.JSONRPCRequest() as request if request.method not in _OPEN_ENDED:
                self._unanswered.add(request.id)
            case types.JSONRPCNotification(method="notifications/cancelled") as notice:
                self._unanswered.settle((notice.params or {}).get("requestId"))
        return item

    async def aclose(self) -> None:
        await self._wire.aclose()


class _Answers(ObjectSendStream[SessionMessage]):
    def __init__(self, wire: Any, unanswered: _Unanswered) -> None:
        self._wire, self._unanswered = wire, unanswered

    async def send(self, item: SessionMessage) -> None:
        await self._wire.send(item)
        if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
            self._unanswered.settle(item.message.id)

    async def aclose(self) -> None:
        await self._wire.aclose()


class _Connection:
    _wire: Any

    async def serve(self, server: Server[Any], output: Output) -> None:
        unanswered = _Unanswered()
        streams = stdio_server(stdin=cast(Any, self._lines()), stdout=cast(Any, output))
        async with (
            streams as (from_client, self._wire),
            _Requests(from_client, unanswered) as requests,
            _Answers(self._wire, unanswered) as answers,
        ):
            await server.run(requests, answers, server.create_initialization_options())

    async def _lines(self) -> AsyncIterator[str]:
        async for line, is_whole in input_lines():
            if is_whole:
                request = screened(line)
            else:
                request = refusal(line, "The request is over 16 MiB. Split it.")
            if isinstance(request, str):
                yield request
            else:
                await self._wire.send(SessionMessage(request))

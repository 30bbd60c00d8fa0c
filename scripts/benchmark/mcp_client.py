"""The least that an MCP client does over stdio, so that the time is the server's."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from typing import IO, Any, cast

from .timing import require


class Client:
    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self._server = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **environment},
        )
        self._requests = cast(IO[bytes], self._server.stdin)
        self._answers = cast(IO[bytes], self._server.stdout)
        self._last_id = 0
        me = {"name": "benchmark", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=me)
        self._send(method="notifications/initialized")

    def call(self, tool: str, **arguments: Any) -> Any:
        result = self._ask("tools/call", name=tool, arguments=arguments)
        require(not result.get("isError"), f"the tool {tool} to succeed, not {result}")
        return result["structuredContent"]

    def close(self) -> None:
        self._server.communicate()

    def _ask(self, method: str, **params: Any) -> Any:
        self._last_id += 1
        self._send(id=self._last_id, method=method, params=params)
        for line in self._answers:
            if (answer := json.loads(line)).get("id") == self._last_id:
                require("result" in answer, f"a result for {method}, not {answer}")
                return answer["result"]
        raise SystemExit(f"The server ended before it answered {method}.")

    def _send(self, **message: Any) -> None:
        self._requests.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._requests.flush()
